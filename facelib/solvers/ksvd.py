"""K-SVD: code the signals by matching pursuit, then refit each atom together with its weights."""

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_counts
from .inputs import checked_signals
from .linalg import squared, unit_columns
from .omp import omp

WARM_UP = 3  # iterations over which codes grow to full size; sparser ones part the atoms sooner
POWER_STEPS = 3  # enough for the rough direction in which to split an atom
OPTIMISM = 3  # both estimates in `split_atoms` are too cautious, as they hold the other codes


def ksvd(
    Y: ArrayLike, n_atoms: int, n_nonzero: int, max_iter: int = 10, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Learn a dictionary in which each signal has a sparse code (Aharon et al., 2006).

    It lowers ‖Y − DX‖², starting from random signals as atoms. Between iterations, unused and
    duplicate atoms are moved to where the error is largest.

    Parameters
    ----------
    Y : array of shape (d, N)
        One signal per column.
    n_atoms : int
        The number of atoms, which may exceed d.
    n_nonzero : int
        The most atoms in one code.
    max_iter : int
        The number of iterations.
    seed : int
        Chooses the first atoms.

    Returns
    -------
    D : array of shape (d, n_atoms)
        The atoms, as columns of unit length.
    X : array of shape (n_atoms, N)
        The codes, ``omp(D, Y, n_nonzero)``.
    """
    check_counts(n_atoms=n_atoms, n_nonzero=n_nonzero, max_iter=max_iter)
    signals = checked_signals(Y)
    D = first_atoms(signals, n_atoms, np.random.default_rng(seed))
    for iteration in range(1, max_iter + 1):
        share = min(iteration / min(WARM_UP, max_iter), 1)
        X = omp(D, signals, int(np.ceil(share * n_nonzero)))
        residuals = ksvd_sweep(signals, D, X)
        if iteration < max_iter:
            split_atoms(residuals, D, X)
    return D, omp(D, signals, n_nonzero)


def first_atoms(Y: np.ndarray, n_atoms: int, rng: np.random.Generator) -> np.ndarray:
    """Unit atoms from random signals that are not zero, and from noise if those are too few."""
    first = Y[:, rng.permutation(np.flatnonzero(Y.any(axis=0)))[:n_atoms]]
    spare = rng.standard_normal((len(Y), n_atoms - first.shape[1]))
    return unit_columns(np.hstack([first, spare]))


def ksvd_sweep(Y: np.ndarray, D: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Refit each atom of D and its weights in X, in place. Return the residuals (N, d), as rows.

    One step of the power method stands in for each SVD (Rubinstein et al., 2008): with z the
    atom's weights and R what it must explain, d = Rzᵀ/‖Rzᵀ‖ and then z = dᵀR.
    """
    residuals = Y.T - X.T @ D.T
    for d, z in zip(D.T, X, strict=True):
        users = np.flatnonzero(z)
        R = residuals[users] + np.outer(z[users], d)
        direction = z[users] @ R
        if direction.any():
            d[:] = direction / np.linalg.norm(direction)
            z[users] = R @ d
            residuals[users] = R - np.outer(z[users], d)
    return residuals


def split_atoms(residuals: np.ndarray, D: np.ndarray, X: np.ndarray) -> None:
    """Remove atoms of D that do little, and split in two those that leave the most error.

    K-SVD gets stuck with two atoms on one direction of the data, and one between two others.
    """
    overlaps = (D.T @ D) ** 2
    np.fill_diagonal(overlaps, 0)
    energies = np.vecdot(X, X)
    losses = energies * (1 - overlaps.max(axis=1))  # if the nearest atom took over the weights
    directions = [_leading_direction(residuals[z != 0]) for z in X]
    gains = np.array([squared(direction) for direction in directions])
    for busy in np.argsort(-gains):
        if losses[busy] == np.inf:
            continue
        losses[busy] = np.inf  # an atom takes part in one move at most
        idle = losses.argmin()
        if losses[idle] >= OPTIMISM * gains[busy]:
            break
        atom, offset = np.sqrt(energies[busy]) * D[:, busy], directions[busy]
        D[:, [busy, idle]] = unit_columns(np.column_stack([atom + offset, atom - offset]))
        losses[[idle, overlaps[idle].argmax()]] = np.inf


def _leading_direction(rows: np.ndarray) -> np.ndarray:
    """Roughly σv, for the largest singular value σ of `rows` (m, d) and its singular vector v."""
    if not rows.any():
        return np.zeros(rows.shape[1])
    direction = rows[np.vecdot(rows, rows).argmax()]
    for _ in range(POWER_STEPS):
        weights = rows @ unit_columns(direction[:, None])
        direction = unit_columns(weights)[:, 0] @ rows
    return direction
