"""The perturbation dictionary: everyone's changes of light and expression, shared by all."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from ..solvers.atoms import update_incoherent_atoms
from ..solvers.gram import StoredGram
from ..solvers.lasso import solve_lasso
from ..solvers.linalg import span, squared
from ..solvers.people import blocks
from .variation import VariationClassifier, unit_deviations


class PerturbationDictionary(VariationClassifier):
    """Shared atoms D_b, learned from the unit deviations A′ of faces from their person's mean.

    Minimises, with a block D_bi for each person,

        Σ_i (‖A′_i − D_b B_i‖² + ‖A′_i − D_bi B_iⁱ‖²) + η Σ_(i<j) ‖D_biᵀD_bj‖² + λ1‖B‖₁

    Parameters
    ----------
    lambda1 : the weight on the codes' ℓ1 norm
    incoherence : η, which pushes different people's atoms apart
    atoms_per_person : the size of a block, at most the rank of that person's deviations
    n_atoms : the most atoms in all. Beyond it, only an evenly spaced sample of the people lends its
        variation, since the cost of learning grows with the cube of D_b's size.
    penalty : the lasso weight that codes a query

    Attributes
    ----------
    shared_atoms_ : (m, d) D_b, block by block
    block_sizes_ : the number of atoms of each person who varies, `generic` people last
    """

    def __init__(
        self,
        lambda1: float = 0.01,
        incoherence: float = 0.01,
        atoms_per_person: int = 4,
        n_atoms: int = 1000,
        penalty: float = 0.006,
        max_iter: int = 3,
        tol: float = 1e-4,
    ) -> None:
        self.lambda1 = lambda1
        self.incoherence = incoherence
        self.atoms_per_person = atoms_per_person
        self.n_atoms = n_atoms
        self.penalty = penalty
        self.max_iter = max_iter
        self.tol = tol

    def _learn_shared(self, G: np.ndarray, people: np.ndarray) -> np.ndarray:
        A, people = unit_deviations(G, people)
        most = min(self.atoms_per_person, self.n_atoms)
        starts = [span(A[:, own])[0][:, :most] for own in blocks(people)]
        self.block_sizes_ = np.array([start.shape[1] for start in starts])
        if self.block_sizes_.sum() > self.n_atoms:
            count = self.n_atoms // self.block_sizes_.max()
            lending = np.isin(range(len(starts)), np.arange(count) * len(starts) // count)
            A, people = A[:, lending[people]], people[lending[people]]
            starts = list(compress(starts, lending))
            self.block_sizes_ *= lending
        owners = np.repeat(np.arange(len(self.block_sizes_)), self.block_sizes_)
        return self._alternate(self._iterations(A, people, np.hstack(starts), owners))

    def _iterations(
        self, A: np.ndarray, people: np.ndarray, D: np.ndarray, owners: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray]]:
        own, apart = owners[:, None] == people, owners[:, None] != owners

        def code(start: np.ndarray | None) -> tuple[np.ndarray, float]:
            gram, C = _OwnBlockTwice(D.T @ D, own.T), D.T @ A * (1 + own)
            B = solve_lasso(gram, C, self.lambda1, own * C / 2 if start is None else start)
            misfit = 2 * squared(A) + np.sum(
                B * (gram.times(B.T, np.arange(len(people))).T - 2 * C)
            )
            coherence = squared(gram.G * apart) / 2
            return B, misfit + self.incoherence * coherence + self.lambda1 * np.abs(B).sum()

        B, _ = code(None)
        while True:
            B_own = B * own
            E, F = A @ (B + B_own).T, B @ B.T + B_own @ B_own.T
            D = update_incoherent_atoms(D, E, F, owners, self.incoherence)
            B, objective = code(B)
            yield objective, D


class _OwnBlockTwice(StoredGram):
    """G, with the block of each sample's own person counted twice; `own` is (samples, atoms)."""

    def __init__(self, G: np.ndarray, own: np.ndarray) -> None:
        super().__init__(G)
        self.own = np.ascontiguousarray(own)

    def times(self, X: np.ndarray, queries: np.ndarray) -> np.ndarray:
        own = self.own[queries]
        return super().times(X, queries) + own * super().times(own * X, queries)

    def blocks(self, atoms: np.ndarray, queries: np.ndarray) -> np.ndarray:
        own, blocks = self.own[queries[:, None], atoms], super().blocks(atoms, queries)
        blocks[own[:, :, None] & own[:, None, :]] *= 2
        return blocks
