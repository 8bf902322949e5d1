import numpy as np
import pytest

from facelib.solvers.fisher import fisher_codes


@pytest.mark.parametrize("lambda2", [0, 0.005, 5])
def test_codes_meet_the_optimality_conditions_of_the_coupled_problem(small, lambda2):
    K, n, lambda1 = 8, 4, 0.005
    faces = small.columns.T.reshape(K, 10, -1).mT
    D, R = faces[..., :n], faces[..., n : 2 * n]
    X = fisher_codes(D, R, np.zeros((K, n, n)), lambda1, lambda2, share=1 / K)

    # The gradient of tr S_W − tr S_B + ‖X‖², the overall mean of a person's rows being m / K.
    m = X.mean(axis=2, keepdims=True)
    fisher = 2 * (X - m) - 2 * (m - m / K) + 2 * X
    gradient = 2 * D.mT @ (D @ X - R) + lambda2 * fisher
    np.testing.assert_allclose(gradient[X != 0], -lambda1 * np.sign(X[X != 0]), atol=1e-5)
    assert np.abs(gradient).max() < lambda1 + 1e-5
