"""Robust coding: each query learns which of its pixels to ignore."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..parameters import check_shares
from ..solvers.lasso import Coder
from ..solvers.linalg import ridge_inverse
from ..solvers.people import blocks
from ..solvers.reweighted import TINY, logistic_weights, reweighted_codes
from .base import Generic, ResidualClassifier
from .baselines import SRC
from .validation import Count, Positive, as_columns, check_rows

SHARPNESS = 8  # of the fall from weight 1 to weight 0 (Yang et al., 2011)
STEPS = 12  # of conjugate gradients in each round
LARGE = 10_000  # entries of D, from which single precision is worth its rounding errors
# The mean face misses a typical training pixel by about a quarter of the mean grey level under
# even light (ORL), and by three quarters under harsh light (Extended Yale B).
HARSH_LIGHT = 0.5


@dataclass(eq=False, repr=False)
class ReweightedCoding(ResidualClassifier):
    """Iteratively reweighted coding (after Yang et al., 2011), for disguises that are new.

    It alternates between the code that minimises Σ w (y − Dx)² + λ‖x‖², and weights w that are
    near 0 on the pixels that fit worst. Each person's weighted error is divided by ‖x_k‖².

    The first weights compare the query's grey levels with the mean training face, so give it
    pixels that are not scaled to unit length. If the training faces are harshly lit, their mean is
    a poor guide. Each query is then also coded once with equal weights, and the code that gives
    the clearer winner is kept.

    Parameters
    ----------
    model : residual classifier, optional
        A model such as ``SCDL()``, whose atoms become D. By default D is the training faces.
    penalty : float
        λ. It must be small: a larger one costs accuracy on dark scarves.
    keep : float
        The share of each query's pixels whose weight is above 1/2.
    rounds : int
        The number of weightings.

    Attributes
    ----------
    model_ : residual classifier
        The fitted model that supplied the atoms.
    mean_face_ : array (d,)
        The mean of the training faces, in their own grey levels.
    harsh_light_ : bool
        Whether queries are also coded with equal weights.
    """

    model: ResidualClassifier | None = None
    penalty: Positive = 0.001
    keep: Positive = 0.6
    rounds: Count = 8

    @property
    def takes_generic(self) -> bool:  # type: ignore[override]
        """Whether `model` can learn variation from other people's faces."""
        return getattr(self.model, "takes_generic", False)

    def weights(self, X: ArrayLike) -> np.ndarray:
        """(q, d) the weight of each pixel in each row of X (q, d), from 0 (ignored) to 1."""
        found = np.vstack([self._last_weights(Y, codes).T for Y, codes, _ in self._read(X)])
        weights = np.zeros((len(found), self.n_features_in_))
        weights[:, self._pixels] = found
        return weights

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_shares(keep=self.keep)
        if not isinstance(self.model, ResidualClassifier | None):
            raise ValueError(f"model must be None or a model such as SCDL(), not {self.model!r}")

    def _training_columns(
        self, X: ArrayLike, y: ArrayLike, generic: Generic = None
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = check_rows(self, X, fitting=True)  # the grey levels, which unit length would lose
        self.mean_face_ = rows.mean(axis=0, dtype=float)
        miss = np.median(np.abs(rows - self.mean_face_))
        self.harsh_light_ = bool(miss > HARSH_LIGHT * self.mean_face_.mean())
        return super()._training_columns(X, y, generic)

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        model = (SRC() if self.model is None else clone(self.model)).learn_within(self, A, people)
        if hasattr(model, "components_"):
            raise ValueError(
                f"the atoms of {type(model).__name__} lie in a projected space, which has no "
                "pixels to weigh; choose a model without a projection, such as SCDL()"
            )
        self.model_ = model
        owners = (model.atom_labels_[:, None] == self.classes_).argmax(axis=1)
        self._set_atoms(model.dictionary_.T, owners, model.shared_atoms_.T)
        # A masked background always fits exactly, and must not use up the share that is kept.
        self._pixels = self._atoms.any(axis=0)
        precision = np.float32 if self._atoms.size > LARGE else np.float64
        self._D = np.ascontiguousarray(self._atoms[:, self._pixels].T, dtype=precision)
        gram = self.keep * self._atoms @ self._atoms.T
        self._inverse = ridge_inverse(gram, self.penalty).astype(precision)

    def _coder(self, n_queries: int) -> Coder:
        return self._reweighted

    def _read_block(self, rows: np.ndarray, coder: Coder) -> tuple[np.ndarray, ...]:
        """The coder gets the first weights, which need the rows' grey levels, in place of DᵀY."""
        Y = as_columns(rows)
        W = self._pixel_weights(self._from_mean_face(rows)[self._pixels] ** 2)
        errors = self._weighted_errors(Y, codes := coder(Y, W))
        if self.harsh_light_ and not self._hook("code_queries"):
            plain = self._reweighted(Y, np.full_like(W, self.keep), rounds=1)
            plain_errors = self._weighted_errors(Y, plain)
            clearer = _doubt(plain_errors) < _doubt(errors)
            return Y, np.where(clearer, plain, codes), np.where(clearer, plain_errors, errors)
        return Y, codes, errors

    def _from_mean_face(self, rows: np.ndarray) -> np.ndarray:
        """(d, q) the queries less the mean face, even if just one of them runs from 0 to 255."""
        ratios = (np.linalg.norm(rows, axis=1) + TINY) / (np.linalg.norm(self.mean_face_) + TINY)
        scales = 255 ** np.round(np.emath.logn(255, ratios))
        return (rows / scales[:, None] - self.mean_face_).T

    def _pixel_weights(self, squared: np.ndarray) -> np.ndarray:
        return logistic_weights(squared, float(self.keep), SHARPNESS)

    def _reweighted(self, Y: np.ndarray, W: np.ndarray, rounds: int = 0) -> np.ndarray:
        """The codes of the queries Y, from the first weights W."""
        Y = np.ascontiguousarray(Y[self._pixels], dtype=self._D.dtype)
        problem = self._D, Y, float(self.penalty), self._pixel_weights, self._inverse.dot
        found = reweighted_codes(*problem, rounds=rounds or self.rounds, steps=STEPS, weights=W)
        return found[0].astype(float)

    def _last_weights(self, Y: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return self._pixel_weights((Y[self._pixels] - self._D @ codes.astype(self._D.dtype)) ** 2)

    def _weighted_errors(self, Y: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(K, q) Σ w (y − F_k x_k − Ss)² / ‖x_k‖²."""
        D, n = self._D, len(self._owners)
        W, Y, X = (
            M.astype(D.dtype, order="C")
            for M in (self._last_weights(Y, codes), Y[self._pixels], codes)
        )
        R = Y - D[:, n:] @ X[n:]
        gaps = (R - D[:, own] @ X[own] for own in blocks(self._owners))
        errors = np.array([np.einsum("dq,dq,dq->q", W, gap, gap) for gap in gaps], dtype=float)
        # A person whose atoms are unused gets a very large error, never 0 / 0.
        return (errors + TINY**0.5) / (self._per_person(codes[:n] ** 2) + TINY)


def _doubt(errors: np.ndarray) -> np.ndarray:
    """(q,) the least of each query's errors (K, q), as a share of the next."""
    least, second = np.sort(errors, axis=0)[:2]
    return least / second
