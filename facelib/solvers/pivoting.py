"""The lasso's exact finish: correct the signs of a code until it is optimal.

Each row is a query, as in `gram`.
"""

import warnings
from contextlib import nullcontext

import numpy as np
from scipy.linalg.lapack import dposv
from sklearn.exceptions import ConvergenceWarning

from .gram import Gram
from .threads import one_core

BOLD_ROUNDS = 30
MAX_ROUNDS = 10_000
SMALL = 56  # atoms in a system that is best solved in a batch


def pivot(
    gram: Gram,
    C: np.ndarray,
    threshold: float,
    X: np.ndarray,
    queries: np.ndarray,
    barred: np.ndarray | None,
) -> np.ndarray:
    """From the guess X (q, n), the codes that minimise xᵀGx − 2cᵀx + 2·threshold·‖x‖₁.

    A round solves for the atoms in use, drops those that come out with the wrong sign, and lets in
    those that the residual pulls hardest. That bold step can cycle, and it overshoots when atoms
    depend on each other. Such a query turns careful: it moves only as far as the first change of
    sign, so that its objective falls in every round.
    """
    codes, rows = np.empty_like(C), np.arange(len(C))
    signs, careful = np.sign(X), np.zeros(len(C), dtype=bool)
    limit = threshold + 1e-10 * np.abs(C).max(axis=1, keepdims=True)
    for round_ in range(MAX_ROUNDS):
        support, size = signs != 0, np.vecdot(X, signs)
        target = _solve_on_supports(gram, C - threshold * signs, support, queries)
        signed = target * signs
        wrong = signed < 0
        unsettled = wrong.any(axis=1)
        careful |= (signed.min(axis=1) < -2 * size) & (size > 0) | (round_ >= BOLD_ROUNDS)
        held = np.flatnonzero(careful & unsettled)
        if len(held):
            target[held], wrong[held] = _first_crossing(X[held], target[held], wrong[held])
        X = target

        pull = C - gram.times(X, queries)
        strength = np.abs(pull)
        strength *= ~support
        if barred is not None:
            strength[np.arange(len(X)), barred[queries]] = 0
        signs[wrong] = X[wrong] = strength[held] = 0
        entering = strength > limit
        most = min(C.shape[1], max(6, int(np.count_nonzero(support)) // (2 * len(X))))
        if np.count_nonzero(entering) > most:
            entering &= strength >= np.partition(strength, -most, axis=1)[:, [-most]]
        signs[entering] = np.sign(pull[entering])

        unsettled |= entering.any(axis=1)
        if not unsettled.all():
            codes[rows[~unsettled]] = X[~unsettled]
            if not unsettled.any():
                return codes
            rows, queries, C, X, signs, limit, careful = (
                each[unsettled] for each in (rows, queries, C, X, signs, limit, careful)
            )
    message = f"the lasso stopped short of the optimum for {len(rows)} queries"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    codes[rows] = X
    return codes


def _first_crossing(
    X: np.ndarray, target: np.ndarray, wrong: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move X toward the target until a weight reaches zero: the new X, and which weight did."""
    reach = np.divide(X, X - target, out=np.ones_like(X), where=wrong)
    step = reach.min(axis=1, keepdims=True)
    return X + step * (target - X), wrong & (reach <= step * (1 + 1e-9))


def _solve_on_supports(
    gram: Gram, B: np.ndarray, support: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    """Solve G x = b for each row b of B (q, n), with x zero outside that row's support."""
    X, sizes = np.zeros(B.shape), support.sum(axis=1)
    order, large = np.argsort(-sizes)[: np.count_nonzero(sizes)], np.count_nonzero(sizes > SMALL)
    with one_core() if large else nullcontext():
        for row in order[:large]:  # Cholesky, which NumPy cannot solve with in batches
            atoms = support[row].nonzero()[0]
            block = _regular(gram.blocks(atoms[None], queries[row, None]))[0]
            X[row, atoms] = dposv(block.T, B[row, atoms], lower=True, overwrite_a=True)[1]
    order = order[large:]
    while len(order):
        # Small systems of like size are padded to one width, and solved together.
        width = int(sizes[order[0]])
        alike = max(8000 // width**2, int(np.count_nonzero(sizes[order] > 0.75 * width)))
        rows, order = order[:alike], order[alike:]
        real = np.arange(width) < sizes[rows, None]
        atoms = np.zeros(real.shape, dtype=int)
        atoms[real] = np.flatnonzero(support[rows]) % B.shape[1]
        blocks = gram.blocks(atoms, queries[rows])
        blocks *= real[:, None, :]
        solution = np.linalg.solve(_regular(blocks), B[rows[:, None], atoms, None])
        X[rows.repeat(sizes[rows]), atoms[real]] = solution[real, 0]
    return X


def _regular(blocks: np.ndarray) -> np.ndarray:
    """Raise the diagonals in place, so that duplicate atoms and padding leave them solvable."""
    diagonal = np.einsum("qii->qi", blocks)
    diagonal += 1e-12 * diagonal + (diagonal == 0)
    return blocks
