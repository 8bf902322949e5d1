"""Two ways to hold G = DᵀD, which is all that the lasso needs to know of a dictionary.

Here each row of X is the code of one query, so that a query's numbers lie together in memory.
`queries` says which queries the rows are, for a subclass whose G differs from query to query.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import spotrf, strtri
from scipy.sparse import csr_array

from .threads import one_core

Resolvent = Callable[[np.ndarray], np.ndarray]


class Gram(Protocol):
    width: int  # a product with G costs this many multiplications for each atom

    def trace(self) -> float:
        """The sum of the atoms' squared lengths."""

    def times(self, X: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """X G, for codes X (q, n)."""

    def blocks(self, atoms: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """The (q, s, s) parts of G that belong to each query's atoms, (q, s)."""

    def resolvent(self, rho: float) -> Resolvent:
        """The function X → X (I + G/ρ)⁻¹, in single precision."""


class StoredGram:
    """G itself: dear to form, and then the cheapest for each query."""

    def __init__(self, G: np.ndarray) -> None:
        self.G = np.ascontiguousarray(G)
        self.width = len(G)

    def trace(self) -> float:
        return self.G.trace()

    def times(self, X: np.ndarray, queries: np.ndarray) -> np.ndarray:
        n = len(self.G)
        if n > 500:
            used = np.flatnonzero(X != 0)
            if len(used) < 0.06 * X.size:  # about where a sparse product overtakes BLAS
                starts = np.searchsorted(used, n * np.arange(len(X) + 1))
                return csr_array((X.take(used), used % n, starts), X.shape) @ self.G
        return X @ self.G

    def blocks(self, atoms: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return self.G.take(len(self.G) * atoms[:, :, None] + atoms[:, None, :])

    def resolvent(self, rho: float) -> Resolvent:
        root = _inverse_root(self.G / rho)
        inverse = root @ root.T
        return lambda X: X @ inverse


class FactoredGram:
    """G left as DᵀD: best for a few queries, or for many atoms in few dimensions."""

    def __init__(self, D: np.ndarray) -> None:
        self.rows = D.T
        self.width = 2 * len(D)

    def trace(self) -> float:
        return np.einsum("ij,ij", self.rows, self.rows)

    def times(self, X: np.ndarray, queries: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(X.any(axis=0))
        return X[:, used] @ self.rows[used] @ self.rows.T

    def blocks(self, atoms: np.ndarray, queries: np.ndarray) -> np.ndarray:
        chosen = self.rows[atoms]
        return chosen @ chosen.mT

    def resolvent(self, rho: float) -> Resolvent:
        rows = (self.rows / np.sqrt(rho)).astype(np.float32)
        factor = rows @ _inverse_root(rows.T @ rows)  # Woodbury's identity
        return lambda X: X - X @ factor @ factor.T


def cheapest_gram(D: np.ndarray, n_queries: int) -> Gram:
    """Form DᵀD only where the queries repay its cost."""
    d, n = D.shape
    if n > 20 * (n_queries + 4) or n > 4 * d:
        return FactoredGram(D)
    return StoredGram(D.T @ D)


def _inverse_root(M: np.ndarray) -> np.ndarray:
    """R with R Rᵀ = (I + M)⁻¹, in single precision."""
    with one_core():
        return strtri(spotrf((M + np.eye(len(M))).astype(np.float32))[0])[0]
