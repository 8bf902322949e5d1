"""The default model: each person's mean face, and everybody's deviations from theirs."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..solvers.people import blocks, deviations, person_means
from ..solvers.threads import map_on_cores
from .base import BLOCK, ResidualClassifier, RidgeResidualClassifier
from .validation import as_columns, check_rows
from .variation import Generic, with_generic

LEAST_NOISE = 0.05  # among few people, a part may have no negative weight by chance


class SharedVariation(RidgeResidualClassifier):
    """F is each person's mean, S is every face less its person's mean, and neither is rescaled.

    With one atom a person, a great weight x_k usually means a small error, so x_k is the vote.
    A negative weight counts as 0, and a person's error is 1 less their vote.

    Parameters
    ----------
    penalty : the ridge weight that codes a query
    halves : whether each half of the vector is also coded alone. The three votes are then merged,
        each trusted as far as it is free of noise, so that a covered half cannot outvote the other.

    Attributes
    ----------
    stranger_votes_ : (N, K) the votes for each training face, person by person, had its own
        person been left out of the training set
    """

    def __init__(self, penalty: float = 0.05, halves: bool = True) -> None:
        self.penalty = penalty
        self.halves = halves

    def fit(self, X: ArrayLike, y: ArrayLike, generic: Generic = None) -> Self:
        """Learn from faces X (n, d) and labels y (n,); `generic` as in `PerturbationDictionary`."""
        if not isinstance(self.halves, bool | np.bool_):
            raise ValueError(f"halves must be True or False, not {self.halves!r}")
        A, people = self._training_columns(X, y)
        G, sources = with_generic(self, A, people, generic)
        # The three inverses share their products, so they are found here, not by the base class.
        F, S = person_means(A, people), deviations(G, sources)
        ResidualClassifier._set_atoms(self, F, np.unique(people), S)
        D, middle = self._atoms, len(A) // 2
        parts = [slice(None), slice(middle), slice(middle, None)][: 3 if self.halves else 1]
        if len(D) <= len(A):
            upper, lower = (half @ half.T for half in np.hsplit(D, [middle]))
            grams = [upper + lower, upper, lower]
        else:
            gram = D.T @ D
            grams = [gram[part, part] for part in parts]
        inverses, readers, left_out = zip(
            *map_on_cores(
                lambda i: self._solve(D[:, parts[i]], grams[i], people), range(len(parts))
            ),
            strict=True,
        )
        self._inverse, self._readers = inverses[0], list(zip(parts, readers, strict=True))
        self.stranger_votes_ = _vote(left_out).T
        return self

    def errors(self, X: ArrayLike) -> np.ndarray:
        """(q, K) 1 less each person's vote for each row of X (q, d), in the order of `classes_`."""
        rows = check_rows(self, X)
        pieces = np.split(rows, range(BLOCK, len(rows), BLOCK))
        return np.vstack([self._errors(as_columns(piece)).T for piece in pieces])

    def _errors(self, Y: np.ndarray) -> np.ndarray:
        return 1 - _vote([reader @ Y[part] for part, reader in self._readers])

    def _read(self, X: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        return ((Y, codes, self._errors(Y)) for Y, codes, _ in super()._read(X))

    def _solve(self, D: np.ndarray, gram: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, ...]:
        """For atoms D (n, d) as rows, and DDᵀ or DᵀD: the ridge inverse; the reader (K, d) that
        turns a query into x; and x (K, N) for each training face without its own person's atoms.

        With M = (DDᵀ + λI)⁻¹, the codes of some atoms B over the rest are −M[:, B] M[B, B]⁻¹, so
        nothing is refitted. A face is the sum of two atoms: its person's mean and its deviation.
        """
        K, left_out = len(self.classes_), []
        inverse = np.linalg.inv(gram + self.penalty * np.eye(len(gram)))
        few_atoms = len(gram) == len(D)
        readers = inverse[:K] @ D if few_atoms else D @ inverse
        for k, own in enumerate(blocks(people)):
            B = np.r_[k, K + own.start : K + own.stop]
            if few_atoms:
                across, within = inverse[:K, B], inverse[np.ix_(B, B)]
            else:  # λM = I − D(DᵀD + λI)⁻¹Dᵀ, and λ cancels
                across, within = -readers[:K] @ D[B].T, np.eye(len(B)) - readers[B] @ D[B].T
            codes = -np.linalg.solve(within, across.T).T
            codes[k] = 0
            left_out.append(codes[:, :1] + codes[:, 1:])
        return inverse, readers[:K].copy(), np.hstack(left_out)


def _vote(weights: ArrayLike) -> np.ndarray:
    """(K, q) the root mean square of the positive weights (parts, K, q), noisy parts counting less.

    No face is less than nothing of someone, so a part's negative weights measure its noise.
    """
    trust = 1 / ((np.minimum(weights, 0) ** 2).sum(axis=1, keepdims=True) + LEAST_NOISE**2)
    return np.sqrt((trust * np.maximum(weights, 0) ** 2).sum(axis=0) / trust.sum(axis=0))
