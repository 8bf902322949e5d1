"""Run models over repeated splits, into a table."""

import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..faces import Faces
from ..models.wrappers import Labelled, fit_model, is_search, steps, takes_generic
from ..parameters import check_whole
from ..progress import progress as progress_bar
from .protocols import Samples, Split, fixed_splits, random_splits
from .ranking import predict_and_rank

Models = Mapping[str, BaseEstimator]
Row = dict[str, Any]


def evaluate(
    models: Models,
    faces: Faces | None = None,
    per_person: int | Iterable[int] | None = None,
    repeats: int = 10,
    seed: int | None = 0,
    splits: Any = None,
    n_jobs: int | None = -1,
    progress: bool = True,
    generic: Any = None,
) -> pd.DataFrame:
    """Fit and score every model on the same splits.

    Parameters
    ----------
    models : dict
        scikit-learn classifiers, pipelines or searches, by name. One whose tags say that it takes
        3-D arrays gets images; the others get vectors.
    faces : Faces
        The faces to split at random.
    per_person : int or list of int
        The numbers of training images of each person.
    repeats : int
        The number of random splits for each of those numbers.
    seed : int or None
        Repeat r uses ``faces.split(per_person, seed + r)``, and the same seed for any
        ``random_state`` that a model leaves at None. None draws a fresh seed.
    splits : list or dict
        Fixed splits, in place of `faces`: a ``(train, test)`` pair, a list of pairs as repeats, or
        a dict with either for each named protocol. Each side is `Faces`, or ``(X, y)`` of features.
    n_jobs : int or None
        joblib's number of workers; -1 is one for each core.
    progress : bool
        Whether a long run shows a progress bar.
    generic : Faces or (X, y)
        Other people's faces, for the models that learn variation from them. The rest go without.

    Returns
    -------
    DataFrame
        One row per fit, with its ``accuracy`` (0 to 1), its times, and for each query the true
        person in ``labels``, the ``predictions`` and the true person's place in ``ranks``. A fit
        that fails is named in a warning, and its row has NaN for the accuracy and the reason
        under ``error``. An interrupted run returns the rows that it finished.
    """
    if seed is None:
        seed = int(np.random.default_rng().integers(2**31))
    check_whole(seed=seed)
    generic = None if generic is None else Samples.of(generic)
    if splits is None:
        splits = random_splits(faces, per_person, repeats, seed, generic)
    elif faces is None and per_person is None:
        splits = fixed_splits(splits, generic)
    else:
        raise ValueError("give either faces and per_person, or splits, not both")
    _check_models(models, splits, generic)

    sizes = {split.train.size for split in splits}
    ready = {size: _prepared(models, size, splits, generic) for size in sizes}
    others = None if generic is None else generic.arrays()
    tasks = (  # a generator, so that a split's pixels are copied only when a worker is free
        delayed(_run_split)(ready[train.size], train.arrays(), test.arrays(), others, columns, seed)
        for train, test, columns in splits
    )
    rows: list[Row] = []
    try:
        results = Parallel(n_jobs if len(splits) > 1 else 1, return_as="generator")(tasks)
        for new_rows in progress_bar(results, "splits", len(splits)) if progress else results:
            rows += new_rows
    except (KeyboardInterrupt, Exception) as stop:  # such as a worker that ran out of memory
        if not rows:
            raise
        warnings.warn(f"stopped by {stop!r}; returning {len(rows)} finished rows", stacklevel=2)
    for row in rows:
        if row["error"]:
            keys = [key for key in ("protocol", "per_person", "repeat") if key in row]
            where = ", ".join(f"{key}={row[key]}" for key in keys)
            warnings.warn(f"{row['model']} failed at {where}. {row['error']}", stacklevel=2)
    return pd.DataFrame(rows)


def _check_models(models: Models, splits: list[Split], generic: Samples | None) -> None:
    if not isinstance(models, Mapping) or not models:
        raise ValueError('models must map names to estimators, such as {"SRC": SRC()}')
    features = any(len(split.train.size) == 1 for split in splits)
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "predict"):
            raise ValueError(f"model {name!r} must be a classifier such as SRC(), not {model!r}")
        if features and _takes_images(model):
            raise ValueError(f"model {name!r} takes images, but the splits hold feature vectors")
    if generic is not None and not any(map(takes_generic, models.values())):
        raise ValueError(
            "none of these models takes generic faces; add one that does, such as ExtendedSRC(), "
            "or leave generic out"
        )


def _takes_images(model: BaseEstimator) -> bool:
    """Whether the tags of the model's first step, or of an estimator inside, ask for 3-D arrays."""
    first = steps(model)[0]
    if hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.three_d_array:
        return True
    return getattr(first, "estimator", None) is not None and _takes_images(first.estimator)


def _precomputed(model: BaseEstimator, images: np.ndarray) -> BaseEstimator:
    """A copy of the model whose first step is replaced by that step's `precompute(images)`."""
    if not (isinstance(model, Pipeline) or is_search(model)):
        return clone(model).precompute(images) if hasattr(model, "precompute") else model
    name, first = model.steps[0] if isinstance(model, Pipeline) else ("estimator", model.estimator)
    return clone(model).set_params(**{name: _precomputed(first, images)})


def _prepared(models: Models, size: tuple, splits: list[Split], generic: Samples | None) -> Models:
    """Unfitted models that have done their work once for each distinct image of this size."""
    models = {name: clone(model) for name, model in models.items()}
    if len(size) != 2 or not any(hasattr(steps(m)[0], "precompute") for m in models.values()):
        return models
    distinct: dict[int, np.ndarray] = {}
    for part in [side for train, test, _ in splits for side in (train, test)] + [generic]:
        if part is not None and part.size == size:
            distinct |= {key: part.pool[i] for key, i in zip(part.hashes, part.rows, strict=True)}
    images = np.stack([*distinct.values()])
    return {name: _precomputed(model, images) for name, model in models.items()}


def _run_split(
    models: Models,
    train: Labelled,
    test: Labelled,
    generic: Labelled | None,
    columns: Row,
    seed: int,
) -> list[Row]:
    """One row for each model."""
    people, labels = train[1].tolist(), tuple(test[1].tolist())
    mean = len(people) / len(set(people))
    split = {"per_person": int(mean) if mean % 1 == 0 else round(mean, 1)} | columns
    rows = []
    for name, model in models.items():
        others = generic if takes_generic(model) else None
        row = {"model": name} | split
        row |= dict.fromkeys(["accuracy", "fit_seconds", "predict_seconds"], np.nan)
        row |= {"n_train": len(people), "n_test": len(labels)}
        if generic is not None:
            row["n_generic"] = len(others[1]) if others else 0
        row |= {"error": "", "labels": labels, "predictions": (), "ranks": ()}
        try:
            row |= _fit_and_score(_seeded(model, seed + columns["repeat"]), train, test, others)
        except Exception as failure:
            row["error"] = f"{type(failure).__name__}: {failure}"
        rows.append(row)
    return rows


def _seeded(model: BaseEstimator, seed: int) -> BaseEstimator:
    """A fresh copy, with `seed` for each random_state that is None."""
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))


def _fit_and_score(
    model: BaseEstimator, train: Labelled, test: Labelled, generic: Labelled | None
) -> Row:
    def given(X: np.ndarray, y: np.ndarray) -> Labelled:
        rows = X if _takes_images(model) else X.reshape(len(X), -1)
        return rows.copy(), y  # a model may write into it

    start = time.perf_counter()
    fit_model(model, *given(*train), None if generic is None else given(*generic))
    fitted = time.perf_counter()
    predictions, ranks, seconds = predict_and_rank(model, *given(*test))
    return {
        "accuracy": float(np.mean(predictions == test[1])),
        "fit_seconds": fitted - start,
        "predict_seconds": seconds,
        "predictions": tuple(predictions.tolist()),
        "ranks": () if ranks is None else tuple(ranks.tolist()),
    }
