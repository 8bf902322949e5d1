import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelib.solvers.atoms import update_atoms, update_incoherent_atoms
from facelib.solvers.linalg import unit_columns


def problem(seed, atoms, d=9, samples=30):
    rng = np.random.default_rng(seed)
    D, A = unit_columns(rng.normal(size=(d, atoms))), rng.normal(size=(d, samples))
    return D, A, rng.normal(size=(atoms, samples))


@pytest.mark.parametrize("atoms", [1, 5, 70])
def test_each_atom_moves_to_its_residual_in_turn(atoms):
    D, A, X = problem(0, atoms)
    expected = D.copy()
    for j, z in enumerate(X):
        pull = (A - expected @ X + np.outer(expected[:, j], z)) @ z
        expected[:, j] = pull / np.linalg.norm(pull)
    np.testing.assert_allclose(update_atoms(D, A @ X.T, X @ X.T), expected, atol=1e-10)


@pytest.mark.parametrize("atoms", [5, 70])
def test_an_unused_atom_stays(atoms):
    D, A, X = problem(1, atoms)
    X[2] = 0
    np.testing.assert_array_equal(update_atoms(D, A @ X.T, X @ X.T)[:, 2], D[:, 2])


@given(seed=st.integers(0, 10**6), incoherence=st.sampled_from([0, 0.01, 1, 100]))
def test_the_incoherent_step_lowers_its_objective(seed, incoherence):
    D, A, X = problem(seed, 7)
    owners = np.array([0, 0, 1, 2, 2, 2, 3])

    def objective(D):
        overlaps = (D.T @ D)[owners[:, None] < owners]
        return np.sum((A - D @ X) ** 2) + incoherence * np.sum(overlaps**2)

    moved = update_incoherent_atoms(D, A @ X.T, X @ X.T, owners, incoherence)
    assert objective(moved) < objective(D)
    np.testing.assert_allclose(np.linalg.norm(moved, axis=0), 1)
