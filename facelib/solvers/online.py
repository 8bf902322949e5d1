"""Online dictionary learning: code a batch of signals, move each atom once, and repeat.

The atom update needs only the sums YXᵀ and XXᵀ, so earlier batches are remembered through those.
A few times, atoms that do little are moved as in `ksvd`, since the update alone can get stuck.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_counts
from .atoms import update_atoms
from .compiled import compiled
from .inputs import checked_signals
from .ksvd import first_atoms, split_atoms
from .linalg import span, unit_columns
from .omp import omp

USES = 16  # a batch is large enough to use a typical atom this often
BATCH = (512, 4096)  # but has at least and at most this many signals
FORGETTING = 10  # batch t counts in proportion to t to this power, as early codes are poor


def learn_dictionary(
    Y: ArrayLike, n_atoms: int, n_nonzero: int, max_iter: int = 500, seed: int = 0
) -> np.ndarray:
    """Learn a dictionary from random batches of signals (Mairal et al., 2010).

    Y (d, N) has one signal per column. Returns D (d, n_atoms), with columns of unit length, for
    which the codes ``X = omp(D, Y, n_nonzero)`` leave a small ‖Y − DX‖². `max_iter` counts batches
    of 512 to 4,096 signals, so unlike in `ksvd`, the time hardly grows with N. `seed` chooses the
    first atoms and the batches.
    """
    check_counts(n_atoms=n_atoms, n_nonzero=n_nonzero, max_iter=max_iter)
    signals, rng = checked_signals(Y), np.random.default_rng(seed)
    rows = np.divide(signals.T, np.abs(signals).max() or 1, order="C")  # so no square overflows
    rows = rows[np.vecdot(rows, rows) > 0]
    if 0 < len(rows) < len(signals):  # the atoms stay in the signals' span, which is smaller
        Q, coordinates = span(rows.T)
        return unit_columns(Q @ learn_dictionary(coordinates, n_atoms, n_nonzero, max_iter, seed))
    D = first_atoms(rows.T, n_atoms, rng)
    size = min(np.clip(USES * int(n_atoms) // int(n_nonzero), *BATCH), len(rows))
    XXt, XYt = np.zeros((n_atoms, n_atoms)), np.zeros(D.T.shape)
    for t in range(1, max_iter + 1):
        batch = rows[rng.choice(len(rows), size, replace=False)]
        codes = omp(D, batch.T, n_nonzero).T
        XXt *= (1 - 1 / t) ** FORGETTING
        XYt *= (1 - 1 / t) ** FORGETTING
        _add_products(codes, batch, XXt, XYt)
        D = update_atoms(D, XYt.T, XXt)
        if len(dead := np.flatnonzero(XXt.diagonal() == 0)[:size]):  # restart at the worst fits
            errors = np.linalg.norm(batch - codes @ D.T, axis=1)
            D[:, dead] = unit_columns(batch[np.argsort(-errors)[: len(dead)]].T)
        if t in (max_iter // 8, max_iter // 4, max_iter // 2):  # early, so that atoms can settle
            split_atoms(batch - codes @ D.T, D, codes.T)
            XXt[:] = XYt[:] = 0  # they describe the old atoms
    return D


@compiled
def _add_products(codes: np.ndarray, signals: np.ndarray, XXt: np.ndarray, XYt: np.ndarray) -> None:
    """Add xxᵀ and xyᵀ for each row x of `codes` and y of `signals`, skipping the zeros of x."""
    for q in range(len(codes)):
        x, y = codes[q], signals[q]
        used = np.nonzero(x)[0]
        for i in used:
            for j in used:
                XXt[i, j] += x[i] * x[j]
            for p in range(len(y)):
                XYt[i, p] += x[i] * y[p]
