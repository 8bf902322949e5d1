"""The errors of each kind of classifier, beside their definitions."""

import numpy as np
import pytest

import facelib as fl


@pytest.fixture(scope="module")
def split(small):
    return small.split(3)


def ridge(D, Y, penalty):
    return np.linalg.solve(D.T @ D + penalty * np.eye(D.shape[1]), D.T @ Y)


def per_person(model, measure):
    return np.transpose([measure(model.atom_labels_ == person) for person in model.classes_])


@pytest.mark.parametrize("kind", [fl.SRC, fl.SCDL])
def test_lasso_errors(kind, split):
    train, test = split
    model = kind().fit(train.vectors, train.labels)
    F, S, Y = model.dictionary_.T, model.shared_atoms_.T, test.columns
    x, s = np.split(fl.lasso(np.c_[F, S], Y, model.penalty), [24])
    expected = per_person(model, lambda k: np.sum((Y - F[:, k] @ x[k] - S @ s) ** 2, axis=0))
    np.testing.assert_allclose(model.errors(test.vectors), expected, atol=1e-6)


@pytest.mark.parametrize("pixels", [168, 10])
def test_crc_divides_by_the_size_of_the_code(split, pixels):
    train, test = split
    A, Y = (M[:pixels] / np.linalg.norm(M[:pixels], axis=0) for M in (train.columns, test.columns))
    model, x = fl.CRC(0.02).fit(A.T, train.labels), ridge(A, Y, 0.02)
    expected = per_person(model, lambda k: np.sum((Y - A[:, k] @ x[k]) ** 2, 0) / sum(x[k] ** 2))
    np.testing.assert_allclose(model.errors(Y.T), expected, rtol=1e-6)


def test_ddrdl_adds_the_distance_from_the_mean_code(split):
    train, test = split
    model = fl.DDRDL(omega=0.5).fit(train.vectors, train.labels)
    D, Y, u = model.dictionary_.T, model.components_ @ test.columns, model.mean_codes_[:, None]
    x = ridge(D, Y, model.penalty)
    expected = per_person(
        model, lambda k: sum((Y - D[:, k] @ x[k]) ** 2) + 0.5 * sum((x[k] - u[k]) ** 2)
    )
    np.testing.assert_allclose(model.errors(test.vectors), expected, rtol=1e-6)


def test_with_two_people_the_decision_is_positive_for_the_second(small):
    train, test = small[:20].split(3)
    decision = fl.SRC().fit(train.vectors, train.labels).decision_function(test.vectors)
    np.testing.assert_array_equal(decision > 0, test.labels == "s2")
