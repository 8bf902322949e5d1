"""Orthogonal matching pursuit: add the atom most like the residual, refit, and repeat.

The refit is never done from scratch. As in the lasso, `cholesky` keeps a factor of the chosen
atoms' Gram matrix, and each new atom adds one row to it.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_counts
from . import cholesky
from .compiled import compiled, product
from .inputs import as_real, checked_amounts, checked_products
from .threads import map_on_cores

ROUNDING = 1e-12  # a quantity that has shrunk to this share of its first size counts as zero
GRAM_SPEED = 5  # a row of DᵀD comes about this much faster when all are formed together
TYPICAL_CODE = 8  # atoms, as a guess when only `tol` is given
PIECE = 250  # queries that a thread takes at a time
ALL_BUT_SIGN = 2**63 - 1


def omp(
    D: ArrayLike, Y: ArrayLike, n_nonzero: int | None = None, tol: float | None = None
) -> np.ndarray:
    """Code each query with a few atoms, by orthogonal matching pursuit (Pati et al., 1993).

    Parameters
    ----------
    D : array of shape (d, n)
        One atom per column. Atoms are chosen by their direction, whatever their length.
    Y : array of shape (d, q) or (d,)
        One query per column, or a single query.
    n_nonzero : int, optional
        The most atoms in one code. A code has fewer if no further atom improves its fit.
    tol : float, optional
        A code is complete once its squared error ‖y − Dx‖² is at most this. Give `n_nonzero` or
        `tol`; with both, the first to be reached ends the code.

    Returns
    -------
    X : array of shape (n, q) or (n,)
        The codes. Each is the least-squares fit of its query on the atoms that it uses.
    """
    if n_nonzero is not None or tol is None:
        check_counts(n_nonzero=n_nonzero)
    D, Y = as_real("D", D), as_real("Y", Y)
    X, atoms = checked_products(D, Y), np.ascontiguousarray(D.T)
    steps = int(min(n_nonzero or len(D), *D.shape))
    surplus = np.full(len(X), np.inf)  # of each squared error over `tol`
    if tol is not None:
        surplus[:] = np.vecdot(Y.T, Y.T) - checked_amounts("tol", tol)
    lengths = np.sqrt(np.vecdot(atoms, atoms))
    scales = 1 / np.where(lengths > 0, lengths, np.inf)
    rows_needed = len(X) * min(steps, n_nonzero or TYPICAL_CODE)
    G = atoms @ atoms.T if rows_needed * GRAM_SPEED > len(atoms) else np.empty((0, 0))
    pieces = [slice(first, first + PIECE) for first in range(0, len(X), PIECE)] if steps else []
    map_on_cores(lambda q: _pursue(atoms, scales, G, X[q], surplus[q], steps), pieces)
    return X[0] if Y.ndim == 1 else X.T


@compiled
def _pursue(
    atoms: np.ndarray,
    scales: np.ndarray,
    G: np.ndarray,
    C: np.ndarray,
    surplus: np.ndarray,
    n_nonzero: int,
) -> None:
    """Turn each row Dᵀy of C (q, n) into the code of y, in place.

    `atoms` is Dᵀ, and `scales` bring the atoms to unit length. G is DᵀD, or empty if its rows are
    to be formed as needed. The residual r is known only through the `correlations` Dᵀr.
    """
    n, W = len(atoms), np.empty((n_nonzero, n_nonzero))
    rows, chosen = np.empty((n_nonzero, n)), np.empty(n_nonzero, np.uint64)
    correlations, column = np.empty(n), np.empty(n_nonzero)
    bits = correlations.view(np.int64)
    for query in range(len(C)):
        for j in range(n):
            correlations[j], C[query, j] = scales[j] * C[query, j], 0
        floor = 0.0
        for k in range(n_nonzero):
            chosen[k] = best = _largest(bits)
            floor = max(floor, ROUNDING * abs(correlations[best]))
            overlaps = G[best] if len(G) else product(atoms, atoms[best])
            for j in range(n):
                rows[k, j] = scales[best] * scales[j] * overlaps[j]
            for i in range(k + 1):
                column[i] = rows[k, chosen[i]]
            cholesky.append(W, k, column)
            exact, nothing_new = abs(correlations[best]) <= floor, W[k, k] ** 2 * ROUNDING >= 1
            if surplus[query] <= 0 or exact or nothing_new:
                break
            # Row k of W mixes the chosen atoms into one new orthonormal direction.
            gain = W[k, k] * correlations[best]
            surplus[query] -= gain**2
            for i in range(k + 1):
                move = gain * W[k, i]
                C[query, chosen[i]] += scales[chosen[i]] * move
                if k + 1 < n_nonzero:  # only the next choice needs them
                    for j in range(n):
                        correlations[j] -= move * rows[i, j]


@compiled
def _largest(bits: np.ndarray) -> int:
    """The index of the float of largest size, given the floats' bits as integers.

    Without the sign, floats are in the order of their bits, and integers compare many at a time.
    """
    largest, first = 0, len(bits)
    for j in range(len(bits)):
        largest = max(largest, bits[j] & ALL_BUT_SIGN)
    for j in range(len(bits)):
        first = min(first, j if bits[j] & ALL_BUT_SIGN == largest else len(bits))
    return first
