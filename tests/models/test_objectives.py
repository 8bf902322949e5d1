"""Each model's objective, recomputed term by term from what it fitted, and never rising."""

import numpy as np
import pytest
from scipy.linalg import block_diag

import facelib as fl


@pytest.fixture(scope="module")
def faces(small):
    """Unequal numbers per person, in the estimators' order."""
    return small[[i for i in range(80) if i % 10 < 2 + i // 10 % 4]]


def fit(model, faces):
    return model.fit(faces.vectors, faces.labels)


def sq(M):
    return np.sum(M**2)


def masks(faces):
    return [faces.labels == person for person in faces.people]


def mean(M):
    return M.mean(axis=1, keepdims=True)


def fisher(X, faces):
    within = sum(sq(X[:, own] - mean(X[:, own])) for own in masks(faces))
    between = sum(own.sum() * sq(mean(X[:, own]) - mean(X)) for own in masks(faces))
    return within - between + sq(X)


def best_lasso(D, Y, penalty):
    X = fl.lasso(D, Y, penalty)
    return sq(Y - D @ X) + penalty * np.abs(X).sum()


def test_ddrdl(faces):
    model = fit(fl.DDRDL(10, lambda1=0.02, lambda2=0.3, gamma1=2, gamma2=5), faces)
    A, P = faces.columns, model.components_
    J = -2 * sq(P @ (A - mean(A)))
    for own in masks(faces):
        D, PA, L = model.dictionary_[own].T, P @ A[:, own], np.zeros((own.sum(), own.sum()))
        for _ in range(1000):  # the paper's own iteration for the codes
            L = np.linalg.solve(D.T @ D + 0.32 * np.eye(own.sum()), D.T @ PA + 0.3 * mean(L))
        J += sq(PA - D @ L) + 0.02 * sq(L) + 0.3 * sq(L - mean(L))
        J -= 5 * own.sum() * sq(P @ (mean(A[:, own]) - mean(A)))
        np.testing.assert_allclose(model.mean_codes_[own], L.mean(axis=1), atol=1e-8)
    assert model.objective_[-1] == pytest.approx(J, rel=1e-9)


def test_perturbation(faces):
    model = fit(fl.PerturbationDictionary(0.02, incoherence=0.3, atoms_per_person=2), faces)
    D, owners = model.shared_atoms_.T, np.repeat(range(8), model.block_sizes_)
    assert model.block_sizes_.tolist() == [1, 2, 2, 2] * 2
    total = 0.3 * sq((D.T @ D)[owners[:, None] < owners])
    for i, own in enumerate(masks(faces)):
        A = faces.columns[:, own] - mean(faces.columns[:, own])
        A /= np.linalg.norm(A, axis=0)
        total += best_lasso(np.r_[D, D * (owners == i)], np.r_[A, A], 0.02)
    assert model.objective_[-1] == pytest.approx(total, rel=1e-7)


def test_hybrid_fisher(faces):
    model = fit(fl.HybridFisherDictionary(0.002, 0.05, n_shared=4), faces)
    X, C = block_diag(*model.codes_), model.shared_codes_
    total = sq(faces.columns - model.shared_atoms_.T @ C - model.dictionary_.T @ X)
    total += 0.002 * (np.abs(C).sum() + np.abs(X).sum()) + 0.05 * fisher(X, faces)
    assert C.any()
    assert model.objective_[-1] == pytest.approx(total, rel=1e-9)


def test_low_rank(faces):
    model = fit(fl.LowRankDictionary(0.02, n_atoms=9), faces)
    parts = [fl.robust_pca(faces.columns[:, own])[1] for own in masks(faces)]
    E = np.hstack([part - np.median(part, axis=1, keepdims=True) for part in parts])
    assert model.shared_atoms_.shape == (9, 168)
    assert model.objective_[-1] == pytest.approx(best_lasso(model.shared_atoms_.T, E, 0.02))


def test_metafaces(faces):
    model = fit(fl.MetafaceSRC(0.05, atoms_per_person=3, max_iter=40, tol=0), faces)
    assert np.unique(model.atom_labels_, return_counts=True)[1].tolist() == [2, 3, 3, 3] * 2
    total = sum(
        best_lasso(model.dictionary_[model.atom_labels_ == person].T, faces.columns[:, own], 0.05)
        for person, own in zip(faces.people, masks(faces), strict=True)
    )
    # The objective is taken after the atoms move, so fresh codes lower it a little more.
    assert total <= model.objective_[-1] <= total * (1 + 1e-3)


def test_drsrc(faces):
    model = fit(fl.DRSRC(12, lambda1=0.02, lambda2=0.7), faces)
    A, P = faces.columns, model.components_
    total = 0.7 * sq(A - P.T @ P @ A)
    total += sum(best_lasso(np.delete(P @ A, i, 1), P @ a, 0.02) for i, a in enumerate(A.T))
    assert model.objective_[-1] == pytest.approx(total, rel=1e-7)


def fddl_smooth_part(model, faces, X):
    A, D = faces.columns, model.dictionary_.T
    total = sq(A - D @ X) + model.lambda2 * fisher(X, faces)
    for k in masks(faces):
        for j in masks(faces):
            total += sq((A[:, k] if np.array_equal(j, k) else 0) - D[:, j] @ X[np.ix_(j, k)])
    return total


def test_fddl(faces):
    model = fit(fl.FDDL(0.01, 0.1), faces)
    X = model.codes_.toarray()
    total = fddl_smooth_part(model, faces, X) + 0.01 * np.abs(X).sum()
    assert model.objective_[-1] == pytest.approx(total, rel=1e-9)


def test_fddl_settles_where_no_code_can_improve(faces):
    model = fit(fl.FDDL(0.01, 0.1, max_iter=150, tol=0), faces)
    X = model.codes_.toarray()
    direction = np.random.default_rng(0).normal(size=X.shape) * (X != 0)
    up, down = (fddl_smooth_part(model, faces, X + step * direction) for step in (1e-5, -1e-5))
    assert abs((up - down) / 2e-5 + 0.01 * np.sum(np.sign(X) * direction)) < 0.01


WEIGHTS = {
    fl.DDRDL: ["lambda1", "lambda2", "gamma1", "gamma2"],
    fl.PerturbationDictionary: ["lambda1", "incoherence"],
    fl.HybridFisherDictionary: ["lambda1", "lambda2"],
    fl.LowRankDictionary: ["lambda1"],
    fl.MetafaceSRC: ["lambda1"],
    fl.DRSRC: ["lambda1", "lambda2"],
    fl.FDDL: ["lambda1", "lambda2"],
}


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.filterwarnings("error")
def test_the_objective_never_rises_whatever_the_weights(kind, faces):
    names, rng = WEIGHTS[kind], np.random.default_rng(0)
    settings = [{name: value} for name in names for value in (0, 1e-5, 1e3)]
    settings += [{name: 10 ** rng.uniform(-5, 3) for name in names} for _ in range(12)]
    for weights in settings:
        model = fit(kind(**weights, max_iter=6, tol=0), faces)
        assert model.n_iter_ == len(model.objective_) == 6
        assert np.all(np.diff(model.objective_) <= 1e-9 * (1 + abs(model.objective_[0]))), weights
        if hasattr(model, "components_"):
            P = model.components_
            np.testing.assert_allclose(P @ P.T, np.eye(len(P)), atol=1e-6)


@pytest.mark.parametrize("kind", [*WEIGHTS, fl.SCDL])
def test_it_learns_and_its_atoms_have_unit_length(kind, faces):
    # With an atom for every face, the low-rank dictionary starts at its optimum.
    model = fit(kind(n_atoms=9) if kind is fl.LowRankDictionary else kind(), faces)
    assert model.objective_[-1] < model.objective_[0] - 1e-5
    atoms = np.r_[model.dictionary_, model.shared_atoms_]
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1)
