"""A set of labelled face images."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_counts
from ..solvers.linalg import unit_columns
from .saving import write_saved


def as_images(images: ArrayLike) -> np.ndarray:
    """A copy of grey images (n, h, w), or of one (h, w), as (n, h, w) floats in [0, 1].

    Integers run from 0 to 255, and so does an image of floats with a pixel above 2. Any other
    runs from 0 to 1, and is scaled back if it overshoots. No image depends on its batch.
    """
    if isinstance(images, Faces):
        raise ValueError("expected images, but got Faces; pass faces.images")
    pixels = np.asarray(images)
    _check_grey(pixels)
    if pixels.ndim == 2:
        pixels = pixels[None]
    if not np.isfinite(pixels).all():
        raise ValueError("images hold NaN or infinity; repair or drop those images")
    if pixels.size and (pixels.min() < 0 or pixels.max() > 255):
        raise ValueError(
            f"images must run from 0 to 1 or from 0 to 255, but these run from {pixels.min():g} "
            f"to {pixels.max():g}; clip negative values, or divide by the level of white"
        )
    brightest = pixels.max(axis=(1, 2), keepdims=True, initial=1)
    white = np.where((brightest > 2) | (pixels.dtype.kind in "iu"), 255, brightest)
    return np.divide(pixels, white, dtype=float, order="C")


def as_stack(images: ArrayLike) -> np.ndarray:
    """(n, h, w) from one image or several. A stack may be huge, so only its blocks are copied."""
    if isinstance(images, Faces):
        raise ValueError("expected images, but got Faces; pass faces.images")
    stack = np.asarray(images)
    if stack.size == 0:
        raise ValueError("there are no images (0 samples); check the selection that made them")
    may_be_colour = stack.shape[-1:] <= (4,)
    return stack if stack.ndim == 3 and not may_be_colour else as_images(stack)


def _check_grey(pixels: np.ndarray) -> None:
    shape = pixels.shape
    if pixels.dtype.kind not in "biuf":
        remedy = f"these hold {pixels.dtype}, not numbers; read files with load_images"
    elif pixels.ndim == 4 or (pixels.ndim == 3 and shape[2] <= 4 and shape[1] > 4 * shape[2]):
        remedy = "if the last axis is colour (RGB), average it away"
    elif pixels.ndim not in (2, 3) or (pixels.ndim == 2 and shape[1] > 4 * shape[0]):
        remedy = "if these are vectors, reshape them, or pass faces.images"
    else:
        return
    raise ValueError(f"images must be grey, of shape (n, height, width), not {shape}; {remedy}")


class Faces:
    """Grey images of one size, and who is in each.

    Parameters
    ----------
    images : array of shape (n, h, w)
        From 0 to 1 or from 0 to 255; kept as floats in [0, 1].
    labels : array of shape (n,)
        The person in each image.
    names : array of shape (n,), optional
        Each image's file; by default its position.
    cropped : bool
        Whether the faces were cut out of larger photos.

    Notes
    -----
    ``faces[mask]`` selects images. ``faces + newcomers`` joins two sets of one size and framing;
    if one is labelled by numbers and the other by text, all labels become text.
    """

    def __init__(
        self,
        images: ArrayLike,
        labels: ArrayLike,
        names: ArrayLike | None = None,
        cropped: bool = False,
    ) -> None:
        self.images = as_images(images)
        if np.ndim(images) == 2:
            raise ValueError("Faces needs images of shape (n, height, width); reshape any vectors")
        self.labels = np.array(labels)
        self.names = np.array(range(len(self)) if names is None else names, dtype=str)
        self.cropped = cropped
        for what, values in [("labels", self.labels), ("names", self.names)]:
            if values.shape != (len(self),):
                raise ValueError(
                    f"{len(self)} images need {what} of shape ({len(self)},), not {values.shape}"
                )

    @property
    def size(self) -> tuple[int, int]:
        """(height, width) of each image."""
        return self.images.shape[1], self.images.shape[2]

    @property
    def people(self) -> np.ndarray:
        """(K,) the distinct labels, in the order in which they first appear."""
        return np.array(list(dict.fromkeys(self.labels.tolist())), self.labels.dtype)

    @property
    def vectors(self) -> np.ndarray:
        """(n, h·w) one image per row, for estimators."""
        return self.images.reshape(len(self), self.size[0] * self.size[1])

    @property
    def columns(self) -> np.ndarray:
        """(h·w, n) one image per column, scaled to unit length, for formulas."""
        return unit_columns(self.vectors.T)

    def split(self, per_person: int, seed: int = 0) -> tuple[Faces, Faces]:
        """Draw `per_person` training images of everyone; return them, and the rest as queries."""
        check_counts(per_person=per_person)
        rng = np.random.default_rng(seed)
        train = np.zeros(len(self), dtype=bool)
        for person in self.people:
            own = np.flatnonzero(self.labels == person)
            if len(own) <= per_person:
                raise ValueError(
                    f"per_person={per_person} needs {per_person + 1} images of everyone, to leave "
                    f"a query, but person {person} has {len(own)}; ask for fewer, or drop them"
                )
            train[rng.permutation(own)[:per_person]] = True
        return self[train], self[~train]

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz file, with no pickle, that `load_faces` gives back whole.

        If writing fails, an earlier file of that name is left as it was.
        """
        write_saved(Path(path), self.images, self.labels, self.names, self.cropped)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, which: Any) -> Faces:
        rows = np.atleast_1d(np.arange(len(self))[which])
        return Faces(self.images[rows], self.labels[rows], self.names[rows], self.cropped)

    def __add__(self, other: Faces) -> Faces:
        if self.size != other.size:
            raise ValueError(
                f"cannot join faces of size {self.size} and {other.size}; "
                f"load the newcomers with size={self.size}"
            )
        if self.cropped != other.cropped:
            raise ValueError(
                "only one of these sets was cut out of larger photos, so they frame faces "
                "differently; load both with detect=True. If they are framed alike, as "
                "images from find_faces are, say so: Faces(images, labels, cropped=like.cropped)"
            )
        return Faces(
            np.concatenate([self.images, other.images]),
            np.array(self.labels.tolist() + other.labels.tolist()),
            np.concatenate([self.names, other.names]),
            self.cropped,
        )

    def __repr__(self) -> str:
        origin = "cut out of larger photos" if self.cropped else "not cut out of larger photos"
        height, width = self.size
        return (
            f"Faces({len(self.people)} people, {len(self)} images, {height} x {width} pixels, "
            f"{origin})"
        )
