"""What estimators check, and the one place where rows become unit columns."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from inspect import get_annotations
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..parameters import check_counts, check_positive, check_weights, check_whole
from ..solvers.linalg import unit_columns

MAX_TRAINING = 20_000

Estimator = TypeVar("Estimator")


@contextmanager
def assigned_last(estimator: Estimator) -> Iterator[Estimator]:
    """Give an unfitted draft. The estimator changes only if its fit ends well, and then at once."""
    draft = copy(estimator)
    draft.__dict__ = {name: value for name, value in vars(draft).items() if not name.endswith("_")}
    yield draft
    estimator.__dict__ = draft.__dict__


def check_option(name: str, value: Any, options: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


# A parameter that is declared with one of these types is checked when its estimator is fitted.
Weight = Annotated[float, check_weights]
Positive = Annotated[float, check_positive]
Count = Annotated[int, check_counts]
CountFromZero = Annotated[int, check_whole]
CountOrNone = Annotated[int | None, check_counts]
PositiveOrNone = Annotated[float | None, check_positive]


def check_declared(estimator: BaseEstimator) -> None:
    """Check each parameter of the estimator against the type that its class declares."""
    declared = ChainMap(*map(get_annotations, type(estimator).__mro__))
    for name, value in estimator.get_params(deep=False).items():
        for check in getattr(declared.get(name), "__metadata__", ()):
            if not (value is None and isinstance(value, declared[name].__origin__)):
                check(**{name: value})


def check_training_size(n: int) -> None:
    if n > MAX_TRAINING:
        raise ValueError(
            f"{n:,} training vectors are over the limit of {MAX_TRAINING:,}: these models compare "
            "every pair, so memory grows with the square. Keep fewer images of each person"
        )


def check_rows(estimator: BaseEstimator, X: Any, fitting: bool = False) -> np.ndarray:
    """X as finite numbers, one sample per row. `as_columns` then readies it for the formulas."""
    shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
    if len(shape) > 2:
        raise ValueError(
            f"expected one vector per row, but got images of shape {shape}; "
            "pass faces.vectors, or wrap the model in FaceRecognizer"
        )
    if shape[:1] == (0,):
        raise ValueError("X holds no samples (0 sample(s)); check the selection that made it")
    if fitting:
        check_training_size(shape[0] if shape else 0)
    else:
        check_is_fitted(estimator)
        if len(shape) == 2 and shape[1] != estimator.n_features_in_:
            raise ValueError(
                f"X has {shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{estimator.n_features_in_} features as input; give the queries the same size "
                "in pixels as the training faces"
            )
    rows = validate_data(estimator, X, reset=fitting, ensure_all_finite=False)
    broken = np.flatnonzero(~np.isfinite(rows).all(axis=1))
    if len(broken):
        raise ValueError(f"X holds NaN or infinity, first in row {broken[0]}; repair or drop it")
    if fitting and not rows.any():
        raise ValueError("every training image is black; check how they were loaded")
    return rows


def checked_codes(name: str, coder: Any, D: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """The codes of Y over D by a user's coder, which gets copies and must return sound numbers."""
    codes, shape = np.asarray(coder(D.copy(), Y.copy()), dtype=float), (D.shape[1], Y.shape[1])
    if codes.shape != shape or not np.isfinite(codes).all():
        raise ValueError(
            f"{name} must return finite codes of shape {shape}, with a row for each atom and a "
            f"column for each face; it returned shape {codes.shape}"
        )
    return codes


def as_columns(rows: np.ndarray) -> np.ndarray:
    """(d, n) the samples as columns of unit length."""
    return unit_columns(np.ascontiguousarray(rows, dtype=float).T)


def check_labels(y: ArrayLike | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted, and the number of each of the n samples' person."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None; give the labels")
    labels = column_or_1d(y, warn=True)
    if len(labels) != n:
        raise ValueError(f"inconsistent numbers of samples: {n} faces but {len(labels)} labels")
    if pd.isna(labels).any() or labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("some labels are missing (None, NaN or infinity); drop those faces")
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise ValueError("Unknown label type: continuous. Labels must name people")
    people = pd.factorize(labels, sort=True)[0]  # unlike np.unique, it can sort numbers with text
    return labels[np.unique(people, return_index=True)[1]], people


def labelled_columns(rows: np.ndarray, y: ArrayLike | None) -> tuple[np.ndarray, ...]:
    """A (d, N) sorted by person, `people` (N,), and the distinct labels (K,)."""
    classes, people = check_labels(y, len(rows))
    order = np.argsort(people, kind="stable")
    return as_columns(rows[order]), people[order], classes


def check_several_people(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"all training faces show one person, {classes[0]} (1 class), so there is nobody to "
            "tell them from; add faces of at least one other person"
        )
