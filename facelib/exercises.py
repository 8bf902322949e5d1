"""The check that ends every exercise of the book."""

from collections.abc import Callable
from typing import Any


def check(answer: Any, is_right: Callable[[Any], object]) -> None:
    """Print "Not solved yet." while `answer` is None, and "Correct." if `is_right(answer)`.

    A wrong answer raises an AssertionError, so a broken solution fails its chapter.
    `is_right` returns one truth value, and may give a hint through an `assert` of its own.
    """
    if answer is None:
        print("Not solved yet.")
    elif is_right(answer):
        print("Correct.")
    else:
        raise AssertionError("Not right yet.")
