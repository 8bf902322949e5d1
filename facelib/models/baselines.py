"""The two classifiers that learn nothing: the training faces are the dictionary."""

import numpy as np

from .base import ResidualClassifier, RidgeResidualClassifier


class SRC(ResidualClassifier):
    """Sparse representation classification (Wright et al., 2009).

    A query (d,) is coded over the training faces by the lasso, with λ = `penalty`.
    """

    def __init__(self, penalty: float = 0.005) -> None:
        self.penalty = penalty

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        self._set_atoms(A, people)


class CRC(RidgeResidualClassifier):
    """Collaborative representation classification (Zhang, Yang and Feng, 2011).

    A query (d,) is coded over the training faces by ridge regression, with λ = `penalty`, and each
    person's error is divided by ‖x_k‖².
    """

    def __init__(self, penalty: float = 0.01) -> None:
        self.penalty = penalty

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        self._set_atoms(A, people)
