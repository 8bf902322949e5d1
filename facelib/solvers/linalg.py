"""Small pieces of linear algebra that several models share."""

import numpy as np


def unit_columns(M: np.ndarray) -> np.ndarray:
    """Scale the columns of M (..., d, n) to unit length; a zero column stays zero."""
    lengths = np.sqrt(np.einsum("...ij,...ij->...j", M, M))[..., None, :]
    return M / np.where(lengths > 0, lengths, 1)


def squared(M: np.ndarray) -> float:
    """‖M‖², the sum of the squared entries."""
    flat = M.ravel(order="K")
    return float(flat @ flat)


def centred(M: np.ndarray) -> np.ndarray:
    """M (..., d, n) less its mean column."""
    return M - M.mean(axis=-1, keepdims=True)


def ridge_inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    """(gram + penalty·I)⁻¹, in the precision of `gram`, which is overwritten to save memory."""
    gram.flat[:: len(gram) + 1] += penalty
    return np.linalg.inv(gram)


def span(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Factor A (d, N) as Q (d, rank) times coordinates (rank, N).

    Q holds the left singular vectors, strongest first. They come from the smaller Gram matrix,
    which is several times as fast as an SVD.
    """
    tall = A.shape[0] > A.shape[1]
    energies, V = np.linalg.eigh(A.T @ A if tall else A @ A.T)
    kept = np.flatnonzero(energies > 1e-10 * energies.max(initial=1e-10))[::-1]
    V, sizes = V[:, kept], np.sqrt(energies[kept])
    return (A @ (V / sizes), (V * sizes).T) if tall else (V, V.T @ A)


def singular_vectors(M: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """W and Vᵀ of the SVD of a square M.

    The eigenvectors of MMᵀ give them in half the time, unless M is close to singular.
    """
    squares, W = np.linalg.eigh(M @ M.T)
    if squares[0] > 1e-5 * squares[-1]:
        return W, (W / np.sqrt(squares)).T @ M
    W, _, Vt = np.linalg.svd(M)
    return W, Vt


def least_eigenvectors(M: np.ndarray, count: int) -> np.ndarray:
    """As rows, the `count` eigenvectors of least eigenvalue of the symmetric matrix M."""
    return np.ascontiguousarray(np.linalg.eigh(M)[1][:, :count].T)
