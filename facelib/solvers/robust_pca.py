"""Robust PCA: split a matrix into a low-rank part and sparse damage."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from .threads import map_on_cores

GAP = 9e-4  # the objective is certified to be this close to the optimum, as a share of itself
MAX_ROUNDS = 1000
RELAXATION = 1.7


def robust_pca(M: ArrayLike, weight: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Γ and E with Γ + E = M that minimise ‖Γ‖_* + weight·‖E‖₁.

    M is (d, n), or a stack (k, d, n) of matrices that are split independently; Γ and E have its
    shape. The default weight is 1/√max(d, n).
    """
    shape = np.shape(M)
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"M must be a matrix or a stack of them, but its shape is {shape}")
    matrices = np.asarray(M, dtype=float).reshape(-1, *shape[-2:])
    if not np.isfinite(matrices).all():
        raise ValueError("M holds NaN or infinity; repair or drop those columns")
    r = max(shape[-2:]) ** -0.5 if weight is None else weight
    if not 0 < r < np.inf:
        raise ValueError(f"weight must be a finite number above 0, not {weight!r}")

    low_rank = np.zeros_like(matrices)
    source, target = (matrices.mT, low_rank.mT) if shape[-2] > shape[-1] else (matrices, low_rank)
    scales = np.abs(matrices).mean(axis=(1, 2), keepdims=True)

    def split(piece: np.ndarray) -> None:
        target[piece] = scales[piece] * _low_rank(source[piece] / scales[piece], r)

    todo = np.flatnonzero(scales)
    size = 1 + 60_000 // matrices[0].size  # as many as stay in the cache
    map_on_cores(split, [todo[at : at + size] for at in range(0, len(todo), size)])
    return low_rank.reshape(shape), (matrices - low_rank).reshape(shape)


def _low_rank(M: np.ndarray, r: float) -> np.ndarray:
    """Γ for a stack of wide matrices with entries of mean size 1, by over-relaxed inexact ALM."""
    M = np.ascontiguousarray(M)
    found, rows = np.empty_like(M), np.arange(len(M))
    mu, bound, gap = (np.full((len(M), 1, 1), start) for start in (1.2 * r, 0.0, np.inf))
    W, U = np.zeros((2, *M.shape))  # U is the scaled multiplier, and W is E + U
    for round_ in range(MAX_ROUNDS):
        limit = r / mu
        for _ in range(4):
            T = M - W
            T += U
            T += U
            shrinking, nuclear = _shrink_singular_values(T, 1 / mu)
            low_rank = shrinking @ T
            T -= U
            T -= low_rank
            T *= RELAXATION
            W += T
            W.clip(-limit, limit, out=U)

        # Any multiplier with entries up to r and singular values up to 1 bounds the optimum below.
        largest = np.sqrt(np.linalg.eigvalsh(U @ U.mT)[:, -1, None, None])
        bound = np.maximum(bound, _total(U * M) / np.maximum(largest, 1 / mu))
        objective = nuclear + r * _total(np.abs(M - low_rank))
        before, gap = gap, objective - bound
        # Huge errors must not excuse a rough Γ; and while digits come cheaply, take them.
        size = np.clip(3 * nuclear, 1e-4 * objective, objective)
        going = ((gap > GAP * size) | (gap < before / 8) & (gap > 1e-7 * size)).ravel()
        found[rows] = low_rank
        if not going.any():
            return found

        # A larger μ enforces Γ + E = M, but freezes the split. So it grows briefly, then only while
        # the misfit leads the gap, and at last stays put, which is sure to converge.
        growth = np.full_like(mu, 1.75 if round_ < 3 else 1)
        if 3 <= round_ < 50:
            misfit = r * _total(np.abs(T)) / RELAXATION
            growth[misfit > gap], growth[misfit < gap / 10] = 2, 0.5
        mu = mu * growth
        W -= U
        U /= growth
        W += U
        if not going.all():
            rows, M, W, U, mu, bound, gap = (x[going] for x in (rows, M, W, U, mu, bound, gap))
    warnings.warn("robust PCA stopped short of the optimum", ConvergenceWarning, stacklevel=2)
    return found


def _shrink_singular_values(T: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """S such that S T is T with its singular values lowered, and the nuclear norm of S T."""
    energies, V = np.linalg.eigh(T @ T.mT)
    sizes = np.maximum(np.sqrt(np.abs(energies[:, None, :])), by)
    return V * (1 - by / sizes) @ V.mT, _total(sizes - by)


def _total(M: np.ndarray) -> np.ndarray:
    return M.sum(axis=(1, 2), keepdims=True)
