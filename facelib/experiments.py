"""Run models over repeated splits, into a table."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from tqdm import tqdm

from .faces import Faces
from .models.validation import check_several_people
from .solvers.threads import one_core

Split = tuple[Faces, Faces]
Plan = list[tuple[int, Callable[[], Split]]]  # each split's repeat, and how to draw it
Note = tuple[str, type[Warning]]


def evaluate(
    models: Mapping[str, BaseEstimator],
    faces: Faces | None = None,
    per_person: int | Iterable[int] | None = None,
    repeats: int = 10,
    seed: int = 0,
    splits: Sequence[Split] | None = None,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Fit and score every model on the same splits.

    Parameters
    ----------
    models : scikit-learn classifiers or pipelines, by name. One whose tags say that it takes 3-D
        arrays gets images; the others get vectors.
    faces, per_person, repeats, seed : repeat r uses `faces.split(per_person, seed + r)`, and
        seeds any `random_state` that a model leaves at None
    splits : fixed (train, test) pairs of `Faces`, in place of `faces` and `per_person`
    n_jobs : joblib's number of workers; -1 is one for each core
    progress : show a progress bar once a run has taken two seconds

    Returns
    -------
    One row per fit: model, per_person, repeat, accuracy (0 to 1), fit_seconds, predict_seconds,
    n_train, n_test and error. A fit that fails is named in a warning, and its row has NaN for the
    accuracy and the reason under error. An interrupted run returns the rows that it finished.
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError('models must map names to estimators, such as {"SRC": SRC()}')
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "predict"):
            raise ValueError(f"model {name!r} must be a classifier such as SRC(), not {model!r}")
    if splits is None:
        plan = _random_plan(faces, per_person, repeats, seed)
    elif faces is None and per_person is None:
        plan = _fixed_plan(splits)
    else:
        raise ValueError("give either faces and per_person, or splits, not both")

    # A split is drawn only when a worker is free for it, so memory does not grow with `repeats`.
    unfitted = {name: clone(model) for name, model in models.items()}
    tasks = (delayed(_run_split)(unfitted, *draw(), repeat, seed) for repeat, draw in plan)
    workers = n_jobs if len(plan) > 1 else 1
    rows: list[dict[str, Any]] = []
    notes: list[Note] = []
    try:
        # joblib limits BLAS in worker processes, but not in workers that are threads.
        with one_core() if effective_n_jobs(workers) > 1 else nullcontext():
            results = Parallel(workers, return_as="generator")(tasks)
            if progress:
                results = tqdm(results, "splits", len(plan), delay=2)
            for new_rows, new_notes in results:
                rows += new_rows
                notes += new_notes
    except (KeyboardInterrupt, Exception) as stop:  # such as a worker that ran out of memory
        if not rows:
            raise
        notes.append((f"stopped by {stop!r}; returning {len(rows)} finished rows", UserWarning))
    for message, category in dict.fromkeys(notes):
        warnings.warn(message, category, stacklevel=2)
    return pd.DataFrame(rows)


def _random_plan(faces: Faces | None, per_person: Any, repeats: int, seed: int) -> Plan:
    sizes = [] if per_person is None else list(dict.fromkeys(np.atleast_1d(per_person).tolist()))
    if not isinstance(faces, Faces) or not sizes:
        raise ValueError("give Faces and per_person, such as per_person=[2, 4]; or give splits")
    if not isinstance(repeats, Integral) or repeats < 1:
        raise ValueError(f"repeats must be a whole number from 1 up, not {repeats!r}")
    for size in sizes:
        _check_split(*faces.split(size, seed))
    return [(r, partial(faces.split, size, seed + r)) for size in sizes for r in range(repeats)]


def _fixed_plan(splits: Sequence[Split]) -> Plan:
    splits = list(splits)
    pairs = (isinstance(s, tuple | list) and list(map(type, s)) == [Faces, Faces] for s in splits)
    if not splits or not all(pairs):
        raise ValueError("splits must be a list of (train, test) pairs of Faces")
    for split in splits:
        _check_split(*split)
    return [(repeat, partial(splits.__getitem__, repeat)) for repeat in range(len(splits))]


def _check_split(train: Faces, test: Faces) -> None:
    if not len(train) or not len(test):
        raise ValueError("a split has no training faces or no queries")
    check_several_people(train.people)
    if train.size != test.size:
        raise ValueError(f"training faces are {train.size} but queries {test.size}; use one size")
    strangers = set(test.people.tolist()) - set(train.people.tolist())
    if strangers:
        raise ValueError(
            f"no model can name {min(strangers)!r}, who has queries but no training face; "
            "enrol everyone, or drop their queries"
        )


def _run_split(
    models: Mapping[str, BaseEstimator], train: Faces, test: Faces, repeat: int, seed: int
) -> tuple[list[dict[str, Any]], list[Note]]:
    """One row for each model, and the warnings to give in the caller's process."""
    rows, notes = [], list[Note]()
    mean = len(train) / len(train.people)
    split = {"per_person": int(mean) if mean % 1 == 0 else round(mean, 1), "repeat": repeat}
    for name, model in models.items():
        result, error = dict.fromkeys(["accuracy", "fit_seconds", "predict_seconds"], np.nan), ""
        try:
            result = _fit_and_score(clone(model), train, test, seed + repeat)
        except Exception as failure:
            error = f"{type(failure).__name__}: {failure}"
            where = f"per_person={split['per_person']}, repeat={repeat}"
            notes.append((f"{name} failed at {where}. {error}", UserWarning))
        sizes = {"n_train": len(train), "n_test": len(test)}
        rows.append({"model": name} | split | result | sizes | {"error": error})
    return rows, notes


def _fit_and_score(model: BaseEstimator, train: Faces, test: Faces, seed: int) -> dict[str, float]:
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    form = "images" if _takes_images(model) else "vectors"
    start = time.perf_counter()
    model.fit(getattr(train, form).copy(), train.labels)  # a model may write into its input
    fitted = time.perf_counter()
    predictions = model.predict(getattr(test, form).copy())
    predicted = time.perf_counter()
    return {
        "accuracy": float(np.mean(np.reshape(predictions, len(test)) == test.labels)),
        "fit_seconds": fitted - start,
        "predict_seconds": predicted - fitted,
    }


def _takes_images(model: BaseEstimator) -> bool:
    """Pipelines and searches do not pass this tag on, so look inside them."""
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.three_d_array:
        return True
    inner = model[0] if isinstance(model, Pipeline) else getattr(model, "estimator", None)
    return inner is not None and _takes_images(inner)
