"""Label-consistent K-SVD: a dictionary learned together with a linear classifier of its codes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..models.base import ResidualClassifier
from ..models.validation import Count, Positive, Weight
from ..solvers.ksvd import ksvd, ksvd_sweep
from ..solvers.linalg import squared, unit_columns
from ..solvers.omp import omp
from ..solvers.people import blocks, owners_of


def first_atoms(
    A: np.ndarray, people: np.ndarray, atoms_per_person: int
) -> tuple[np.ndarray, np.ndarray]:
    """Atoms (d, n) from K-SVD on each person's faces alone, and whose each atom is (n,)."""
    atoms = [
        A_k if A_k.shape[1] <= atoms_per_person else ksvd(A_k, atoms_per_person, 1)[0]
        for A_k in (A[:, own] for own in blocks(people))
    ]
    return np.hstack(atoms), owners_of(atoms)


def learn_lcksvd(
    A: np.ndarray,
    people: np.ndarray,
    D: np.ndarray,
    owners: np.ndarray,
    n_nonzero: int,
    consistency: float,
    classification: float,
) -> Iterator[tuple[float, tuple[np.ndarray, np.ndarray]]]:
    """Lower ‖A − DX‖² + α‖Q − BX‖² + β‖H − WX‖², by K-SVD on faces with their labels stacked below.

    Column i of H marks the person of face i, and that of Q marks the person's atoms. Yields the
    objective, and the unit atoms D (d, n) with their classifier W (K, n).
    """
    # Q repeats row k of H once for each atom of person k. So one copy of H, with heavier weights,
    # stands for both (Kviatkovsky et al., 2017).
    weights = np.sqrt(classification + consistency * np.bincount(owners))
    labels = np.diag(weights)
    while len(owners) == len(people):  # every face is its own atom, so the fit is already exact
        yield 0.0, (D, np.eye(len(weights))[:, owners])
    signals = np.vstack([A, labels[:, people]])
    atoms = unit_columns(np.vstack([D, labels[:, owners]]))
    while True:
        residuals = ksvd_sweep(signals, atoms, omp(atoms, signals, n_nonzero))
        D, W = atoms[: len(A)], atoms[len(A) :] / weights[:, None]
        lengths = np.linalg.norm(D, axis=0)
        yield squared(residuals), (unit_columns(D), W / np.where(lengths > 0, lengths, np.inf))


@dataclass(eq=False, repr=False)
class LCKSVD(ResidualClassifier):
    """Label-consistent K-SVD (Jiang, Lin and Davis, 2013).

    With ``consistency=0`` it is D-KSVD (Zhang and Li, 2010). A query with code x gets the scores
    Wx, and person k's error is their squared distance from the k-th unit vector. The papers code a
    query by matching pursuit; here the lasso does it, as in `SRC`.

    Parameters
    ----------
    atoms_per_person : int
        The most atoms for one person. If nobody has more faces than this, the faces themselves are
        the best atoms, and W adds up each person's weights.
    n_nonzero : int
        The most atoms in the code of a training face.
    consistency : float
        α, the weight that asks the faces of one person for like codes.
    classification : float
        β, the weight of the classifier's error.
    penalty : float
        The λ of the lasso that codes a query.

    Attributes
    ----------
    coef_ : array (K, n)
        The linear classifier W.
    """

    atoms_per_person: Count = 10
    n_nonzero: Count = 30
    consistency: Weight = 0.01
    classification: Positive = 0.1
    penalty: Positive = 0.003
    max_iter: Count = 5
    tol: Weight = 1e-4

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        D, owners = first_atoms(A, people, self.atoms_per_person)
        settings = self.n_nonzero, self.consistency, self.classification
        D, self.coef_ = self._alternate(learn_lcksvd(A, people, D, owners, *settings))
        self._set_atoms(D, owners)

    def _weigh(self, errors: np.ndarray, x: np.ndarray) -> np.ndarray:
        scores = self.coef_ @ x
        return np.maximum(np.sum(scores**2, axis=0) - 2 * scores + 1, 0)
