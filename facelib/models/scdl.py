"""SCDL: the three dictionaries side by side."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .base import ResidualClassifier
from .hybrid_fisher import HybridFisherDictionary
from .low_rank import LowRankDictionary
from .perturbation import PerturbationDictionary
from .variation import Generic


class SCDL(ResidualClassifier):
    """Sparse comprehensive dictionary learning (Di et al.): F = D and S = [D_c, D_b, D_p].

    Mirror images need the faces' shape, so `FaceRecognizer` adds them.

    Parameters
    ----------
    hybrid, perturbation, low_rank : True, False, or a configured estimator of that kind.
        Without the hybrid, F is the training faces; with no part at all, this is SRC.
    penalty : the lasso weight that codes a query
    max_iter, tol : for the parts that are True

    Attributes
    ----------
    hybrid_, perturbation_, low_rank_ : the fitted parts, or None
    objective_ : the sum of the parts' objectives, which share no variable
    """

    def __init__(
        self,
        hybrid: bool | HybridFisherDictionary = True,
        perturbation: bool | PerturbationDictionary = True,
        low_rank: bool | LowRankDictionary = True,
        penalty: float = 0.008,
        max_iter: int = 3,
        tol: float = 1e-4,
    ) -> None:
        self.hybrid = hybrid
        self.perturbation = perturbation
        self.low_rank = low_rank
        self.penalty = penalty
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike, generic: Generic = None) -> Self:
        """Learn from faces X (n, d) and labels y (n,); `generic` as in `PerturbationDictionary`."""
        A, people = self._training_columns(X, y)
        self.hybrid_ = self._part("hybrid", HybridFisherDictionary)
        self.perturbation_ = self._part("perturbation", PerturbationDictionary)
        self.low_rank_ = self._part("low_rank", LowRankDictionary)
        parts = [self.hybrid_.fit(A.T, people)] if self.hybrid_ else []
        parts += [p.fit(A.T, people, generic) for p in (self.perturbation_, self.low_rank_) if p]

        F = self.hybrid_.dictionary_.T if self.hybrid_ else A
        S = np.vstack([part.shared_atoms_ for part in parts]).T if parts else None
        self._set_atoms(F, people, S)
        self.n_iter_ = max((part.n_iter_ for part in parts), default=1)
        self.objective_ = np.zeros(self.n_iter_)
        for part in parts:
            self.objective_ += np.pad(part.objective_, (0, self.n_iter_ - part.n_iter_), "edge")
        return self

    def _part(self, name: str, kind: type) -> Any:
        choice = getattr(self, name)
        if isinstance(choice, kind):
            return clone(choice)
        if not isinstance(choice, bool | np.bool_):
            raise ValueError(f"{name} must be True, False or a {kind.__name__}, not {choice!r}")
        return kind(max_iter=self.max_iter, tol=self.tol) if choice else None
