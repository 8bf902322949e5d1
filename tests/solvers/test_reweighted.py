from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from facelib.solvers.linalg import ridge_inverse
from facelib.solvers.reweighted import logistic_weights, reweighted_codes

WEIGH = partial(logistic_weights, keep=0.6, sharpness=8)


def code(D, Y, penalty, **options):
    precondition = ridge_inverse(0.6 * D.T @ D, penalty).dot
    return reweighted_codes(D, Y, penalty, WEIGH, precondition, **options)


@pytest.mark.parametrize("groups", [60, 6])
def test_one_round_is_weighted_ridge_regression(groups):
    rng = np.random.default_rng(0)
    D, Y, first = rng.normal(size=(60, 8)), rng.normal(size=(60, 3)), rng.random((groups, 3))
    X, W = code(D, Y, 0.3, rounds=1, steps=8, groups=groups, weights=first)
    for x, y, w in zip(X.T, Y.T, first.repeat(60 // groups, axis=0).T, strict=True):
        assert_allclose(x, Ridge(0.3, fit_intercept=False).fit(D, y, w).coef_, atol=1e-9)
    assert_allclose(W, WEIGH(((Y - D @ X) ** 2).reshape(groups, -1, 3).mean(axis=1)))


@pytest.mark.parametrize("groups", [None, 10])
def test_planted_codes_are_found_and_damaged_rows_ignored(groups):
    rng = np.random.default_rng(0)
    D, planted = rng.normal(size=(200, 5)), rng.normal(size=(5, 4))
    Y = D @ planted + 0.01 * rng.normal(size=(200, 4))
    Y[:40] += 20
    X, W = code(D, Y, 1e-3, rounds=10, steps=5, groups=groups)
    assert_allclose(X, planted, atol=0.02)
    assert W[: len(W) // 5].max() < 1e-6


def test_a_zero_query_has_a_zero_code_in_single_precision():
    D = np.random.default_rng(0).random((12, 3), np.float32)
    X, W = code(D, np.zeros((12, 1), np.float32), 0.1, rounds=2, steps=2)
    assert X.dtype == np.float32 and not X.any() and np.isfinite(W).all()


def test_the_dual_form_takes_the_same_steps():
    rng = np.random.default_rng(0)
    D, Y = rng.normal(size=(12, 30)), rng.normal(size=(12, 4))
    options = {"rounds": 3, "steps": 2, "groups": 4}
    primal, dual = ridge_inverse(D.T @ D, 5.0), ridge_inverse(D @ D.T, 5.0)
    X, W = reweighted_codes(D, Y, 5.0, WEIGH, primal.dot, codes=primal @ D.T @ Y, **options)
    alpha, same = reweighted_codes(None, Y, 5.0, WEIGH, dual.dot, **options)
    assert_allclose(D.T @ alpha, X, atol=1e-9)
    assert_allclose(same, W, atol=1e-9)
