"""Wright's occlusion model: a query is a mix of training faces plus a sparse error."""

from dataclasses import dataclass

import numpy as np

from ..solvers.lasso import Coder
from ..solvers.linalg import ridge_inverse
from .base import ResidualClassifier
from .validation import Count, Positive


def least_absolute(
    A: np.ndarray, penalty: float, inverse: np.ndarray, Y: np.ndarray, steps: int
) -> np.ndarray:
    """Minimise ‖Y − AX‖₁ + λ‖X‖₁ by ADMM, for unit columns Y.

    With λI stacked under A as M, and zeros under Y as B, that is ‖B − MX‖₁. `inverse` is the
    pseudoinverse of M.
    """
    B = np.pad(np.ascontiguousarray(Y), [(0, A.shape[1]), (0, 0)])
    limit = 1 / (3 * len(B) ** 0.5)  # 1/μ, a third of a typical entry of B
    E, U = np.zeros_like(B), np.zeros_like(B)  # U is the multiplier over μ
    for _ in range(steps):
        X = inverse @ (B - E + U)
        T = B - np.vstack([A @ X, penalty * X]) + U  # B − MX + U
        U = T.clip(-limit, limit)
        E = T - U  # the soft threshold of T
    return X


@dataclass(eq=False, repr=False)
class OcclusionSRC(ResidualClassifier):
    """SRC for covered faces (Wright et al., 2009): min λ‖x‖₁ + ‖e‖₁ subject to y = Ax + e.

    The person with the least ‖y − e − A_k x_k‖² is chosen. Give it pixels, where a disguise
    is sparse. In `explain`, e is part of the remainder.

    Parameters
    ----------
    penalty : float
        λ. At 1, this is the sparsest code over the dictionary [A, I].
    steps : int
        The number of ADMM steps.
    """

    penalty: Positive = 1.0
    steps: Count = 100

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        if self.penalty > np.abs(A).sum(axis=0).max() + 1e-9:
            raise ValueError(
                f"penalty={self.penalty} is so large that a face is always cheaper as error, so "
                "no query would use anybody's atoms; lower the penalty"
            )
        self._set_atoms(A, people)
        inverse = ridge_inverse(A.T @ A, self.penalty**2)  # (MᵀM)⁻¹
        self._inverse = np.hstack([inverse @ A.T, self.penalty * inverse])

    def _coder(self, n_queries: int) -> Coder:
        return lambda Y, B: least_absolute(
            self._atoms.T, self.penalty, self._inverse, Y, self.steps
        )

    def _errors(self, Y: np.ndarray, B: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The residuals of y − e, which is Ax."""
        uncovered = self._atoms.T @ codes
        return super()._errors(uncovered, self._atoms @ uncovered, codes)
