"""The loop of every model that learns."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

State = TypeVar("State")


def alternate(
    iterations: Iterator[tuple[float, State]], max_iter: int, tol: float
) -> tuple[np.ndarray, State]:
    """Run a model's iterations, each of which yields its objective and what it has learned.

    Stops after `max_iter`, or once the objective changes by less than `tol` of itself.
    Returns the objective after each iteration, and what the last one learned.
    """
    objective: list[float] = []
    while True:
        value, state = next(iterations)
        settled = bool(objective) and abs(objective[-1] - value) < tol * abs(value)
        objective.append(value)
        if settled or len(objective) == max_iter:
            return np.array(objective), state
