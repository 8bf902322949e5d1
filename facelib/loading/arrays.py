"""Images and labels from a .mat or .npz file."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from .detection import find_face
from .images import Size, check_size, to_levels


def read_arrays(
    path: Path, shape: Size | None, names: tuple[str, str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """(n, h, w) upright images as grey levels, and their (n,) labels."""
    matlab = path.suffix.lower() == ".mat"
    try:
        pixels, labels = _choose(dict(_variables(_read(path, matlab))), names)
        images = to_levels(_samples_first(pixels, len(labels)))
        if images.ndim == 2:
            images = _unflatten(images, shape, matlab)
        elif images.ndim == 4 and images.shape[3] == 3:
            images = images @ np.array([0.299, 0.587, 0.114], np.float32)  # RGB to grey
        if images.ndim != 3 or (shape is not None and tuple(shape) != images.shape[1:]):
            raise ValueError(f"each image has shape {images.shape[1:]}, not {shape or '(h, w)'}")
        return images, _tidy(labels)
    except Exception as error:  # the readers fail in many ways, and never name the file
        raise ValueError(f"cannot load {path}: {error}") from error


def _read(path: Path, matlab: bool) -> dict[str, Any]:
    if matlab:
        from pymatreader import read_mat

        return read_mat(path)
    with path.open("rb") as file:
        return dict(np.load(file, allow_pickle=False))  # unpickling can run any code


def _variables(contents: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in contents.items():
        if isinstance(value, dict):  # a MATLAB struct
            yield from _variables(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            with suppress(ValueError):  # a cell array of unequal parts is not an array
                yield prefix + name, np.squeeze(value)


def _choose(
    variables: dict[str, np.ndarray], names: tuple[str, str] | None
) -> tuple[np.ndarray, np.ndarray]:
    pairs = [
        (images, labels)
        for images, x in sorted(variables.items())
        for labels, y in sorted(variables.items())
        if x.ndim > 1 and x.dtype.kind in "biuf" and y.ndim == 1 and len(y) in x.shape
        if x.size >= 16 * len(y) > 0  # fewer numbers than that are no picture
        if names is None or tuple(names) == (images, labels)
    ]
    if len(pairs) == 1:
        return variables[pairs[0][0]], variables[pairs[0][1]]
    held = ", ".join(f"{name} {value.shape}" for name, value in variables.items())
    if pairs:
        choices = " or ".join(f"arrays={pair}" for pair in pairs)
        raise ValueError(f"it holds {held}; choose the images and labels with {choices}")
    wanted = "no two of these are" if names is None else f"arrays={names!r} does not name"
    raise ValueError(f"it holds {held}; {wanted} equal-sized images and a vector of their labels")


def _samples_first(pixels: np.ndarray, n: int) -> np.ndarray:
    axes = [axis for axis, length in enumerate(pixels.shape) if length == n]
    if len(axes) > 1:  # neighbouring images differ more than neighbouring pixels do
        axes.sort(key=lambda axis: -np.abs(np.diff(pixels.astype(float), axis=axis)).mean())
    return np.moveaxis(pixels, axes[0], 0)


def _unflatten(rows: np.ndarray, shape: Size | None, matlab: bool) -> np.ndarray:
    d = rows.shape[1]
    height, width = (isqrt(d), isqrt(d)) if shape is None else check_size(shape, "shape")
    if height * width != d:
        raise ValueError(
            f"images of {d} pixels are not {height} x {width}; pass their shape=(height, width)"
        )
    by_row, by_column = rows.reshape(-1, height, width), rows.reshape(-1, width, height).mT
    # MATLAB flattens column by column and NumPy row by row, but data get converted between them.
    readings = [by_column, by_row] if matlab else [by_row, by_column]
    for images in readings:
        if find_face(images.mean(axis=0)) is not None:
            return images
    warnings.warn(
        f"read as {height} x {width} pixels, the average image does not look like a face; "
        "view the images, and check shape=(height, width)",
        stacklevel=4,
    )
    return readings[0]


def _tidy(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind in "SU":
        return np.strings.strip(labels.astype(str))  # MATLAB pads text to one length
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("some labels are NaN or infinite; drop those images")
    return labels.astype(int) if (labels == labels.astype(int)).all() else labels
