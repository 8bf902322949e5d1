"""The lasso, min ‖y − Dx‖² + λ‖x‖₁, for many queries.

With the Gram matrix G = DᵀD and b = Dᵀy, this is min xᵀGx − 2bᵀx + λ‖x‖₁. Read `active_set` first:
it solves that for one query, with the linear solves in `cholesky`. `working_set` applies it to a
few atoms at a time, when all of G would cost too much. This file chooses between the two.
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ..parameters import check_flags
from .active_set import code_queries
from .inputs import as_real, checked_amounts, checked_products
from .threads import map_on_cores
from .working_set import code_on_working_sets

PIECE = 16  # the most queries that a thread takes at a time
PIECE_SECONDS = 0.2  # Ctrl-C waits for a piece, so slow queries go in smaller ones
ATOMS_PER_QUERY = 40  # a query needs about this many rows of DᵀD
SMALL_GRAM = 25_000_000  # entries, or 200 MB

# From queries Y (d, q) and their products B = DᵀY with the atoms, to codes (n, q).
Coder = Callable[[np.ndarray, np.ndarray], np.ndarray]


def lasso(D: ArrayLike, Y: ArrayLike, penalty: ArrayLike, positive: bool = False) -> np.ndarray:
    """The codes X that minimise ‖Y − DX‖² + penalty·‖X‖₁.

    D is (d, n), one atom per column. Y is (d, q), or (d,) for one query; X is then (n, q) or (n,).
    `penalty` is a number, or (n,) with one for each atom; an atom with 0 is free. With `positive`,
    no weight is negative, and a penalty of 0 gives non-negative least squares.

    Each code meets the optimality (KKT) conditions to 1e-10 of the query's largest product with an
    atom. SPAMS, SPORCO and scikit-learn's `sparse_encode` put ½ on the squared error, so give them
    `penalty / 2`.
    """
    atoms, queries = as_real("D", D), as_real("Y", Y)
    B = checked_products(atoms, queries).T
    penalties = checked_amounts("penalty", penalty, len(B))
    check_flags(positive=positive)
    if not (positive or penalties.any()):
        return np.linalg.lstsq(atoms, queries)[0]
    code = lasso_coder(atoms, penalties, B.shape[1], bool(positive))
    X = code(queries.reshape(len(atoms), B.shape[1]), B)
    return X[:, 0] if queries.ndim == 1 else X


def lasso_coder(D: np.ndarray, penalty: ArrayLike, n_queries: int, positive: bool = False) -> Coder:
    """A function that codes queries over D. Both of its ways reach the optimum."""
    n, fits = D.shape[1], gram_fits(D)
    if fits and n <= ATOMS_PER_QUERY * n_queries:
        G = D.T @ D
        return lambda Y, B: solve_lasso(G, B, penalty, positive=positive)
    atoms, limits = _rows(D), np.full(n, penalty) / 2
    most = n // 2 if fits else n  # past this size, a working set saves nothing

    def without_gram(Y: np.ndarray, B: np.ndarray) -> np.ndarray:
        Y, B, X = _rows(Y), _rows(B), np.zeros(B.shape[::-1])
        unfinished = in_pieces(
            lambda q: code_on_working_sets(atoms, Y[q], B[q], limits, positive, X[q], most), len(X)
        )
        if unfinished and fits:  # the codes are dense, so go on from them with all of G
            return solve_lasso(D.T @ D, B.T, penalty, X.T, positive=positive)
        warn_of(unfinished)
        return X.T

    return without_gram


def gram_fits(D: np.ndarray) -> bool:
    """Whether DᵀD is small, or not far larger than D."""
    return D.shape[1] ** 2 <= max(SMALL_GRAM, 8 * D.size)


def solve_lasso(
    G: np.ndarray,
    B: np.ndarray,
    penalty: ArrayLike,
    start: np.ndarray | None = None,
    barred: np.ndarray | None = None,
    positive: bool = False,
) -> np.ndarray:
    """Minimise xᵀGx − 2bᵀx + penalty·‖x‖₁ for each column b of B (n, q).

    `start` (n, q) guesses the codes. `barred` (q,) names one atom for each query that it may not
    use, such as itself when the atoms are coded over each other.
    """
    G, B = np.ascontiguousarray(G), _rows(B)
    X = np.zeros(B.shape) if start is None else np.array(start.T, order="C")
    limits = np.full(B.shape, np.divide(penalty, 2))
    if barred is not None:
        limits[np.arange(len(B)), barred] = np.inf
    warn_of(in_pieces(lambda q: code_queries(G, B[q], limits[q], positive, X[q]), len(X)))
    return X.T


def _rows(M: np.ndarray) -> np.ndarray:
    """The columns of M as rows that each lie together in memory, as the compiled code needs."""
    return np.ascontiguousarray(M.T)


def in_pieces(code: Callable[[slice], int], n_queries: int) -> int:
    """Share the queries among the cores, and add up how many `code` says it left unfinished."""
    start, unfinished = time.perf_counter(), code(slice(1))
    size = max(1, int(PIECE_SECONDS / max(time.perf_counter() - start, PIECE_SECONDS / PIECE)))
    pieces = [slice(first, first + size) for first in range(1, n_queries, size)]
    return unfinished + sum(map_on_cores(code, pieces))


def warn_of(unfinished: int) -> None:
    if unfinished:
        message = f"the lasso stopped short of the optimum for {unfinished} queries"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
