"""What a parameter may be. Each check takes values by name, as in ``check_counts(folds=5)``."""

from collections.abc import Callable
from math import inf
from numbers import Integral, Real
from typing import Any

from numpy import bool_


def rule(words: str, kind: Any, holds: Callable[[Any], bool]) -> Callable[..., None]:
    """A check that each value is of this `kind`, and that the condition `holds` for it."""

    def check(**values: Any) -> None:
        for name, value in values.items():
            if not (isinstance(value, kind) and holds(value)):
                raise ValueError(f"{name} must be {words}, not {value!r}")

    return check


check_weights = rule("a finite number from 0 up", Real, lambda value: 0 <= value < inf)
check_positive = rule("a finite number above 0", Real, lambda value: 0 < value < inf)
check_rates = rule("between 0 and 1", Real, lambda value: 0 < value < 1)
check_shares = rule("a share from 0 to 1", Real, lambda value: 0 <= value <= 1)
check_counts = rule("a whole number from 1 up", Integral, lambda value: value >= 1)
check_whole = rule("a whole number from 0 up", Integral, lambda value: value >= 0)
check_flags = rule("True or False", Integral | bool_, lambda value: value in (True, False))
