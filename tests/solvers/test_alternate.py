import pytest

from facelib.solvers.alternate import alternate


@pytest.mark.parametrize(
    ("max_iter", "tol", "expected"), [(2, 0, [8, 4]), (9, 0.1, [8, 4, 3.9]), (1, 0.1, [8])]
)
def test_stops_at_max_iter_or_at_a_small_relative_change(max_iter, tol, expected):
    iterations = ((value, f"after {value}") for value in [8, 4, 3.9, 1])
    objective, state = alternate(iterations, max_iter, tol)
    assert objective.tolist() == expected
    assert state == f"after {expected[-1]}"
