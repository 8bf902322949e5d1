"""Drawn disguises, for trying a model on covered faces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_counts, check_shares
from .collection import Faces, as_images

USUAL_AMOUNT = {"sunglasses": 0.2, "scarf": 0.33, "block": 0.2}


def occlude(images: ArrayLike, kind: str, amount: float | None = None, seed: int = 0) -> np.ndarray:
    """Copies of images (n, h, w) or (h, w), as floats in [0, 1], with part of each face covered.

    `kind` is "sunglasses", "scarf" or "block". `amount` is about the share of the image covered;
    None gives a lifelike size. Place, shade and pattern vary from image to image, by `seed`.
    """
    if kind not in USUAL_AMOUNT:
        raise ValueError(f"kind must be one of {', '.join(map(repr, USUAL_AMOUNT))}, not {kind!r}")
    amount = USUAL_AMOUNT[kind] if amount is None else amount
    check_shares(amount=amount)
    faces = as_images(np.asarray(images)[None] if np.ndim(images) == 2 else images)
    n, height, width = faces.shape
    down, across = (np.arange(height)[:, None] + 0.5) / height, (np.arange(width) + 0.5) / width
    u, v, shade = np.random.default_rng(seed).random((n, 3)).T[..., None, None]

    if kind == "sunglasses":
        covered, paint = _sunglasses(down - 0.4 - 0.03 * v, across - 0.49 - 0.02 * u, amount, shade)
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
    kinds: str | Sequence[str] = ("scarf", "sunglasses"),
) -> Faces:
    """The faces with the first of each run of `every` images covered, by the `kinds` in turn.

    On a training set sorted by person, `every=per_person` covers one image of each person.
    """
    check_counts(every=every)
    kinds = [kinds] if isinstance(kinds, str) else kinds
    images = faces.images.copy()
    for turn, kind in enumerate(kinds):
        chosen = slice(turn * every, None, len(kinds) * every)
        images[chosen] = occlude(images[chosen], kind, amount, seed + turn)
    return Faces(images, faces.labels, faces.names, faces.cropped)


def _sunglasses(
    down: np.ndarray, across: np.ndarray, amount: float, shade: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What is covered, and its grey levels. `down` and `across` start between the eyes."""
    half_height, half_width = 0.65 * amount, 0.21
    x, y = (np.abs(across) - 0.23) / half_width, down / (half_height + 1e-9)  # ±1 at a lens's rim
    lenses = np.abs(x) ** 3 + np.abs(y) ** 3 < 1
    frame = (y > -0.85) & (y < -0.35)  # the bridge and the arms, from one side to the other
    # One lamp is reflected at the same place in both lenses.
    from_glint = np.hypot((np.sign(across) * x - shade + 0.5) / 0.2, (y + 0.25) / 0.25)
    glints = 0.85 * np.exp(-(from_glint**2))
    return lenses | frame, 0.02 + 0.08 * shade + glints
