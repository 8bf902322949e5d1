"""Robust PCA: split a matrix G into a low-rank part L and sparse damage E, as in chapter 6."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ..parameters import check_positive
from .compiled import compiled
from .inputs import as_real
from .threads import map_on_cores

GAP = 9e-4  # stop once the duality gap is this small a share of the objective
MAX_ROUNDS = 1000
STEPS = 4  # of ADMM in a round; finding the gap costs about as much as one of them
RELAXATION = 1.7  # over-relaxation: 1 is plain ADMM, and any value below 2 converges


def robust_pca(M: ArrayLike, weight: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """L and E with L + E = M that minimise ‖L‖_* + λ_e‖E‖₁, where λ_e is `weight`.

    M is (d, n), or a stack (k, d, n) of matrices that are split independently; L and E have its
    shape. The default weight is 1/√max(d, n). The objective is within 1e-3 of its minimum, as a
    share of itself.
    """
    G = as_real("M", M)
    if G.ndim not in (2, 3) or not G.size:
        raise ValueError(f"M must be a matrix or a stack of them, but its shape is {G.shape}")
    if not np.isfinite(G).all():
        raise ValueError("M holds NaN or infinity; repair or drop those columns")
    lambda_e = max(G.shape[-2:]) ** -0.5 if weight is None else weight
    check_positive(weight=lambda_e)

    if G.ndim == 2:
        L = low_rank_part(G, lambda_e)
    else:
        L = np.array(map_on_cores(lambda G_k: low_rank_part(G_k, lambda_e), list(G)))
    return L, G - L


def low_rank_part(G: np.ndarray, lambda_e: float) -> np.ndarray:
    """L for one matrix, which is first made wide, and scaled so that its entries are near 1."""
    if G.shape[0] > G.shape[1]:
        return low_rank_part(G.T, lambda_e).T
    scale = np.abs(G).mean()
    if not scale:
        return np.zeros_like(G)
    L, converged = admm(np.ascontiguousarray(G / scale), float(lambda_e), MAX_ROUNDS)
    if not converged:
        warnings.warn("robust PCA stopped short of the optimum", ConvergenceWarning, stacklevel=2)
    return scale * L


@compiled
def admm(G: np.ndarray, lambda_e: float, max_rounds: int) -> tuple[np.ndarray, bool]:
    """L, and whether the duality gap became small. Each step makes the three updates of ADMM:

        L ← SVT(G − E + Λ/μ, 1/μ)
        E ← soft(G − L + Λ/μ, λ_e/μ)
        Λ ← Λ + μ(G − L − E)

    The multiplier Λ is kept as Λ/μ. For speed, the last two updates overshoot, and μ adapts.
    """
    E, Lambda_over_mu = np.zeros_like(G), np.zeros_like(G)
    mu, bound = 1.2 * lambda_e, 0.0  # so that λ_e/μ starts a little under a typical entry
    for round_ in range(max_rounds):
        for _ in range(STEPS):
            L, nuclear_norm = shrink_singular_values(G - E + Lambda_over_mu, 1 / mu)
            misfit = G - L - E
            T = E + RELAXATION * misfit + Lambda_over_mu  # G − L + Λ/μ, if RELAXATION were 1
            E = soft_threshold(T, lambda_e / mu)
            Lambda_over_mu = T - E

        objective = nuclear_norm + lambda_e * np.abs(G - L).sum()
        bound = max(bound, lower_bound(G, mu * Lambda_over_mu))
        gap = objective - bound
        # Where huge damage makes up most of the objective, judge the gap by the size of L instead.
        if gap <= GAP * max(nuclear_norm, 1e-4 * objective):
            return L, True
        growth = _mu_growth(round_, lambda_e * np.abs(misfit).sum(), gap)
        mu *= growth
        Lambda_over_mu /= growth
    return L, False


@compiled
def soft_threshold(T: np.ndarray, tau: float) -> np.ndarray:
    """T with each entry moved τ towards zero, and no further."""
    return T - np.minimum(np.maximum(T, -tau), tau)


@compiled
def shrink_singular_values(T: np.ndarray, tau: float) -> tuple[np.ndarray, float]:
    """Singular value thresholding: T with each singular value lowered by τ, and their new sum.

    If T = UΣVᵀ, then U soft(Σ, τ) Vᵀ = U diag(1 − τ / max(σ, τ)) UᵀT. That needs only U and σ,
    which for a wide T come quickly from the eigenvectors and eigenvalues of the small matrix TTᵀ.
    """
    squares, U = np.linalg.eigh(T @ T.T)
    sigma = np.maximum(np.sqrt(np.abs(squares)), tau)
    return U * (1 - tau / sigma) @ U.T @ T, (sigma - tau).sum()


@compiled
def lower_bound(G: np.ndarray, Lambda: np.ndarray) -> float:
    """A number that the objective cannot go below, from a multiplier with entries of at most λ_e.

    If Λ's singular values are also at most 1, ⟨Λ, G⟩ = ⟨Λ, L⟩ + ⟨Λ, E⟩ ≤ ‖L‖_* + λ_e‖E‖₁.
    """
    largest = np.sqrt(np.linalg.eigh(Lambda @ Lambda.T)[0][-1])
    return (Lambda * G).sum() / max(largest, 1)


@compiled
def _mu_growth(round_: int, misfit: float, gap: float) -> float:
    """The factor on μ. A large μ enforces L + E = G, but slows the search for the best split."""
    if round_ < 3:
        return 1.75  # μ starts small, while the split is still far off
    if round_ >= 50:
        return 1.0  # with a fixed μ, ADMM is sure to converge
    if misfit > gap:
        return 2.0
    return 0.5 if misfit < gap / 10 else 1.0
