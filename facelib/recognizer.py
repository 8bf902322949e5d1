"""Features, mirror images and a model, as one classifier of images."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags

from .faces import Faces
from .features import gradients, pixels
from .models.base import Explanation
from .models.shared_variation import SharedVariation


class FaceRecognizer(ClassifierMixin, BaseEstimator):
    """Name the faces in images (n, h, w)."""

    def __init__(
        self, model: Any = None, features: str | Callable = "gradients", mirror: bool = True
    ) -> None:
        self.model = model
        self.features = features
        self.mirror = mirror

    def fit(self, images: ArrayLike, labels: ArrayLike, generic: Faces | None = None) -> Self:
        """Learn from images (n, h, w) and labels (n,); `generic` lends other people's variation."""
        self.mean_ = 0.0
        X, y = self._with_mirrors(images, labels)
        if self.features == "gradients":
            self.mean_ = X.mean(axis=0)
        extra = {}
        if generic is not None:
            extra["generic"] = self._with_mirrors(generic.images, generic.labels)
        model = SharedVariation() if self.model is None else clone(self.model)
        self.model_ = model.fit(X - self.mean_, y, **extra)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, images: ArrayLike) -> np.ndarray:
        """(q,) the person in each image."""
        return self.model_.predict(self._vectors(images))

    def decision_function(self, images: ArrayLike) -> np.ndarray:
        """(q, K) the model's score for each person."""
        return self.model_.decision_function(self._vectors(images))

    def explain(self, image: ArrayLike) -> Explanation:
        """How the model read one image (h, w)."""
        return self.model_.explain(self._vectors(image))

    def _with_mirrors(self, images: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        views = [np.asarray(images), np.flip(images, axis=-1)][: 1 + self.mirror]
        return self._vectors(np.concatenate(views)), np.tile(labels, len(views))

    def _vectors(self, images: ArrayLike) -> np.ndarray:
        named = {"gradients": gradients, "pixels": pixels}
        function = named[self.features] if isinstance(self.features, str) else self.features
        return function(np.array(images, dtype=float, ndmin=3)) - self.mean_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
