"""The low-rank dictionary: atoms for the damage that robust PCA lifts off each person's faces."""

from collections.abc import Iterator

import numpy as np

from ..solvers.atoms import update_atoms
from ..solvers.lasso import lasso
from ..solvers.linalg import squared, unit_columns
from ..solvers.people import batches, stack, unstack
from ..solvers.robust_pca import robust_pca
from .variation import VariationClassifier

FAINT = 1e-3  # damage below this is within the error of robust PCA


class LowRankDictionary(VariationClassifier):
    """Shared atoms D_p for shadows and occlusions.

    Robust PCA splits each person's faces into a clean part and sparse damage. With few images, some
    of the face itself leaks into all columns of the damage, and shared atoms made of that would
    explain identity away. So E is the damage less its median over the person's images. Then D_p
    minimises ‖E − D_pP‖² + λ1‖P‖₁, starting from the longest distinct columns of E.

    Parameters
    ----------
    lambda1 : the weight on the codes' ℓ1 norm
    damage_weight : r, the price of damage in robust PCA; None gives 1/√max(d, n_i)
    n_atoms : the size of D_p, at most the number of damaged faces
    penalty : the lasso weight that codes a query

    Attributes
    ----------
    shared_atoms_ : (m, d) D_p
    damage_ : (N, d) E, for the faces of the people who vary, sorted by person
    """

    def __init__(
        self,
        lambda1: float = 0.01,
        damage_weight: float | None = None,
        n_atoms: int = 100,
        penalty: float = 0.006,
        max_iter: int = 3,
        tol: float = 1e-4,
    ) -> None:
        self.lambda1 = lambda1
        self.damage_weight = damage_weight
        self.n_atoms = n_atoms
        self.penalty = penalty
        self.max_iter = max_iter
        self.tol = tol

    def _learn_shared(self, G: np.ndarray, people: np.ndarray) -> np.ndarray:
        groups = batches(people)
        parts = [robust_pca(stack(G, batch), self.damage_weight)[1] for batch in groups]
        E = unstack([E_i - np.median(E_i, axis=2, keepdims=True) for E_i in parts], groups)
        self.damage_ = E.T

        longest = np.argsort(-np.linalg.norm(E, axis=0).round(9), kind="stable")
        start = E[:, longest[: 2 * self.n_atoms]]
        start = unit_columns(start[:, np.linalg.norm(start, axis=0) > FAINT])
        repeats = np.triu(np.abs(start.T @ start) > 0.9999, 1).any(axis=0)  # two images give ±e
        return self._alternate(self._iterations(E, start[:, ~repeats][:, : self.n_atoms]))

    def _iterations(self, E: np.ndarray, D: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        P = lasso(D, E, self.lambda1)
        while True:
            D = update_atoms(D, E @ P.T, P @ P.T)
            P = lasso(D, E, self.lambda1)
            yield squared(E.T - P.T @ D.T) + self.lambda1 * np.abs(P).sum(), D
