import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLasso

import facelib as fl
from facelib.solvers import block_descent
from facelib.solvers.lasso import ATOMS_PER_QUERY

pytestmark = pytest.mark.filterwarnings("error")


def assert_optimal(D, Y, X, penalty, groups):
    """The KKT conditions, at the documented figure."""
    C, allowed = D.T @ (Y - D @ X), 1e-6 * penalty + 1e-9 * np.abs(D.T @ Y).max(axis=0)
    for label in np.unique(groups):
        c, x = C[groups == label], X[groups == label]
        size = np.linalg.norm(x, axis=0)
        assert np.all(np.linalg.norm(c, axis=0) <= penalty / 2 + allowed)
        assert np.all(np.abs(c * size - penalty / 2 * x) <= allowed * size)


@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(1, 25), st.integers(1, 90)),
    n_groups=st.sampled_from([1, 4, 20, 200]),
    queries=st.sampled_from([1, 3]),
    likeness=st.sampled_from([0, 3, 30]),
    scale=st.sampled_from([1e-40, 1, 255, 1e40]),
    share=st.sampled_from([0.001, 0.03, 0.5, 30]),
)
def test_random_problems_at_any_scale(seed, shape, n_groups, queries, likeness, scale, share):
    rng = np.random.default_rng(seed)
    D = scale * (rng.normal(size=shape) + likeness) * rng.uniform(0.2, 2, shape[1])
    Y, groups = rng.normal(size=(shape[0], queries)) + likeness, rng.choice(n_groups, shape[1])
    penalty = share * np.abs(D.T @ Y).max()
    assert_optimal(D, Y, fl.group_lasso(D, Y, penalty, groups), penalty, groups)


@pytest.mark.parametrize("penalty", [0.001, 0.3])
def test_faces_with_repeated_and_zero_atoms_within_and_across_groups(small, penalty):
    train, test = small.split(4)
    A, Y = train.columns, np.c_[test.columns[:, ::9], train.columns[:, :2] * [1, 0]]
    D, groups = np.c_[A, A, -A, 0 * A], np.r_[train.labels, train.labels, np.arange(64) // 4 + 99]
    assert_optimal(D, Y, fl.group_lasso(D, Y, penalty, groups), penalty, groups)


@pytest.mark.parametrize("penalty", [0.003, 0.3])
def test_one_query_on_many_groups_is_optimal_without_the_whole_gram_matrix(orl, penalty):
    D, y, groups = orl.columns[:, 1:], orl.columns[:, :1], np.arange(399) % 150
    assert groups.max() > ATOMS_PER_QUERY
    assert_optimal(D, y, fl.group_lasso(D, y, penalty, groups), penalty, groups)


def test_agrees_with_scikit_learns_multi_task_lasso():
    rng = np.random.default_rng(0)
    A, Y = rng.normal(size=(20, 12)), rng.normal(size=(20, 3))
    peer = MultiTaskLasso(alpha=12 / (2 * 20), fit_intercept=False, tol=1e-12).fit(A, Y)
    x = fl.group_lasso(np.kron(A, np.eye(3)), Y.ravel(), 12, np.arange(36) // 3)
    assert 0 < np.count_nonzero(x) < 36
    np.testing.assert_allclose(x, peer.coef_.T.ravel(), atol=1e-6)


def test_labels_may_be_of_any_kind_and_no_penalty_is_least_squares():
    y, labels = [3, 1, 4, 0.5], ["ann", None, "ann", (1, 2)]
    np.testing.assert_allclose(fl.group_lasso(np.eye(4), y, 2, labels), [2.4, 0, 3.2, 0])
    np.testing.assert_allclose(fl.group_lasso(np.eye(4), y, 0, labels), y)
    assert fl.group_lasso(np.eye(4), np.ones((4, 0)), 2, labels).shape == (4, 0)
    assert fl.group_lasso(np.ones((4, 0)), y, 2, []).shape == (0,)


def test_warns_when_it_stops_short(small, monkeypatch):
    monkeypatch.setattr(block_descent, "MAX_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        fl.group_lasso(small.columns[:, 1:], small.columns[:, 0], 0.001, np.arange(79) // 2)


@pytest.mark.parametrize(
    ("Y", "penalty", "groups", "message"),
    [
        ([1, np.nan], 1, [0, 1], "Y holds NaN"),
        ([1, 1, 1], 1, [0, 1], "does not match"),
        *(([1, 1], penalty, [0, 1], "penalty") for penalty in [-1, np.inf, None, [1, 1]]),
        *(([1, 1], 1, groups, "groups") for groups in [None, [0], [[0], [1]], [0, np.nan]]),
    ],
)
def test_bad_input_names_its_cause(Y, penalty, groups, message):
    with pytest.raises(ValueError, match=message):
        fl.group_lasso(np.eye(2), Y, penalty, groups)
