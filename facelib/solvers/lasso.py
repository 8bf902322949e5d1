"""The lasso, min ‖y − Dx‖² + λ‖x‖₁, for many queries at once.

With G = DᵀD and c = Dᵀy, a code is optimal when the pull c − Gx equals (λ/2)·sign(x) on the atoms
in use, and is at most λ/2 in size on the others. So once the signs are known, one linear solve
gives the code. A few ADMM steps guess the signs; pivoting then corrects them until both
conditions hold, which certifies each query on its own.
"""

import numpy as np
from numpy.typing import ArrayLike

from .gram import Gram, Resolvent, cheapest_gram
from .pivoting import pivot
from .threads import cores, map_on_cores

PIECE = 300_000  # weights that one thread works on at a time, so that they stay in the cache


def lasso(D: ArrayLike, Y: ArrayLike, penalty: float) -> np.ndarray:
    """The codes X that minimise ‖Y − DX‖² + penalty·‖X‖₁.

    D is (d, n), one atom per column. Y is (d, q), or (d,) for one query; X is then (n, q) or (n,).
    """
    atoms, queries = np.asarray(D, dtype=float), np.asarray(Y, dtype=float)
    if atoms.ndim != 2 or queries.ndim not in (1, 2) or len(atoms) != len(queries):
        raise ValueError(
            f"D of shape {atoms.shape} does not match Y of shape {queries.shape}: both must hold "
            "one sample per column, as faces.columns does"
        )
    if not 0 <= penalty < np.inf:
        raise ValueError(f"penalty must be a finite number from 0 up, not {penalty!r}")
    with np.errstate(invalid="ignore"):
        C = (np.atleast_2d(queries.T) @ atoms).T
    if not np.isfinite(C).all():  # far quicker than searching D and Y
        culprit = "Y" if np.isfinite(atoms).all() else "D"
        raise ValueError(f"{culprit} holds NaN or infinity; repair or drop those columns")
    if penalty == 0:
        return np.linalg.lstsq(atoms, queries)[0]
    X = solve_lasso(cheapest_gram(atoms, C.shape[1]), C, penalty)
    return X[:, 0] if queries.ndim == 1 else X


def solve_lasso(
    gram: Gram,
    C: np.ndarray,
    penalty: float,
    start: np.ndarray | None = None,
    barred: np.ndarray | None = None,
) -> np.ndarray:
    """Minimise xᵀGx − 2cᵀx + penalty·‖x‖₁ for each column c of C (n, q).

    `start` (n, q) guesses the codes. `barred` (q,) is an atom that each query may not use.
    """
    n, q = C.shape
    X, threshold = np.zeros((q, n)), penalty / 2
    strongest = max(C.max(initial=0), -C.min(initial=0))
    if strongest <= threshold:
        return X.T
    # ADMM pays where codes are dense, products with G cheap, and queries enough for its set-up.
    sparseness = np.sqrt(threshold / strongest)
    guessing = start is None and barred is None and gram.width < min(35 / sparseness, 100 + 20 * q)
    if guessing:
        rho = max(0.8 * sparseness, 0.003) * gram.trace() / n
        resolvent = gram.resolvent(rho)

    def solve(queries: np.ndarray) -> None:
        c = C.T[queries]
        if guessing:
            x = strongest / rho * _admm(resolvent, c / strongest, sparseness**2, gram.width)
        else:
            x = np.zeros_like(c) if start is None else start.T[queries]
        X[queries] = pivot(gram, c, threshold, x, queries, barred)

    pieces = 1 if X.size < PIECE / 2 else cores() * -(-X.size // (cores() * PIECE))
    map_on_cores(solve, np.array_split(np.arange(q), min(pieces, q)))
    return X.T


def _admm(resolvent: Resolvent, C: np.ndarray, threshold: float, width: int) -> np.ndarray:
    """Rough codes (q, n), by over-relaxed ADMM on a problem scaled so that ρ and C are about 1."""
    q, n = C.shape
    X, rows, used = np.empty_like(C), np.arange(q), np.zeros(C.shape, dtype=bool)
    ridge, limit = resolvent(C.astype(np.float32)), np.float32(threshold)
    V = ridge.copy()  # the code Z plus the multiplier U
    for _ in range(25):
        for _ in range(10):
            U = V.clip(-limit, limit)
            Z = V - U
            step = resolvent(Z - U)
            step += ridge
            step -= Z
            step *= 1.9
            V += step
        X[rows] = Z
        before, used = used, Z != 0
        # A query goes on while the pivoting that its moving signs would need costs more than this.
        moved, size = (used != before).sum(axis=1), used.sum(axis=1)
        going = np.minimum(moved, 5) * (size**2 * (size + 150) + 100 * n) > 10 * n * (width + 80)
        going |= (moved > 0) & (4 * size > width)  # near full rank, pivoting is slower still
        if going.sum() <= q // 16:
            break
        rows, V, ridge, used = (each[going] for each in (rows, V, ridge, used))
    return X
