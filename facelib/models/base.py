"""The one classifier: code a query over all atoms, and see whose atoms leave the least error."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import block_diag, coo_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches

from ..faces import Faces
from ..parameters import check_counts, check_weights
from ..solvers.alternate import State, alternate
from ..solvers.lasso import Coder, lasso_coder, solve_lasso
from ..solvers.linalg import ridge_inverse
from ..solvers.people import blocks
from .validation import (
    Count,
    Positive,
    Weight,
    as_columns,
    assigned_last,
    check_declared,
    check_rows,
    check_several_people,
    check_training_size,
    checked_codes,
    labelled_columns,
)

BLOCK = 1024  # queries at a time, so that their number is unlimited
KEPT_GRAM = 2000  # atoms; up to here a model keeps DᵀD, which then takes at most 32 MB

Hook = Callable[[np.ndarray, np.ndarray], np.ndarray] | None  # from atoms and faces to codes
Generic = Faces | tuple[ArrayLike, ArrayLike] | None


@dataclass(frozen=True)
class Explanation:
    """One query, split up: identity + variation + remainder is the query at unit length."""

    label: Any  #: the person chosen
    errors: np.ndarray  #: (K,) each person's error, in the order of `classes_`
    code: np.ndarray  #: (n,) the weights of the atoms in `dictionary_`
    shared_code: np.ndarray  #: (m,) the weights of the atoms in `shared_atoms_`
    identity: np.ndarray  #: (d,) what the chosen person's atoms explain
    variation: np.ndarray  #: (d,) what the shared atoms explain
    remainder: np.ndarray  #: (d,) the rest, with what other people's atoms explain


class KeptGram:
    """Holds DᵀD from a model's first query on, so that fitting does not pay for it."""

    matrix: np.ndarray | None = None

    def __reduce__(self) -> tuple:
        return KeptGram, ()  # nor does a pickle


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives every person a score, and names the one with the highest."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(q,) the person in each row of X (q, d)."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(q, K) each person's score; with two people, (q,) how far the second one leads."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @property
    def predicts_top_score(self) -> bool:
        """True, unless a subclass has its own `predict`. `evaluate` then needs only one pass."""
        return type(self).predict is ScoringClassifier.predict

    def _scores(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError


class ResidualClassifier(ScoringClassifier):
    """Code a query y over identity atoms F and shared atoms S; choose by ‖y − F_k x_k − S s‖².

    A model writes `_learn`, which hands its atoms to `_set_atoms`, and perhaps `_check_parameters`.
    Prediction is in `_read`: `_from_faces` projects the queries, `_coder` codes them, and `_weigh`
    may adjust the errors. A person's score is their error, negated.

    To code queries in another way, give a subclass of any model the method
    ``code_queries(self, D, Y)``. From the atoms D = [F, S] and the queries Y, both as columns in
    the atoms' space, it returns the codes, with a row for each atom. In DDR-DL and the three
    dictionaries, ``code_training(self, D, A)`` likewise replaces the step that codes the faces.

    Attributes
    ----------
    classes_ : array (K,)
        The people.
    atom_labels_ : array (n,)
        The person to whom each row of `dictionary_` belongs.
    objective_ : array (n_iter_,)
        In a model that iterates, the objective after each iteration.
    takes_generic : bool
        Whether `fit` can learn variation from other people's faces.
    """

    penalty: Positive
    max_iter: Count
    tol: Weight
    n_features_in_: int
    takes_generic = False

    def fit(self, X: ArrayLike, y: ArrayLike, generic: Generic = None) -> Self:
        """Learn from faces X (n, d), one per row, and their labels y (n,).

        `generic` adds other people, as `Faces` or as (vectors, labels). The model learns how their
        faces vary, and never predicts them. A fit that fails leaves the model as it was.
        """
        self._check_parameters()
        with assigned_last(self) as draft:
            draft._learn(*draft._training_columns(X, y, generic))
        return self

    def errors(self, X: ArrayLike) -> np.ndarray:
        """(q, K) each person's error on each row of X (q, d), in the order of `classes_`."""
        return np.vstack([errors.T for _, _, errors in self._read(X)])

    def explain(self, query: ArrayLike) -> Explanation:
        """Split one query, (d,) or (1, d), into identity, variation and remainder."""
        rows = np.asarray(query)[None] if np.ndim(query) == 1 else query
        if np.shape(rows)[:1] != (1,):
            raise ValueError(
                f"explain takes one query as a vector, not an array of shape {np.shape(query)}; "
                "pass faces.vectors[i]"
            )
        y, codes, errors = (each[:, 0] for each in next(self._read(rows)))
        code, shared_code = np.split(codes, [len(self._owners)])
        best = errors.argmin()
        identity = self._to_faces((code * (self._owners == best)) @ self.dictionary_)
        variation = self._to_faces(shared_code @ self.shared_atoms_)
        remainder = y - identity - variation
        return Explanation(
            self.classes_[best], errors, code, shared_code, identity, variation, remainder
        )

    @property
    def dictionary_(self) -> np.ndarray:
        """(n, d) the identity atoms F as rows, person by person."""
        return self._atoms[: len(self._owners)]

    @property
    def shared_atoms_(self) -> np.ndarray:
        """(m, d) the shared atoms S as rows; m may be 0."""
        return self._atoms[len(self._owners) :]

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return -self.errors(X)

    def _check_parameters(self) -> None:
        check_declared(self)

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        """Learn from unit columns A (d, N), sorted by their person's number in `people` (N,).

        The K people of `classes_` come first. Generic people are numbered from K up.
        """
        raise NotImplementedError

    def _training_columns(
        self, X: ArrayLike, y: ArrayLike, generic: Generic = None
    ) -> tuple[np.ndarray, np.ndarray]:
        A, people, self.classes_ = labelled_columns(check_rows(self, X, fitting=True), y)
        check_several_people(self.classes_)
        if generic is None:
            return A, people
        if not self.takes_generic:
            raise ValueError(f"{type(self).__name__} takes no generic faces; leave them out")
        pair = (generic.vectors, generic.labels) if isinstance(generic, Faces) else generic
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise ValueError("generic must be Faces, or a tuple of vectors and labels")
        others, who, _ = labelled_columns(check_rows(self, pair[0]), pair[1])
        check_training_size(len(people) + len(who))
        return np.vstack([A.T, others.T]).T, np.r_[people, len(self.classes_) + who]

    def learn_within(self, whole: "ResidualClassifier", A: np.ndarray, people: np.ndarray) -> Self:
        """Learn as a part of a larger model, from the columns that it has already checked."""
        self.classes_, self.n_features_in_ = whole.classes_, whole.n_features_in_
        self._check_parameters()
        self._learn(A, people)
        return self

    def _enrolled(self, A: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns and their people, without the generic ones."""
        count = np.searchsorted(people, len(self.classes_))
        return A[:, :count], people[:count]

    def _alternate(self, iterations: Iterator[tuple[float, State]]) -> State:
        """Run a learning function until `max_iter` or `tol` stops it; return what it learned."""
        check_counts(max_iter=self.max_iter)
        check_weights(tol=self.tol)
        self.objective_, state = alternate(iterations, self.max_iter, self.tol)
        self.n_iter_ = len(self.objective_)
        return state

    def _set_atoms(self, F: np.ndarray, owners: np.ndarray, S: np.ndarray | None = None) -> None:
        """Keep F (d, n), its atoms' people (n,) in ascending order, and S (d, m)."""
        self._atoms = np.vstack([F.T] if S is None else [F.T, S.T])
        self._owners, self.atom_labels_, self._gram = owners, self.classes_[owners], KeptGram()
        # The blocks F_kᵀF_k give every person's error without rebuilding any face.
        first, *others = (F[:, k].T @ F[:, k] for k in blocks(owners))
        self._own_gram = block_diag([coo_array(first), *others], format="csr")  # a sparse array

    def _read(self, X: ArrayLike) -> Iterator[tuple[np.ndarray, ...]]:
        """For each block of queries: their unit columns, their codes and their errors (K, q)."""
        rows = check_rows(self, X)
        own = self._hook("code_queries")
        coder = (lambda Y, _: own(self._atoms.T, Y)) if own else self._coder(len(rows))
        return (self._read_block(rows[block], coder) for block in gen_batches(len(rows), BLOCK))

    def _read_block(self, rows: np.ndarray, coder: Coder) -> tuple[np.ndarray, ...]:
        queries = as_columns(rows)
        Y = self._from_faces(queries)
        B = (Y.T @ self._atoms.T).T  # DᵀY with D = [F S], stored query by query
        codes = coder(Y, B)
        return queries, codes, self._errors(Y, B, codes)

    def _hook(self, name: str) -> Hook:
        """The user's coder of that name, with its results checked; None if there is none."""
        return partial(checked_codes, name, getattr(self, name)) if hasattr(self, name) else None

    def _errors(self, Y: np.ndarray, B: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(K, q) each person's residual ‖y − F_k x_k − Ss‖², as `_weigh` adjusts it."""
        x, s = np.split(codes, [len(self._owners)])
        if (Y.any(axis=0) & ~x.any(axis=0)).any():
            warnings.warn(
                f"penalty={self.penalty} is so large that some queries use nobody's atoms, so "
                "their names mean nothing; lower the penalty",
                stacklevel=2,
            )
        # With r = y − Ss, the error ‖r − F_k x_k‖² is ‖r‖² − 2 x_kᵀF_kᵀr + x_kᵀF_kᵀF_k x_k.
        R, FtR = Y, B[: len(x)]
        if len(s):
            R = Y - (s.T @ self.shared_atoms_).T
            FtR = self.dictionary_ @ R
        errors = np.vecdot(R.T, R.T) + self._per_person(x * (self._own_gram @ x - 2 * FtR))
        return self._weigh(np.maximum(errors, 0), x)

    def _per_person(self, M: np.ndarray) -> np.ndarray:
        """(K, q) the sums of M (n, q) over each person's atoms."""
        return np.add.reduceat(M, [k.start for k in blocks(self._owners)])

    def _coder(self, n_queries: int) -> Coder:
        """A function from queries Y and B = DᵀY to their codes; here, by the lasso."""
        if len(self._atoms) > KEPT_GRAM:
            return lasso_coder(self._atoms.T, self.penalty, n_queries)
        if (G := self._gram.matrix) is None:
            G = self._gram.matrix = self._atoms @ self._atoms.T
        return lambda Y, B: solve_lasso(G, B, self.penalty)

    def _weigh(self, errors: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The errors (K, q) that decide, from the plain ones and the identity codes x (n, q)."""
        return errors

    def _from_faces(self, Y: np.ndarray) -> np.ndarray:
        """Into the atoms' space, which differs in a model with a projection `components_`."""
        return self.components_ @ Y if hasattr(self, "components_") else Y

    def _to_faces(self, y: np.ndarray) -> np.ndarray:
        return y @ self.components_ if hasattr(self, "components_") else y

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # At unit length, scikit-learn's 2-D test blobs keep only their angle.
        tags.classifier_tags.poor_score = True
        return tags


class RidgeResidualClassifier(ResidualClassifier):
    """The same classifier with ridge codes, (DᵀD + λI)⁻¹Dᵀy, and by default the CRC rule."""

    def _set_atoms(self, F: np.ndarray, owners: np.ndarray, S: np.ndarray | None = None) -> None:
        super()._set_atoms(F, owners, S)
        # (DᵀD + λI)⁻¹Dᵀ = Dᵀ(DDᵀ + λI)⁻¹: invert whichever is smaller.
        n, d = self._atoms.shape
        gram = self._atoms @ self._atoms.T if n <= d else self._atoms.T @ self._atoms
        self._inverse = ridge_inverse(gram, self.penalty)

    def _coder(self, n_queries: int) -> Coder:
        """The ridge code, in whichever of its two forms `_set_atoms` prepared."""
        if len(self._inverse) == len(self._atoms):
            return lambda Y, B: self._inverse @ B
        return lambda Y, B: self._atoms @ (self._inverse @ Y)

    def _weigh(self, errors: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The CRC rule, ‖y − F_k x_k‖² / ‖x_k‖²."""
        # The tiny terms avoid 0 / 0: a person whose atoms are unused gets a very large error.
        return (errors + 1e-15) / (self._per_person(x**2) + 1e-30)
