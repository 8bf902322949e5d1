"""The checks that the public solvers make on their arguments."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike


def as_real(name: str, values: ArrayLike) -> np.ndarray:
    """The values as floats. NumPy alone would drop an imaginary part."""
    try:
        if not np.iscomplexobj(values := np.asarray(values)):
            return values.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers: {error}") from None
    raise ValueError(f"{name} is complex, but the solvers take only real numbers")


def checked_products(D: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """(q, n) the products of queries Y (d, q) or (d,) with atoms D (d, n), if both are sound."""
    if D.ndim != 2 or Y.ndim not in (1, 2) or len(D) != len(Y):
        raise ValueError(
            f"D of shape {D.shape} does not match Y of shape {Y.shape}: both must hold "
            "one sample per column, as faces.columns does"
        )
    with np.errstate(invalid="ignore"):
        C = np.atleast_2d(Y.T) @ D
        # A bad atom spoils a whole column of C, and a bad query a whole row.
        sound = math.isfinite(C[:1].sum() + C[:, :1].sum())
    if not sound:
        culprit = "Y" if np.isfinite(D).all() else "D"
        raise ValueError(f"{culprit} holds NaN or infinity; repair or drop those columns")
    return C


def checked_amounts(name: str, value: ArrayLike, n_atoms: int | None = None) -> np.ndarray:
    """A finite number from 0 up; or, if `n_atoms` is given, that or one for each atom."""
    amounts = as_real(name, value)
    if amounts.shape not in ((), (n_atoms,)):
        each = "" if n_atoms is None else f", or one for each of the {n_atoms} atoms"
        raise ValueError(f"{name} must be one number{each}, but has shape {amounts.shape}")
    if not all(0 <= amount < math.inf for amount in amounts.ravel().tolist()):
        raise ValueError(f"{name} must be a finite number from 0 up, not {value!r}")
    return amounts


def checked_signals(Y: ArrayLike) -> np.ndarray:
    """The signals (d, N) from which a dictionary is to be learned, if they are sound."""
    signals = as_real("Y", Y)
    if signals.ndim != 2 or not signals.size:
        raise ValueError(f"Y must hold one signal per column, but has shape {signals.shape}")
    if not np.isfinite(signals).all():
        raise ValueError("Y holds NaN or infinity; repair or drop those columns")
    return signals


def numbered_groups(groups: Iterable[Hashable], n_atoms: int) -> np.ndarray:
    """(n,) each atom's group, numbered from 0 in order of appearance."""
    seen: dict[Hashable, int] = {}
    try:
        numbers = np.array([seen.setdefault(label, len(seen)) for label in groups], int)
    except TypeError as error:
        raise ValueError(f"groups must hold one label for each atom: {error}") from None
    if len(numbers) != n_atoms or any(label != label for label in seen):
        raise ValueError(f"groups must hold one label, not NaN, for each of the {n_atoms} atoms")
    return numbers
