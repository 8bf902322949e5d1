"""The default model: each person's mean face, and everybody's deviations from theirs."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..solvers.people import deviations, person_means
from .base import RidgeResidualClassifier
from .validation import check_rows, labelled_columns


class SharedVariation(RidgeResidualClassifier):
    """F is each person's mean, and S is every training face less its person's mean."""

    def __init__(self, penalty: float = 0.1) -> None:
        self.penalty = penalty

    def fit(self, X: ArrayLike, y: ArrayLike, generic: tuple | None = None) -> Self:
        """Learn from faces X (n, d) and labels y (n,)."""
        A, people = self._training_columns(X, y)
        F, S, owners = person_means(A, people), deviations(A, people), np.unique(people)
        if generic is not None:
            self._set_atoms(F, owners)
            G, who, _ = labelled_columns(check_rows(self, generic[0]), generic[1])
            S = np.hstack([S, deviations(G, who)])
        self._set_atoms(F, owners, S)
        return self
