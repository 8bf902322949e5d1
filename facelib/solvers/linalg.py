"""Small pieces of linear algebra that several models share."""

import numpy as np


def unit_columns(M: np.ndarray) -> np.ndarray:
    """Scale the columns of M (..., d, n) to unit length; a zero column stays zero."""
    lengths = np.sqrt(np.einsum("...ij,...ij->...j", M, M))[..., None, :]
    return M / np.where(lengths > 0, lengths, 1)
