"""Iteratively reweighted ridge coding (Yang et al., 2011): each query learns what to ignore.

The d rows form g groups of consecutive rows, equal in size, and a group shares one weight. With
g = d every pixel has its own; with a few groups, each is a band across the face.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

TINY = 1e-30  # keeps 0 / 0 away when a query is fitted exactly


def logistic_weights(
    squared: np.ndarray, keep: float, sharpness: float, shift: float = 0.0
) -> np.ndarray:
    """(g, q) weights from squared errors (g, q): near 1 for small errors, near 0 for large ones.

    They fall around the error below which the share `keep` of a query's groups lie. There the
    weight is 1/2, or more with a positive `shift`.
    """
    level = np.quantile(squared, keep, axis=0) + TINY
    return expit(sharpness * (1 - squared / level) + shift)


def reweighted_codes(
    D: np.ndarray | None,
    Y: np.ndarray,
    penalty: float,
    weigh: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    *,
    rounds: int,
    steps: int,
    groups: int | None = None,
    codes: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Alternately lower Σ w (y − Dx)² + penalty·‖x‖² over x, and set w from the errors.

    D (d, n) are the atoms and Y (d, q) the queries; single precision is enough. `weigh` turns the
    mean squared errors (g, q) of the `groups` into weights. Each of the `rounds` of weighting is
    followed by `steps` of conjugate gradients, which `precondition` speeds up: it multiplies by a
    rough inverse of DᵀWD + penalty·I. `codes` and `weights` may give a start.

    With more atoms than rows, pass None for D. The same steps are then taken on the dual codes α
    (d, q), where x = Dᵀα. `precondition` must be M = (DDᵀ + penalty·I)⁻¹ exactly, since DDᵀM =
    I − penalty·M then stands in for every product with D. The start is the plain ridge code.

    Returns the codes (n, q), and the weights (g, q) of the errors that they leave.
    """
    grouped = groups or len(Y), -1, Y.shape[1]

    def weights_of(R: np.ndarray) -> np.ndarray:
        return weigh(np.einsum("grq,grq->gq", R, R) / R.shape[1])

    if D is None:
        X = precondition(Y)
        R = (penalty * X).reshape(grouped)
    else:
        X = np.zeros((D.shape[1], Y.shape[1]), Y.dtype) if codes is None else codes
        R = (Y - D @ X).reshape(grouped)
    W = weights_of(R) if weights is None else weights
    for _ in range(rounds):
        W = W.astype(Y.dtype)[:, None]
        direction, change, last_size = np.zeros_like(X), np.zeros_like(Y), np.inf
        for _ in range(steps):  # preconditioned conjugate gradients, for all queries at once
            weighted = (W * R).reshape(Y.shape)
            descent = (weighted if D is None else D.T @ weighted) - penalty * X
            guess = precondition(descent)
            face = descent - penalty * guess if D is None else D @ guess
            size = _dots(descent, face if D is None else guess)
            carried, last_size = size / last_size, size + TINY
            direction, change = guess + carried * direction, face + carried * change
            length, bands = (
                _dots(direction, change if D is None else direction),
                change.reshape(grouped),
            )
            step = size / (np.einsum("grq,grq,grq->q", W, bands, bands) + penalty * length + TINY)
            X, R = X + step * direction, R - step * bands
        W = weights_of(R)
    return X, W


def _dots(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """(q,) the dot product of each column of A with the same column of B."""
    return np.einsum("nq,nq->q", A, B)
