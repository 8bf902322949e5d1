"""The lasso beside SPAMS, SPORCO, celer and scikit-learn, every objective within 1e-4.

A peer is told the optimum, and stops at the loosest setting that reaches it. The peers that solve
query by query leave the larger batches of a problem once they are three times as slow as SPAMS.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import celer
import numpy as np
import spams
from sklearn.decomposition import sparse_encode
from sklearn.linear_model import Lasso
from sporco.admm.bpdn import BPDN

import facelib as fl
from benchmarks.common import face_sets, geometric_mean, print_table, seconds

DICTIONARIES = [("ORL", 2), ("ORL", 5), ("Yale B", 13), ("Yale B", 26), ("Yale B", 53)]
PENALTIES = [0.002, 0.01, 0.05]
BATCHES = [1, 100, 2000]
TOLERANCES = [1e-3, 1e-4, 1e-5, 1e-6]


def problems() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training faces as atoms; as queries, the other faces, shifted to make thousands."""
    for name, per_person in DICTIONARIES:
        if name in face_sets():
            train, test = face_sets()[name].split(per_person, seed=1)
            images = np.random.default_rng(0).permutation(test.images)
            shifts = [(down, across) for down in (0, 1, -1, 2) for across in (0, 1, -1)]
            images = np.concatenate([np.roll(images, by, (1, 2)) for by in shifts])[: max(BATCHES)]
            queries = fl.Faces(images, np.zeros(len(images)))
            yield np.asfortranarray(train.columns), np.asfortranarray(queries.columns)


def objective(D: np.ndarray, Y: np.ndarray, penalty: float, X: np.ndarray) -> np.ndarray:
    X = X.reshape(D.shape[1], -1)
    return ((Y - D @ X) ** 2).sum(axis=0) + penalty * np.abs(X).sum(axis=0)


def per_query_peers(D: np.ndarray, Y: np.ndarray, penalty: float) -> dict[str, list[Callable]]:
    """Each peer's settings, from loose to tight."""
    options = {"alpha": penalty / (2 * len(D)), "fit_intercept": False}

    def codes(model: Lasso) -> np.ndarray:
        return model.fit(D, Y).coef_.T

    descent = partial(Lasso, precompute=Y.shape[1] > 1, max_iter=5000, **options)
    return {
        "scikit-learn LARS": [lambda: sparse_encode(Y.T, D.T, alpha=penalty / 2).T],
        "scikit-learn descent": [partial(codes, descent(tol=tol)) for tol in TOLERANCES],
        "celer": [partial(codes, celer.Lasso(tol=tol, **options)) for tol in TOLERANCES],
    }


def time_ladder(settings: list[Callable], good: Callable, limit: float) -> float:
    """The time of the first setting that is good enough; infinity once one exceeds the limit."""
    for solve in settings:
        took, X = seconds(solve, budget=0.05)
        if took > limit:
            break
        if good(X):
            return took
    return np.inf


def time_sporco(
    D: np.ndarray, Y: np.ndarray, penalty: float, good: Callable, limit: float
) -> float:
    """The time until ADMM is good enough, leaving out the time spent on checking."""
    start = time.perf_counter()
    options = BPDN.Options({"MaxMainIter": 10, "RelStopTol": 0, "FastSolve": True})
    solver = BPDN(D, Y, penalty / 2, options)
    took = time.perf_counter() - start
    while took < limit:
        start = time.perf_counter()
        X = solver.solve()
        took += time.perf_counter() - start
        if took < limit and good(X):
            return took
    return np.inf


def race(D: np.ndarray, Y: np.ndarray, penalty: float, dropped: set[str]) -> dict:
    """Time one problem, and add the peers that fell far behind to `dropped`."""
    ours, X = seconds(lambda: fl.lasso(D, Y, penalty))
    took, sparse = seconds(lambda: spams.lasso(Y, D=D, lambda1=penalty / 2, mode=2))
    found, optimum = (objective(D, Y, penalty, codes) for codes in (X, sparse.toarray()))
    excess = np.max(found / optimum - 1)
    assert excess < 1e-4, "facelib missed the optimum"

    def good(X: np.ndarray) -> bool:
        return bool(np.all(objective(D, Y, penalty, X) <= (1 + 1e-4) * optimum))

    times = {"SPAMS": took, "SPORCO": time_sporco(D, Y, penalty, good, took)}
    for name, settings in per_query_peers(D, Y, penalty).items():
        if name not in dropped:
            times[name] = time_ladder(settings, good, 3 * took)
            if times[name] == np.inf:
                dropped.add(name)
    fastest = min(times, key=times.__getitem__)
    return {"peer": fastest, "ratio": times[fastest] / ours, "excess": excess}


def main() -> dict[str, str]:
    rows, results = [], []
    for D, Y in problems():
        for penalty in PENALTIES:
            row, dropped = {"atoms": D.shape[1], "λ": penalty}, set()
            for q in BATCHES:
                with warnings.catch_warnings(action="ignore"):  # peers that stop short
                    result = race(D, Y[:, :q], penalty, dropped)
                results.append(result | {"queries": q})
                peer = "" if result["peer"] == "SPAMS" else f" ({result['peer']})"
                row[f"{q} at once"] = f"{result['ratio']:.2f}{peer}"
            rows.append(row)
    print("The fastest peer's time over facelib's; the peer is SPAMS unless named.\n")
    print_table(rows)
    print(f"Largest excess over SPAMS's objective: {max(r['excess'] for r in results):.0e}\n")
    mean = geometric_mean(result["ratio"] for result in results)
    worst = min(result["ratio"] for result in results if result["queries"] >= 100)
    return {"lasso": f"{mean:.2f} times; worst batch {worst:.2f}"}


if __name__ == "__main__":
    print(main())
