"""DR-SRC: a projection learned so that faces still code each other sparsely."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_array

from ..solvers.gram import cheapest_gram
from ..solvers.lasso import solve_lasso
from ..solvers.linalg import least_eigenvectors, span, squared, unit_columns
from .base import ResidualClassifier
from .ddrdl import choose_dimension


class DRSRC(ResidualClassifier):
    """Dimensionality reduction for SRC (Zhang, Yang, Feng and Zhang, 2010).

    Minimises, over P with PPᵀ = I and codes β_i that may not use the face a_i itself,

        Σ_i (‖Pa_i − PAβ_i‖² + λ1‖β_i‖₁) + λ2‖A − PᵀPA‖²

    and then runs SRC, with λ = `penalty`, on the projected faces. After `fit`, `components_` is P,
    (`n_components_`, d); the dimension is chosen as in `DDRDL`.
    """

    def __init__(
        self,
        n_components: int | None = None,
        lambda1: float = 0.03,
        lambda2: float = 2.0,
        penalty: float = 0.003,
        max_iter: int = 5,
        tol: float = 1e-4,
    ) -> None:
        self.n_components = n_components
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.penalty = penalty
        self.max_iter = max_iter
        self.tol = tol

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        Q, coordinates = span(A)
        self.n_components_ = choose_dimension(self.n_components, len(coordinates))
        P = self._alternate(self._iterations(coordinates))
        self.components_ = P @ Q.T
        self._set_atoms(unit_columns(P @ coordinates), people)

    def _iterations(self, A: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        N, scatter = A.shape[1], A @ A.T

        def code(P: np.ndarray, start: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
            PA = (A.T @ P.T).T
            B = solve_lasso(cheapest_gram(PA, N), (PA.T @ PA).T, self.lambda1, start, np.arange(N))
            return B, A - A @ csc_array(B)

        B, R = code(np.eye(self.n_components_, len(A)), None)  # the leading directions
        while True:
            P = least_eigenvectors(R @ R.T - self.lambda2 * scatter, self.n_components_)
            B, R = code(P, B)
            lost = squared(A - P.T @ (P @ A))
            yield squared(P @ R) + self.lambda1 * np.abs(B).sum() + self.lambda2 * lost, P
