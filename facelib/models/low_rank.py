"""The low-rank dictionary: atoms for the damage that robust PCA lifts off each person's faces."""

from collections.abc import Iterator

import numpy as np

from ..solvers.atoms import update_atoms
from ..solvers.lasso import lasso
from ..solvers.linalg import squared, unit_columns
from ..solvers.people import batches, stack, unstack
from ..solvers.robust_pca import robust_pca
from .variation import VariationClassifier, varying


class LowRankDictionary(VariationClassifier):
    """Shared atoms D_p for shadows and occlusions.

    Robust PCA splits each person's faces into a clean part and sparse damage E. Then D_p minimises
    ‖E − D_pP‖² + λ1‖P‖₁, starting from the longest columns of E.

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
        n_atoms: int = 60,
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
        E = unstack([robust_pca(stack(G, b), self.damage_weight)[1] for b in groups], groups)
        self.damage_ = E.T
        longest = np.argsort(-np.linalg.norm(E, axis=0), kind="stable")[: self.n_atoms]
        start = E[:, longest]
        return self._alternate(self._iterations(E, unit_columns(start[:, varying(start)])))

    def _iterations(self, E: np.ndarray, D: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        P = lasso(D, E, self.lambda1)
        while True:
            D = update_atoms(D, E @ P.T, P @ P.T)
            P = lasso(D, E, self.lambda1)
            yield squared(E.T - P.T @ D.T) + self.lambda1 * np.abs(P).sum(), D
