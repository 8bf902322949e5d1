"""The group lasso for one query: sweeps of block descent, with Newton steps between them.

With G = DᵀD and b = Dᵀy, the correlations with the residual are c = b − Gx. The KKT conditions are
c_g = (λ/2)·x_g/‖x_g‖ for a group in use, and ‖c_g‖ ≤ λ/2 for any other. Sweeps are cheap, but
crawl if the groups are alike, as faces are. Newton's method does not, but must factor a matrix.

`owners` (n,) numbers each atom's group, in ascending order. A group's atoms must be orthogonal.
"""

import numpy as np

from . import cholesky
from .active_set import code_query, tolerance_for
from .compiled import compiled, product

MAX_ROUNDS = 100
MEMORY = 5  # sweeps that one extrapolation combines
PATIENCE = 30  # sweeps in which the moves must halve, or it is Newton's turn


def code_by_groups(
    G: np.ndarray, b: np.ndarray, owners: np.ndarray, limit: float, x: np.ndarray
) -> bool:
    """Improve x in place, with `limit` = λ/2; return whether it reached the optimum."""
    edges = np.searchsorted(owners, np.arange(owners[-1] + 2))  # of each group's run of atoms
    for _ in range(MAX_ROUNDS):
        if _descend(G, b, b - G @ x, edges, limit, x):
            return True
        used = np.flatnonzero(np.bincount(owners, x != 0)[owners])
        x[used] += _newton_move(G[used][:, used], b[used], owners[used], limit, x[used])
    return False


@compiled
def _descend(
    G: np.ndarray, b: np.ndarray, c: np.ndarray, edges: np.ndarray, limit: float, x: np.ndarray
) -> bool:
    """Sweep until x comes to rest, and return True; or until it crawls, and return False."""
    shape = MEMORY, len(x)
    xs, cs, moves = np.empty(shape), np.empty(shape), np.empty(shape)
    tolerance, record, waited = 1e-7 * limit + tolerance_for(b), np.inf, 0
    W, shares = np.empty((MEMORY, MEMORY)), np.empty(MEMORY)
    while waited < PATIENCE:
        for k in range(MEMORY):
            largest = _sweep(G, c, edges, limit, x, moves[k])
            if largest <= tolerance:
                return True
            record, waited = (largest, 0) if largest < record / 2 else (record, waited + 1)
            for i in range(len(x)):
                xs[k, i], cs[k, i] = x[i], c[i]
            cholesky.append(W, k, product(moves, moves[k]))
        # Anderson's extrapolation: mix the sweeps in the shares with which their moves cancel best.
        shares /= cholesky.solve(W, MEMORY, np.ones(MEMORY), shares)
        mixed_x, mixed_c = product(xs.T, shares), product(cs.T, shares)
        if _objective(b, mixed_c, edges, limit, mixed_x) < _objective(b, c, edges, limit, x):
            for i in range(len(x)):
                x[i], c[i] = mixed_x[i], mixed_c[i]
    return False


@compiled
def _objective(
    b: np.ndarray, c: np.ndarray, edges: np.ndarray, limit: float, x: np.ndarray
) -> float:
    """xᵀGx − 2bᵀx + λΣ‖x_g‖."""
    total = 0.0
    for g in range(len(edges) - 1):
        squared = 0.0
        for i in range(edges[g], edges[g + 1]):
            squared, total = squared + x[i] ** 2, total - x[i] * (b[i] + c[i])
        total += 2 * limit * np.sqrt(squared)
    return total


@compiled
def _sweep(
    G: np.ndarray, c: np.ndarray, edges: np.ndarray, limit: float, x: np.ndarray, moves: np.ndarray
) -> float:
    """Give each group in turn its best weights; return the most that a move changed its own c."""
    largest = 0.0
    for g in range(len(edges) - 1):
        size = _best_size(G, c, limit, x, edges[g], edges[g + 1])
        for i in range(edges[g], edges[g + 1]):
            best = (c[i] + G[i, i] * x[i]) * size / (G[i, i] * size + limit)
            moves[i] = move = best - x[i]
            if move != 0:
                x[i], largest = best, max(largest, G[i, i] * abs(move))
                for j in range(len(c)):
                    c[j] -= move * G[i, j]
    return largest


@compiled
def _best_size(
    G: np.ndarray, c: np.ndarray, limit: float, x: np.ndarray, first: int, end: int
) -> float:
    """‖x_g‖ at the best weights for the atoms from `first` to `end`, with the other groups fixed.

    Those weights are size·v, with v_i = (c_i + G_ii·x_i)/(G_ii·size + λ/2). So ‖v‖ must be 1,
    unless the size is 0. Newton's method climbs to that from 0, as 1/‖v‖ is concave in the size.
    """
    size = 0.0
    while True:
        squared = slope = 0.0
        for i in range(first, end):
            shrink = 1 / (G[i, i] * size + limit)
            v = (c[i] + G[i, i] * x[i]) * shrink
            squared, slope = squared + v * v, slope + v * v * G[i, i] * shrink
        if not squared > 1 + 1e-12:
            return size
        size += squared * (np.sqrt(squared) - 1) / slope


def _newton_move(
    G: np.ndarray, b: np.ndarray, owners: np.ndarray, limit: float, x: np.ndarray
) -> np.ndarray:
    """A move that lowers the objective, given only the groups in use."""
    members = owners[:, None] == np.unique(owners)
    sizes, c = np.sqrt(x**2 @ members), b - G @ x
    U, bend = members * x[:, None] / sizes, members @ (limit / sizes)  # U: each group's direction
    H = G - U * bend[:, None] @ U.T  # half of the Hessian, once its diagonal is added
    H.flat[:: len(H) + 1] += bend + 1e-10 * G.diagonal()  # a tiny ridge keeps it invertible
    solved = np.linalg.solve(H, np.column_stack([c - limit * U.sum(axis=1), U]))
    free, pushed, m = solved[:, 0], solved[:, 1:], len(sizes)
    # No group may pass through zero, where its norm has a kink: Uᵀ(x + move) ≥ 0. The multipliers
    # of these constraints solve a non-negative least-squares problem.
    multipliers = np.zeros(m)
    code_query(U.T @ pushed, -(x + free) @ U, np.zeros(m), True, multipliers, np.empty((m, m)))
    move = free + pushed @ multipliers
    while move @ (G @ move / 2 - c) > limit * np.sum(
        (1 + 1e-13) * sizes - np.sqrt((x + move) ** 2 @ members)
    ):
        move /= 2  # the objective would rise by more than rounding
    return move
