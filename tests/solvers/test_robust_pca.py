import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import facelib as fl
from facelib.solvers import robust_pca

pytestmark = pytest.mark.filterwarnings("error")


def objective(M, low_rank, weight):
    return np.linalg.norm(low_rank, "nuc") + weight * np.abs(M - low_rank).sum()


def slow_and_sure(M, weight):
    """ADMM with a fixed multiplier and a full SVD."""
    E, U, mu = np.zeros_like(M), np.zeros_like(M), 2 * weight / np.abs(M).mean()
    for _ in range(1500):
        W, sizes, Vt = np.linalg.svd(M - E + U, full_matrices=False)
        low_rank = W * np.maximum(sizes - 1 / mu, 0) @ Vt
        rest = M - low_rank + U
        U = rest.clip(-weight / mu, weight / mu)
        E = rest - U
    return low_rank


@pytest.mark.parametrize("gross", [5, 1000])
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("shape", [(200, 50), (50, 200)])
def test_recovers_a_planted_matrix(shape, scale, gross):
    rng = np.random.default_rng(0)
    planted = scale * rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    M = planted + scale * gross * (rng.random(shape) < 0.05) * rng.choice([-1, 1], shape)
    low_rank, sparse = fl.robust_pca(M)
    assert np.linalg.norm(low_rank - planted) < 1e-3 * np.linalg.norm(planted)
    np.testing.assert_allclose(low_rank + sparse, M, atol=1e-9 * scale)


@pytest.mark.parametrize("factor", [0.5, 1, 2])
@pytest.mark.parametrize("columns", [1, 2, 3, 10])
def test_on_faces_the_objective_matches_a_slow_solver(columns, factor):
    M = fl.load_orl(size=(28, 23)).columns[:, :columns]
    weight = factor / np.sqrt(len(M))
    found = objective(M, fl.robust_pca(M, weight)[0], weight)
    assert found <= (1 + 1e-3) * objective(M, slow_and_sure(M, weight), weight)


def test_a_stack_is_split_matrix_by_matrix(small):
    stack = small.columns.T.reshape(20, 4, -1).mT.copy()
    stack[3] = 0
    for M, low_rank in zip(stack, fl.robust_pca(stack)[0], strict=True):
        np.testing.assert_allclose(low_rank, fl.robust_pca(M)[0], atol=1e-9)


def test_ones_and_a_spike_come_apart():
    spike = np.zeros((5, 10))
    spike[2, 3] = 8
    low_rank, sparse = fl.robust_pca(1 + spike)
    np.testing.assert_allclose(low_rank, 1, atol=1e-3)
    np.testing.assert_allclose(sparse, spike, atol=1e-3)


def test_zero_stays_zero():
    assert not np.any(fl.robust_pca(np.zeros((4, 3))))


def test_warns_when_it_stops_short(small, monkeypatch):
    monkeypatch.setattr(robust_pca, "MAX_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        fl.robust_pca(small.columns[:, :5])


@pytest.mark.parametrize(
    ("M", "weight", "message"),
    [([[1, np.nan]], None, "NaN"), (np.ones((0, 3)), None, "shape"), ([[1, 2]], -1, "weight")],
)
def test_bad_input_names_its_cause(M, weight, message):
    with pytest.raises(ValueError, match=message):
        fl.robust_pca(M, weight)
