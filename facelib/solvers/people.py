"""Columns that belong to people.

`people` (N,) numbers the person of each column, from 0 to K − 1, in ascending order.
"""

import numpy as np


def person_means(A: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(d, K) each person's mean column of A (d, N)."""
    return np.array([A[:, own].mean(axis=1) for own in blocks(people)]).T


def deviations(A: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(d, N) each column of A less its person's mean."""
    return A - person_means(A, people)[:, people]


def blocks(people: np.ndarray) -> list[slice]:
    """The run of columns of each person."""
    ends = np.flatnonzero(np.diff(people, prepend=-1, append=-1))
    return [slice(*pair) for pair in zip(ends[:-1], ends[1:], strict=True)]


def owners_of(D: list[np.ndarray]) -> np.ndarray:
    """(n,) the person of each column, once everyone's matrices D_k lie side by side."""
    return np.repeat(np.arange(len(D)), [D_k.shape[1] for D_k in D])
