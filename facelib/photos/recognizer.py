"""Features, mirror images and a model, as one classifier of images."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ..faces import Faces, as_stack
from ..models import wrappers
from ..models.base import Explanation
from ..models.validation import (
    assigned_last,
    check_labels,
    check_option,
    check_several_people,
    check_training_size,
)
from ..parameters import check_flags, check_rates
from .alignment import Aligner
from .backends import Both, Handcrafted, Network, gradients_suffice, in_blocks
from .features import gradients, pixels
from .network.embedding import Descriptions, describe_by_key, load_models
from .shared_variation import SharedVariation
from .strangers import FEW_PEOPLE, Strangers, could_be_faces


def choose_backend(
    features: Any, mirror: bool, known: Descriptions, aligner: Aligner | None = None
) -> Handcrafted | Network | Both:
    """The back end for these settings. `known` holds embeddings that need not be computed."""
    if not callable(features):
        check_option("features", features, ("auto", "gradients", "pixels", "network", "both"))
    if features == "network":
        return Network(known)
    function = features if callable(features) else pixels if features == "pixels" else gradients
    handcrafted = Handcrafted(function, 2 if mirror else 1, aligner)
    return Both(handcrafted, Network(known)) if features == "both" else handcrafted


def _model_has(method: str) -> Callable:
    return available_if(
        lambda self: self.model is None or hasattr(wrappers.bare(self.model), method)
    )


@dataclass(eq=False, repr=False)
class FaceRecognizer(ClassifierMixin, BaseEstimator):
    """Name the faces in grey images (n, h, w), which run from 0 to 1 or from 0 to 255.

    Parameters
    ----------
    model : classifier, optional
        Any classifier of vectors; by default `SharedVariation()`, or with ``features="network"``
        the nearest person. With ``"both"`` it codes the gradients, and must be a `SharedVariation`.
    features : "auto", "gradients", "pixels", "network", "both" or callable
        ``"network"`` is a pretrained network's embedding, and ``"both"`` lets it vote together
        with the gradients. ``"auto"`` is ``"both"`` if no `model` is given and one person's photos
        are too unlike for gradients, and otherwise ``"gradients"``. A function takes images
        (n, h, w) in [0, 1], and gives vectors (n, d).
    mirror : bool
        Whether to train on mirror images too. The network never sees them.
    stranger_rate : float
        The share of strangers that `identify` may take for known people.
    align : bool
        Whether an `Aligner` first undoes a query's small shifts and turns. The network has its own.

    Attributes
    ----------
    classes_ : array (K,)
        The people.
    size_ : tuple
        The height and width of the images.
    features_ : str or callable
        The features in use, which is what ``"auto"`` chose.
    model_ : classifier
        The fitted model.
    """

    _precomputed = Descriptions()  # set by `precompute`

    model: Any = None
    features: str | Callable[[np.ndarray], ArrayLike] = "auto"
    mirror: bool = True
    stranger_rate: float = 0.05
    align: bool = True

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; ``model__penalty`` and the like also reach the default model."""
        if params.get("model", self.model) is None and any("model__" in name for name in params):
            params["model"] = SharedVariation()
        return super().set_params(**params)

    def effective_params(self) -> dict[str, Any]:
        """`get_params`, with those of the default model. `tune` prefers them in a tie."""
        model = SharedVariation() if self.model is None else self.model
        return clone(self).set_params(model=model).get_params()

    @property
    def takes_generic(self) -> bool:
        """Whether `fit` can learn variation from other people's faces."""
        backend = choose_backend(self.features, self.mirror, self._precomputed)
        return wrappers.takes_generic(backend.new_model(self.model))

    @property
    def predicts_top_score(self) -> bool:
        """Whether `predict` gives the first maximum of `decision_function`."""
        own_rule = type(self).predict is not FaceRecognizer.predict
        return not own_rule and wrappers.predicts_top_score(self.model_)

    @available_if(lambda self: self.features in ("network", "both"))
    def precompute(self, images: ArrayLike) -> Self:
        """An unfitted copy that carries the embeddings of these images, also to its clones.

        `evaluate` calls this, so that no split and no worker process embeds an image again.
        """
        prepared = clone(self)
        prepared._precomputed = describe_by_key(as_stack(images), self._precomputed)[1]
        return prepared

    def fit(self, images: ArrayLike, labels: ArrayLike, generic: Faces | None = None) -> Self:
        """Learn from images (n, h, w) and labels (n,), and how `generic` people's faces vary."""
        check_rates(stranger_rate=self.stranger_rate)
        check_flags(mirror=self.mirror, align=self.align)
        aligner = Aligner() if self.align and self.features != "network" else None
        backend = choose_backend(self.features, self.mirror, self._precomputed, aligner)
        model = backend.new_model(self.model)
        if generic is not None and not isinstance(generic, Faces):
            raise ValueError("generic must be Faces; pass Faces(images, labels)")
        if generic is not None and not wrappers.takes_generic(model):
            raise ValueError(f"{type(model).__name__} takes no generic faces; leave them out")
        if not isinstance(images, Faces) and np.ndim(images) == 2:
            raise ValueError("fit takes images (n, height, width), not vectors; pass faces.images")
        images = as_stack(images)
        check_training_size(backend.views * (len(images) + len(generic or ())))
        classes, people = check_labels(labels, len(images))
        check_several_people(classes)

        with assigned_last(self) as draft:
            draft.features_ = "gradients" if self.features == "auto" else self.features
            X, y = backend.training_vectors(images), np.tile(classes[people], backend.views)
            is_free = self.features == "auto" and self.model is None
            if is_free and not gradients_suffice(X[: len(images)], people):
                _announce_network()
                draft.features_ = "both"
                backend = choose_backend("both", self.mirror, self._precomputed, aligner)
                model, X = backend.new_model(None), backend.training_vectors(images)
            draft.classes_, draft.size_, draft._backend = classes, images.shape[1:], backend
            others = None
            if generic:
                vectors = backend.generic_vectors(draft._of_training_size(generic.images))
                others = vectors, np.tile(generic.labels, backend.views)
            photos = np.tile(np.arange(len(images)), backend.views)  # a photo and its mirror
            extra = {"groups": photos} if has_fit_parameter(model, "groups") else {}
            draft.model_ = wrappers.fit_model(model, X, y, others, **extra)
            if aligner:
                aligner.fit(images)
            # Only the default kind of model can judge strangers, so `calibrate` may fit one.
            can_judge = isinstance(wrappers.bare(model), type(backend.new_model(None)))
            draft._judge, draft._training = None, None if can_judge else (X, y)
        return self

    def calibrate(self) -> Self:
        """Find `threshold_`, by taking each enrolled person in turn for a stranger.

        A model that has no test for strangers gets the default model beside it, for that alone.
        """
        check_is_fitted(self, "classes_")
        model = self.model_
        if self._training is not None:
            model = self._backend.new_model(None).fit(*self._training)
        self._judge = self._backend.judge(model)
        return self

    def predict(self, images: ArrayLike) -> np.ndarray:
        """(q,) the likeliest of the known people in each of the images (q, h, w) or (h, w)."""
        return np.concatenate([self.model_.predict(X) for _, X in self._queries(images)])

    @_model_has("decision_function")
    def decision_function(self, images: ArrayLike) -> np.ndarray:
        """(q, K) the model's score for each person; with two people, (q,) the second one's lead."""
        return np.concatenate([self.model_.decision_function(X) for _, X in self._queries(images)])

    @_model_has("explain")
    def explain(self, image: ArrayLike) -> Explanation:
        """How the model read the features of one image (h, w)."""
        if len(as_stack(image)) != 1:
            raise ValueError(f"explain takes one image, not {np.shape(image)}; pass images[i]")
        _, X = next(self._queries(image))
        if not hasattr(model := wrappers.bare(self.model_), "explain"):
            raise ValueError(
                f"features={self.features_!r} decides by distances, so no code explains it; use "
                'features="gradients", or FaceRecognizer(SharedVariation(), "network")'
            )
        return model.explain(X)

    def identify(self, images: ArrayLike) -> pd.DataFrame:
        """A row for each of the images (q, h, w) or (h, w): name, score, runner_up and known.

        `name` is what `predict` gives, and means something only where `known` is true: where the
        score, from 0 to 1, is above `threshold_`. The first call runs `calibrate`.
        """
        if getattr(self, "_judge", None) is None:
            self.calibrate()
        table = pd.concat([pd.DataFrame(self._name(*block)) for block in self._queries(images)])
        if isinstance(self._judge, Strangers):
            self._warn_if_few_faces()
        return table.assign(known=table["score"] > self.threshold_).reset_index(drop=True)

    @property
    def threshold_(self) -> float:
        """The score above which a face is known. It follows `stranger_rate` with no refit."""
        check_rates(stranger_rate=self.stranger_rate)
        return self._calibrated_judge().threshold(float(self.stranger_rate))

    @property
    def stranger_scores_(self) -> np.ndarray:
        """(n,) in ascending order, the training faces' scores, each with its person left out."""
        return self._calibrated_judge().scores

    def _calibrated_judge(self) -> Any:
        if getattr(self, "_judge", None) is None:
            raise NotFittedError("there is no threshold yet; after fit, call calibrate or identify")
        return self._judge

    def _queries(self, images: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The images and their vectors, a block at a time."""
        check_is_fitted(self, "classes_")
        blocks = in_blocks(self._of_training_size(as_stack(images)))
        return ((block, self._backend.vectors(block)) for block in blocks)

    def _of_training_size(self, images: np.ndarray) -> np.ndarray:
        if images.shape[1:] != self.size_:
            raise ValueError(
                f"these images are of size {images.shape[1:]}, but the training faces of size "
                f"{self.size_}; pass images, not vectors, from load_images(paths, like=faces)"
            )
        return images

    def _name(self, images: np.ndarray, X: np.ndarray) -> dict[str, Any]:
        judge, model = self._calibrated_judge(), self.model_
        if isinstance(judge, Strangers) and judge.model is wrappers.bare(model):
            ranks, scores = judge.assess(images, X)
            best = ranks.argmax(axis=1)
        else:
            best = (model.predict(X)[:, None] == self.classes_).argmax(axis=1)
            ranks, scores = judge.assess(images, X, best)
            ranks = ranks if (own := wrappers.person_scores(model, X)) is None else own
        others = np.where(best[:, None] == np.arange(len(self.classes_)), -np.inf, ranks)
        return {
            "name": self.classes_[best],
            "score": scores * could_be_faces(images),
            "runner_up": self.classes_[others.argmax(axis=1)],
        }

    def _warn_if_few_faces(self) -> None:
        people, faces = len(self.classes_), len(self.stranger_scores_)
        if people < FEW_PEOPLE or (faces + 1) * self.stranger_rate < 1:
            warnings.warn(
                f"{faces} faces of {people} people are too few to promise stranger_rate="
                f"{self.stranger_rate:g}, so `known` is a cautious guess that refuses many friends "
                f"(with two people, all); enrol at least {FEW_PEOPLE} people and "
                f"{1 / self.stranger_rate:.0f} faces, taken with the same camera, or use "
                'features="both"',
                stacklevel=3,
            )

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        if self._precomputed:
            copy._precomputed = self._precomputed
        return copy

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _announce_network() -> None:
    reason = "one person's photos differ too much for gradients, so the network is needed"
    try:
        load_models()
    except OSError as error:
        raise OSError(f'{reason}: {error}. To do without, pass features="gradients"') from error
    print(f'FaceRecognizer uses features="both": {reason}.')
