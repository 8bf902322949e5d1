"""The hybrid Fisher dictionary: shared atoms, and atoms that tell people apart."""

from collections.abc import Iterator

import numpy as np

from ..solvers.atoms import update_atoms
from ..solvers.fisher import fisher_codes, fisher_term
from ..solvers.lasso import lasso
from ..solvers.linalg import span, squared
from ..solvers.people import batches, deviations, stack, unstack
from .base import ResidualClassifier
from .variation import warn_no_variation


class HybridFisherDictionary(ResidualClassifier):
    """Shared atoms D_c, and atoms D_i for each person whose codes obey Fisher's criterion.

    Minimises, with η = 1,

        Σ_i ‖A_i − D_cC_i − D_iX_i‖² + λ1(‖C‖₁ + ‖X‖₁) + λ2(tr S_W(X) − tr S_B(X) + η‖X‖²)

    D_i starts from the person's faces, and D_c from the leading directions of the deviations.

    Parameters
    ----------
    lambda1, lambda2 : the weights on the codes' ℓ1 norm and on the Fisher term
    n_shared : the size of D_c, at most the rank of the deviations
    penalty : the lasso weight that codes a query

    Attributes
    ----------
    dictionary_, shared_atoms_ : (N, d) D and (m, d) D_c
    codes_ : for each person in `classes_`, X_i (n_i, n_i)
    shared_codes_ : (m, N) C, its columns sorted by person
    """

    def __init__(
        self,
        lambda1: float = 0.005,
        lambda2: float = 0.005,
        n_shared: int = 10,
        penalty: float = 0.006,
        max_iter: int = 3,
        tol: float = 1e-4,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.n_shared = n_shared
        self.penalty = penalty
        self.max_iter = max_iter
        self.tol = tol

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        D_c = span(deviations(A, people))[0][:, : self.n_shared]
        if self.n_shared and not D_c.size:
            warn_no_variation(self)
        groups = batches(people)
        starts = [stack(A, batch) for batch in groups]
        iterations = hybrid_iterations(A, groups, starts, D_c, self.lambda1, self.lambda2)
        D, X, D_c, self.shared_codes_ = self._alternate(iterations)
        order = np.argsort(np.concatenate([batch[:, 0] for batch in groups]))
        codes = [X_i for stacked in X for X_i in stacked]
        self.codes_ = [codes[at] for at in order]
        self._set_atoms(unstack(D, groups), people, D_c)


def hybrid_iterations(
    A: np.ndarray,
    groups: list[np.ndarray],
    D: list[np.ndarray],
    D_c: np.ndarray,
    lambda1: float,
    lambda2: float,
) -> Iterator[tuple[float, tuple]]:
    """Update X, C, D and D_c in turn. D and X hold one stack for each batch of people."""
    N = A.shape[1]
    X = [np.zeros((len(D_i), D_i.shape[2], b.shape[1])) for D_i, b in zip(D, groups, strict=True)]
    C = np.zeros((D_c.shape[1], N))

    def left_for_shared() -> np.ndarray:
        return A - unstack([D_i @ X_i for D_i, X_i in zip(D, X, strict=True)], groups)

    particular = A
    while True:
        penalties = 0.0
        for g, batch in enumerate(groups):
            share = batch.shape[1] / N
            X[g] = fisher_codes(D[g], stack(particular, batch), X[g], lambda1, lambda2, share)
            penalties += lambda1 * np.abs(X[g]).sum() + lambda2 * fisher_term(X[g], share)
        C = lasso(D_c, left_for_shared(), lambda1)
        particular = A - (C.T @ D_c.T).T
        for g, batch in enumerate(groups):
            D[g] = update_atoms(D[g], stack(particular, batch) @ X[g].mT, X[g] @ X[g].mT)
        common = left_for_shared()
        D_c = update_atoms(D_c, common @ C.T, C @ C.T)
        shared = (C.T @ D_c.T).T
        particular = A - shared
        yield squared(common - shared) + lambda1 * np.abs(C).sum() + penalties, (D, X, D_c, C)
