"""The one classifier: code a query over all atoms, and see whose atoms leave the least error."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import block_diag, coo_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from ..solvers.alternate import State, alternate
from ..solvers.gram import cheapest_gram
from ..solvers.lasso import solve_lasso
from ..solvers.people import blocks
from .validation import as_columns, check_rows, check_several_people, labelled_columns

BLOCK = 1024  # queries at a time, so that their number is unlimited

# From queries Y (d, q) and their products C (atoms, q) with the atoms, to codes (atoms, q).
Coder = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Explanation:
    """How a model read one query. identity + variation + remainder is the query at unit length."""

    label: Any  #: the person chosen
    errors: np.ndarray  #: (K,) each person's error, in the order of `classes_`
    code: np.ndarray  #: (n,) the weights of the atoms in `dictionary_`
    shared_code: np.ndarray  #: (m,) the weights of the atoms in `shared_atoms_`
    identity: np.ndarray  #: (d,) what the chosen person's atoms explain
    variation: np.ndarray  #: (d,) what the shared atoms explain
    remainder: np.ndarray  #: (d,) the rest, with what other people's atoms explain


class ResidualClassifier(ClassifierMixin, BaseEstimator):
    """Code a query y over identity atoms F and shared atoms S; choose by ‖y − F_k x_k − S s‖².

    A model writes `_learn`, which hands its atoms to `_set_atoms`.

    Attributes
    ----------
    classes_ : (K,) the people
    dictionary_ : (n, d) the identity atoms F as rows, person by person
    atom_labels_ : (n,) whose each is
    shared_atoms_ : (m, d) the shared atoms S as rows; m may be 0
    objective_, n_iter_ : in a model that iterates, the objective after each iteration, and their
        number
    """

    penalty: float
    max_iter: int
    tol: float

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from faces X (n, d), one per row, and their labels y (n,)."""
        self._learn(*self._training_columns(X, y))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(q,) the person in each row of X (q, d)."""
        best = self.errors(X).argmin(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(q, K) the errors, negated; with two people, (q,) how far the second one leads."""
        errors = self.errors(X)
        return errors[:, 0] - errors[:, 1] if len(self.classes_) == 2 else -errors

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
        return self._atoms[: len(self._owners)]

    @property
    def shared_atoms_(self) -> np.ndarray:
        return self._atoms[len(self._owners) :]

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        """Learn from unit columns A (d, N), sorted by their person's number in `people` (N,)."""
        raise NotImplementedError

    def _training_columns(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        A, people, self.classes_ = labelled_columns(check_rows(self, X, fitting=True), y)
        check_several_people(self.classes_)
        return A, people

    def _alternate(self, iterations: Iterator[tuple[float, State]]) -> State:
        self.objective_, state = alternate(iterations, self.max_iter, self.tol)
        self.n_iter_ = len(self.objective_)
        return state

    def _set_atoms(self, F: np.ndarray, owners: np.ndarray, S: np.ndarray | None = None) -> None:
        """Keep F (d, n), its atoms' people (n,) in ascending order, and S (d, m)."""
        self._atoms = np.vstack([F.T] if S is None else [F.T, S.T])
        self._owners, self.atom_labels_ = owners, self.classes_[owners]
        first, *others = (F[:, k].T @ F[:, k] for k in blocks(owners))
        self._own_gram = block_diag([coo_array(first), *others], format="csr")  # a sparse array

    def _read(self, X: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each block of queries: their unit columns, their codes and their errors (K, q)."""
        rows = check_rows(self, X)
        coder = self._coder(len(rows))
        for first in range(0, len(rows), BLOCK):
            queries = as_columns(rows[first : first + BLOCK])
            Y = self._from_faces(queries)
            C = (Y.T @ self._atoms.T).T
            codes = coder(Y, C)
            # With r = y − Ss, the error is ‖r‖² − 2 x_kᵀF_kᵀr + x_kᵀF_kᵀF_k x_k.
            x, s = np.split(codes, [len(self._owners)])
            R, pull = Y, C[: len(x)]
            if len(s):
                R = Y - (s.T @ self.shared_atoms_).T
                pull = self.dictionary_ @ R
            errors = np.vecdot(R.T, R.T) + self._per_person(x * (self._own_gram @ x - 2 * pull))
            yield queries, codes, self._weigh(np.maximum(errors, 0), x)

    def _per_person(self, M: np.ndarray) -> np.ndarray:
        """(K, q) the sums of M (n, q) over each person's atoms."""
        return np.add.reduceat(M, [k.start for k in blocks(self._owners)])

    def _coder(self, n_queries: int) -> Coder:
        gram = cheapest_gram(self._atoms.T, n_queries)
        return lambda Y, C: solve_lasso(gram, C, self.penalty)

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
        gram.flat[:: len(gram) + 1] += self.penalty
        self._inverse = np.linalg.inv(gram)

    def _coder(self, n_queries: int) -> Coder:
        if len(self._inverse) == len(self._atoms):
            return lambda Y, C: self._inverse @ C
        return lambda Y, C: self._atoms @ (self._inverse @ Y)

    def _weigh(self, errors: np.ndarray, x: np.ndarray) -> np.ndarray:
        # A black image has no code and no error: the floors keep it finite, and last in line.
        return (errors + 1e-15) / (self._per_person(x**2) + 1e-30)
