"""DDR-DL: a projection and a dictionary, learned together. Chapter 3 derives every step."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ..solvers.linalg import (
    centred,
    least_eigenvectors,
    singular_vectors,
    span,
    squared,
    unit_columns,
)
from ..solvers.people import blocks, owners_of, person_means
from .base import Hook, RidgeResidualClassifier
from .validation import (
    Count,
    CountOrNone,
    Positive,
    Weight,
    as_columns,
    check_option,
    check_rows,
)

PAPERS_DIMENSION = 550

Matrices = list[np.ndarray]  # one for each person


def learn_ddrdl(
    A: np.ndarray,
    people: np.ndarray,
    l: int,
    lambda1: float,
    lambda2: float,
    gamma1: float,
    gamma2: float,
    start: Callable[[np.ndarray], np.ndarray],
    code: Hook = None,
) -> Iterator[tuple[float, tuple[np.ndarray, Matrices, Matrices]]]:
    """Update the atoms, the projection and the codes in turn; yield J, and P, F and X.

    The lists F and X hold each person's atoms F_k and codes X_k. `start` makes the first F_k from
    the projected faces PA_k, and `code` may replace `best_codes`. The caller decides when to stop.
    """
    owns, code = blocks(people), code or partial(best_codes, lambda1=lambda1, lambda2=lambda2)
    A_t, A_b = scatters(A, people)
    S_t, S_b = A_t @ A_t.T, A_b @ A_b.T
    rewarded = gamma1 * S_t + gamma2 * S_b

    def cost(P: np.ndarray, FX: np.ndarray) -> float:
        """The terms of J that hold P."""
        PA = P @ A
        return squared(PA - FX) - gamma1 * squared(centred(PA)) - gamma2 * squared(P @ A_b)

    P = least_eigenvectors(-S_t, l)  # PCA
    faces = projected(P, A, owns)
    F = [start(PA_k) for PA_k in faces]
    X = [code(F_k, PA_k) for F_k, PA_k in zip(F, faces, strict=True)]
    while True:
        F = [update_atoms(F_k, PA_k, X_k) for F_k, PA_k, X_k in zip(F, faces, X, strict=True)]

        FX = rebuilt(F, X)
        P = safe_step(P, proposal(P, A, FX, rewarded), partial(cost, FX=FX))
        faces = projected(P, A, owns)

        X = [code(F_k, PA_k) for F_k, PA_k in zip(F, faces, strict=True)]
        size = sum(squared(X_k) for X_k in X)
        spread = sum(squared(centred(X_k)) for X_k in X)
        yield cost(P, rebuilt(F, X)) + lambda1 * size + lambda2 * spread, (P, F, X)


def scatters(A: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A_t and A_b: the faces, and the people's means, each less the overall mean."""
    A_t = centred(A)
    A_b = person_means(A_t, people) * np.sqrt(np.bincount(people))  # one column stands for n_k
    return A_t, A_b


def projected(P: np.ndarray, A: np.ndarray, owns: list[slice]) -> Matrices:
    """Each person's projected faces PA_k."""
    PA = (A.T @ P.T).T  # stored column by column, so that each PA_k lies in one piece
    return [PA[:, k] for k in owns]


def rebuilt(F: Matrices, X: Matrices) -> np.ndarray:
    """FX = [F_1X_1 … F_KX_K], the projected faces as each person's atoms rebuild them."""
    return np.hstack([F_k @ X_k for F_k, X_k in zip(F, X, strict=True)])


def best_codes(F_k: np.ndarray, PA_k: np.ndarray, lambda1: float, lambda2: float) -> np.ndarray:
    """X_k: the ridge code of the mean face with λ1, plus those of the deviations with λ1 + λ2."""
    gram, overlaps, I = F_k.T @ F_k, F_k.T @ PA_k, np.eye(F_k.shape[1])
    lambda1 = max(lambda1, 1e-12)  # solvable when a person's atoms depend on each other
    mean = overlaps.sum(axis=1, keepdims=True) / PA_k.shape[1]  # quicker than .mean on so few
    mean_code = np.linalg.solve(gram + lambda1 * I, mean)
    return mean_code + np.linalg.solve(gram + (lambda1 + lambda2) * I, overlaps - mean)


def update_atoms(F_k: np.ndarray, PA_k: np.ndarray, X_k: np.ndarray) -> np.ndarray:
    """Move each atom in turn to Rzᵀ / ‖Rzᵀ‖; an unused atom stays.

    z is the atom's row of X_k, and R = PA_k − Σ_(i≠j) d_i z_i is never formed.
    """
    F_k, targets, others = F_k.copy(order="F"), X_k @ PA_k.T, X_k @ X_k.T
    np.fill_diagonal(others, 0)  # i ≠ j
    for j in range(len(X_k)):
        Rz = targets[j] - F_k @ others[j]
        if length := math.sqrt(Rz @ Rz):
            F_k[:, j] = Rz / length
    return F_k


def proposal(P: np.ndarray, A: np.ndarray, FX: np.ndarray, rewarded: np.ndarray) -> np.ndarray:
    """P̂: the least eigenvectors of S_r − γ1·S_t − γ2·S_b, with S_r frozen at the present P."""
    unexplained = A - P.T @ FX
    S_r = unexplained @ unexplained.T
    return least_eigenvectors(S_r - rewarded, len(P))


def safe_step(P: np.ndarray, P_hat: np.ndarray, cost: Callable[[np.ndarray], float]) -> np.ndarray:
    """The longest of the `blends` that does not raise the cost; failing that, P."""
    before = cost(P)
    return next((moved for moved in blends(P, P_hat) if cost(moved) <= before), P)


def blends(P: np.ndarray, P_hat: np.ndarray) -> Iterator[np.ndarray]:
    """polar(P + t(P̂ − P)) for t = 1, ½, ¼, …, after P̂ is rotated onto P (orthogonal Procrustes).

    With the SVD PP̂ᵀ = UΣVᵀ, the rotated P̂ is UVᵀP̂, so the blend is U times a blend of UᵀP and VᵀP̂.
    Since (UᵀP)(VᵀP̂)ᵀ = Σ is diagonal, that second blend has orthogonal rows. Its polar factor only
    scales them to unit length, and so one SVD serves every t.
    """
    U, Vt = singular_vectors(P @ P_hat.T)
    goal = Vt @ P_hat
    yield U @ goal  # at t = 1 the blend is the rotated P̂ itself
    start = U.T @ P
    for t in 0.5 ** np.arange(1, 10):
        yield U @ unit_columns((start + t * (goal - start)).T).T


def first_atoms(PA_k: np.ndarray, most: int | None, init: str, seed: int | None) -> np.ndarray:
    """The first F_k: an atom for each of a person's projected faces, or at `most` that many."""
    l, n_k = PA_k.shape
    count = min(n_k, most or n_k)
    if init == "random":
        return unit_columns(np.random.default_rng(seed).normal(size=(l, count)))
    groups = np.array_split(PA_k, count, axis=1)  # single faces, unless there are fewer atoms
    F_k = unit_columns(np.column_stack([group.mean(axis=1) for group in groups]))
    if init == "svd":
        U = np.linalg.svd(PA_k, full_matrices=False)[0][:, :count]
        F_k[:, : U.shape[1]] = U  # with more atoms than dimensions, the others stay faces
    return F_k


@dataclass(eq=False, repr=False)
class DDRDL(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RidgeResidualClassifier):
    """Dictionary learning with discriminative dimensionality reduction (Li; Feng et al., 2013).

    Minimises, over P with PPᵀ = I, unit atoms F_k and codes X_k::

        J = Σ_k (‖PA_k − F_kX_k‖² + λ1‖X_k‖² + λ2‖X_k − X̄_k‖²) − γ1‖PA_t‖² − γ2‖PA_b‖²

    The default weights and start are the paper's. With them, and an atom for each face, P stays
    close to PCA. For a P that learns to ignore the light, try ``atoms_per_person=1, gamma1=0,
    gamma2=0.2, lambda2=10`` and a small `n_components`.

    Parameters
    ----------
    n_components : int or None
        The dimension l, capped at the rank of the faces. None gives the paper's 550.
    lambda1, lambda2 : float
        The weights on the codes' size, and on their spread within a person.
    gamma1, gamma2 : float
        The rewards for total and for between-person scatter.
    penalty, omega : float
        The ridge weight that codes a query, and the weight of ‖x_k − x̄_k‖² in its error.
    init : {"samples", "svd", "random"}
        Start F_k from the projected faces, from their singular vectors, or at random. With fewer
        atoms than faces, "samples" splits a person's faces into groups and takes their means.
        From "svd", many iterations can lower the accuracy badly.
    random_state : int or None
        The seed of ``init="random"``.
    atoms_per_person : int or None
        The most atoms that a person gets. None gives one for each face, as in the paper. With
        fewer, raise `lambda2` to 1 or more. Otherwise the atoms slowly turn to follow the
        strongest variation, such as the light, which lowers J and the accuracy with it.

    Attributes
    ----------
    components_ : array (l, d)
        The projection P, with l = `n_components_`. The atoms in `dictionary_` have l entries.
    mean_codes_ : array (n,)
        x̄, the mean weight of each atom over its person's faces.
    """

    n_components: CountOrNone = None
    lambda1: Weight = 0.005
    lambda2: Weight = 0.005
    gamma1: Weight = 10.0
    gamma2: Weight = 1.0
    penalty: Positive = 0.001
    omega: Weight = 0.01
    init: str = "samples"
    max_iter: Count = 15
    tol: Weight = 1e-6
    random_state: int | None = 0
    atoms_per_person: CountOrNone = None

    def transform(self, X: ArrayLike) -> np.ndarray:
        """(q, l) the projection Py of each row y of X (q, d), once y is scaled to unit length."""
        Y = as_columns(check_rows(self, X))
        return self._from_faces(Y).T

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("init", self.init, ("samples", "svd", "random"))

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        # All that is learned lies in the span of the faces, so work in coordinates of that span.
        Q, coordinates = span(A)
        self.n_components_ = min(self.n_components or PAPERS_DIMENSION, len(coordinates))
        weights = self.lambda1, self.lambda2, self.gamma1, self.gamma2
        start = partial(
            first_atoms, most=self.atoms_per_person, init=self.init, seed=self.random_state
        )
        code = self._hook("code_training")
        iterations = learn_ddrdl(coordinates, people, self.n_components_, *weights, start, code)
        P, F, X = self._alternate(iterations)
        self.mean_codes_ = np.concatenate([X_k.mean(axis=1) for X_k in X])
        self.components_ = P @ Q.T
        self._set_atoms(np.hstack(F), owners_of(F))

    def _weigh(self, errors: np.ndarray, x: np.ndarray) -> np.ndarray:
        """r_k = ‖Py − F_kx_k‖² + ω‖x_k − x̄_k‖², where x is the ridge code."""
        return errors + self.omega * self._per_person((x - self.mean_codes_[:, None]) ** 2)
