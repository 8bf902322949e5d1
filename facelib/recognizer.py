"""Features, mirror images and a model, as one classifier of images."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .faces import Faces
from .features import gradients, mirrored, pixels
from .models.base import BLOCK, Explanation
from .models.shared_variation import SharedVariation
from .models.validation import check_labels, check_option, check_several_people, check_training_size
from .solvers.linalg import unit_columns

FEATURES: dict[str, Callable] = {"gradients": gradients, "pixels": pixels}
BLOCK_PIXELS = 2**22  # large images go in smaller blocks
FEW_PEOPLE = 10  # fewer cannot stand for strangers at large


def _model_has(method: str) -> Callable:
    return available_if(lambda self: self.model is None or hasattr(self.model, method))


class FaceRecognizer(ClassifierMixin, BaseEstimator):
    """Name the faces in grey images (n, h, w), which run from 0 to 1 or from 0 to 255.

    Parameters
    ----------
    model : any classifier of vectors; by default `SharedVariation()`
    features : "gradients", "pixels", or a function from images (n, h, w) in [0, 1] to (n, d)
    mirror : whether to train on mirror images too
    stranger_rate : the share of strangers that `identify` may take for known people

    Attributes
    ----------
    classes_ : (K,) the people
    size_ : (h, w) of the images
    model_ : the fitted model
    stranger_scores_ : (n,) ascending: the training faces' scores, each with its person left out
    threshold_ : the score above which a face is known; it follows `stranger_rate` with no refit
    """

    def __init__(
        self,
        model: Any = None,
        features: str | Callable[[np.ndarray], ArrayLike] = "gradients",
        mirror: bool = True,
        stranger_rate: float = 0.05,
    ) -> None:
        self.model = model
        self.features = features
        self.mirror = mirror
        self.stranger_rate = stranger_rate

    def fit(self, images: ArrayLike, labels: ArrayLike, generic: Faces | None = None) -> Self:
        """Learn from images (n, h, w) and labels (n,); `generic` lends other people's variation."""
        self._check_parameters()
        model = SharedVariation() if self.model is None else clone(self.model)
        if generic is not None and not isinstance(generic, Faces):
            raise ValueError("generic must be Faces; pass Faces(images, labels)")
        if generic is not None and not has_fit_parameter(model, "generic"):
            raise ValueError(f"{type(model).__name__} takes no generic faces; leave them out")
        if np.ndim(images) == 2:
            raise ValueError("fit takes images (n, height, width), not vectors; pass faces.images")
        images, views = _as_stack(images), 2 if self.mirror else 1
        check_training_size(views * (len(images) + len(generic or ())))
        classes, people = check_labels(labels, len(images))
        check_several_people(classes)

        self.size_ = images.shape[1:]
        X, y = self._training_set(images, classes[people])
        extra = {"generic": self._training_set(generic.images, generic.labels)} if generic else {}
        self.model_ = self._judge = model.fit(X, y, **extra)
        if not isinstance(model, SharedVariation):
            # Only this model can leave people out without refits, so it judges who is known.
            self._judge = SharedVariation(halves=False).fit(X, y)
        # A face and its mirror image score alike, and count once.
        scores = np.sort(_scores(self._judge.stranger_votes_).max(axis=1))
        self.classes_, self.stranger_scores_ = classes, scores[views - 1 :: views]
        return self

    def predict(self, images: ArrayLike) -> np.ndarray:
        """(q,) the likeliest of the known people in each of the images (q, h, w) or (h, w)."""
        return np.concatenate([self.model_.predict(X) for X in self._queries(images)])

    @_model_has("decision_function")
    def decision_function(self, images: ArrayLike) -> np.ndarray:
        """(q, K) the model's score for each person; with two people, (q,) the second one's lead."""
        return np.concatenate([self.model_.decision_function(X) for X in self._queries(images)])

    @_model_has("explain")
    def explain(self, image: ArrayLike) -> Explanation:
        """How the model read the features of one image (h, w)."""
        if len(_as_stack(image)) != 1:
            raise ValueError(f"explain takes one image, not {np.shape(image)}; pass images[i]")
        X = next(self._queries(image))
        return self.model_.explain(X)

    def identify(self, images: ArrayLike) -> pd.DataFrame:
        """A row for each of the images (q, h, w) or (h, w): name, score, runner_up and known.

        `name` is what `predict` gives, and means something only where `known` is true: where the
        score, from 0 to 1, is above `threshold_`.
        """
        table = pd.concat([pd.DataFrame(self._name(X)) for X in self._queries(images)])
        people, faces = len(self.classes_), len(self.stranger_scores_)
        if people < FEW_PEOPLE or (faces + 1) * self.stranger_rate < 1:
            warnings.warn(
                f"{faces} faces of {people} people are too few to promise stranger_rate="
                f"{self.stranger_rate:g}, so `known` is a cautious guess that refuses many friends "
                f"(with two people, all); enrol at least {FEW_PEOPLE} people and "
                f"{1 / self.stranger_rate:.0f} faces, taken with the same camera",
                stacklevel=2,
            )
        return table.assign(known=table["score"] > self.threshold_).reset_index(drop=True)

    @property
    def threshold_(self) -> float:
        check_is_fitted(self)
        self._check_parameters()
        # A new stranger is as likely to fall in any of the n + 1 gaps around the n scores.
        gaps = (len(self.stranger_scores_) + 1) * self.stranger_rate
        if gaps >= 1:
            return float(self.stranger_scores_[-int(gaps)])
        # Too few scores: go beyond the top one, as if the votes pointed in a random direction
        # among a few people. The share of such directions above s goes as (1 − s)^(freedom / 2).
        freedom = min(len(self.classes_) - 1, FEW_PEOPLE)
        return float(1 - (1 - self.stranger_scores_[-1]) * gaps ** (2 / freedom))

    def _name(self, X: np.ndarray) -> dict[str, np.ndarray]:
        names, scores = self.model_.predict(X), _scores(1 - self._judge.errors(X))
        named = names[:, None] == self.classes_
        ranks = self.model_.decision_function(X) if hasattr(self, "decision_function") else scores
        second = np.where(named, -np.inf, ranks if ranks.shape == named.shape else scores).argmax(1)
        return {"name": names, "score": scores[named], "runner_up": self.classes_[second]}

    def _training_set(self, images: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X = list(self._vectors(images))
        if self.mirror and self.features == "gradients":
            X += [mirrored(block) for block in X]
        elif self.mirror:
            X += self._vectors(images[:, :, ::-1])
        return np.vstack(X), np.tile(y, 2 if self.mirror else 1)

    def _queries(self, images: ArrayLike) -> Iterator[np.ndarray]:
        check_is_fitted(self, "classes_")
        return self._vectors(_as_stack(images))

    def _vectors(self, images: np.ndarray) -> Iterator[np.ndarray]:
        """The features of one block of images after another."""
        if images.shape[1:] != self.size_:
            raise ValueError(
                f"these images are of size {images.shape[1:]}, but the training faces of size "
                f"{self.size_}; load them with load_images(paths, like=faces)"
            )
        describe = self.features if callable(self.features) else FEATURES[self.features]
        step = min(BLOCK, 1 + BLOCK_PIXELS // images[0].size)
        for block in np.split(images, range(step, len(images), step)):
            X = np.asarray(describe(_from_0_to_1(block)))
            if X.ndim != 2 or len(X) != len(block):
                raise ValueError(
                    f"features must give one vector per image, but gave shape {X.shape} for "
                    f"images of shape {block.shape}"
                )
            yield X

    def _check_parameters(self) -> None:
        if not callable(self.features):
            check_option("features", self.features, tuple(FEATURES))
        if not isinstance(self.mirror, bool | np.bool_):
            raise ValueError(f"mirror must be True or False, not {self.mirror!r}")
        if not (isinstance(self.stranger_rate, Real) and 0 < float(self.stranger_rate) < 1):
            raise ValueError(f"stranger_rate must be between 0 and 1, not {self.stranger_rate!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _scores(votes: np.ndarray) -> np.ndarray:
    """(q, K) the votes at unit length: a stranger gets a little of everyone, a friend does not."""
    return unit_columns(votes.T).T


def _as_stack(images: ArrayLike) -> np.ndarray:
    """(n, h, w) from one image or several, with no copy."""
    if isinstance(images, Faces):
        raise ValueError("expected images, but got Faces; pass faces.images")
    stack = np.asarray(images)
    if stack.size == 0:
        raise ValueError("there are no images (0 samples); check the selection that made them")
    if stack.ndim not in (2, 3):
        raise ValueError(
            f"images must be grey, of shape (n, height, width), not {stack.shape}; "
            "pass faces.images, and average a colour axis away"
        )
    return stack.reshape(-1, *stack.shape[-2:])


def _from_0_to_1(images: np.ndarray) -> np.ndarray:
    """A copy in [0, 1]. Each image of floats shows its own range, whatever its batch."""
    brightest = images.max(axis=(1, 2), keepdims=True)
    if not (images.min() >= 0 and brightest.max() <= 255):
        raise ValueError(
            "images must run from 0 to 1 or from 0 to 255, with no NaN or infinity, but these run "
            f"from {images.min():g} to {brightest.max():g}; repair, rescale or clip them"
        )
    white = 255 if images.dtype.kind in "iu" else np.where(brightest > 2, 255, 1)
    return np.divide(images, white, dtype=float, order="C")
