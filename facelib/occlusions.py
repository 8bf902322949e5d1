"""Drawn disguises, for trying a model on covered faces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .faces import Faces, as_images

USUAL_AMOUNT = {"sunglasses": 0.16, "scarf": 0.33, "block": 0.2}


def occlude(images: ArrayLike, kind: str, amount: float | None = None, seed: int = 0) -> np.ndarray:
    """Copies of images (n, h, w) or (h, w), as floats in [0, 1], with part of each face covered.

    `kind` is "sunglasses", "scarf" or "block". `amount` is about the share of the image covered;
    None gives a lifelike size. Place, shade and pattern vary from image to image, by `seed`.
    """
    if kind not in USUAL_AMOUNT:
        raise ValueError(f"kind must be one of {', '.join(map(repr, USUAL_AMOUNT))}, not {kind!r}")
    amount = USUAL_AMOUNT[kind] if amount is None else amount
    if not 0 <= amount <= 1:
        raise ValueError(f"amount must be a share from 0 to 1, not {amount!r}")
    faces = as_images(np.asarray(images)[None] if np.ndim(images) == 2 else images)
    n, height, width = faces.shape
    down, across = (np.arange(height)[:, None] + 0.5) / height, (np.arange(width) + 0.5) / width
    u, v, shade = np.random.default_rng(seed).random((n, 3)).T[..., None, None]

    if kind == "sunglasses":
        from_lens = np.hypot(
            np.abs(across - 0.49 - 0.02 * u) - 0.19, 1.4 * (down - 0.43 - 0.03 * v)
        )
        covered, paint = from_lens < np.sqrt(0.7 * amount / np.pi), 0.02 + 0.08 * shade
    elif kind == "scarf":
        sag = 0.3 * (1 / 12 - (across - 0.5) ** 2) + 0.1 * (v - 0.5)
        covered = 1 - down < amount * (1 - sag)
        paint = 0.08 + 0.15 * shade + 0.05 * np.sin(50 * down + 10 * across + 6 * u)
    else:
        side = np.sqrt(amount)
        top, left = v * (1 - side), u * (1 - side)
        covered = (top <= down) & (down < top + side) & (left <= across) & (across < left + side)
        paint = shade
    return np.where(covered, paint, faces).reshape(np.shape(images))


def disguise(
    faces: Faces,
    every: int = 1,
    seed: int = 0,
    amount: float | None = None,
    kinds: Sequence[str] = ("scarf", "sunglasses"),
) -> Faces:
    """The faces with the first of each run of `every` images covered, by the `kinds` in turn.

    On a training set sorted by person, `every=per_person` covers one image of each person.
    """
    if every < 1:
        raise ValueError(f"every must be a whole number from 1 up, not {every!r}")
    images = faces.images.copy()
    for turn, kind in enumerate(kinds):
        chosen = slice(turn * every, None, len(kinds) * every)
        images[chosen] = occlude(images[chosen], kind, amount, seed + turn)
    return Faces(images, faces.labels, faces.names, faces.cropped)
