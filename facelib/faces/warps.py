"""Shifting, turning and scaling images, as in chapter 13.

A place in an image is the complex number z = across + i·down, measured from the centre in
half-heights. A warp is a pair (a, b): the new image shows at z what the old one shows at az + b.
"""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..parameters import check_weights, rule
from ..solvers.compiled import compiled
from .collection import as_images

__all__ = ["STILL", "compose", "inverse", "warp"]

STILL = np.array([1, 0], complex)  # the warp that changes nothing


def misalign(
    images: ArrayLike, shift: float = 4, degrees: float = 10, scale: float = 0.1, seed: int = 0
) -> np.ndarray:
    """Copies of images (n, h, w) or (h, w), as floats in [0, 1], each moved at random by `seed`.

    Each is shifted by up to `shift` pixels across and down, turned by up to `degrees`, and enlarged
    or shrunk by up to the share `scale`. Where the image runs out, its border is repeated.
    """
    check_weights(shift=shift, degrees=degrees)
    rule("a share from 0 to under 1", Real, lambda value: 0 <= value < 1)(scale=scale)
    faces = as_images(images)
    across, down, turn, zoom = np.random.default_rng(seed).uniform(-1, 1, (len(faces), 4)).T
    a = (1 + scale * zoom) * np.exp(1j * np.radians(degrees * turn))
    b = shift * (across + 1j * down) / (faces.shape[1] / 2)
    return warp(faces, inverse(np.c_[a, b])).reshape(np.shape(images))


def compose(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, 2) the warps that do what the `first` and then the `second` (n, 2) do to an image."""
    return first[:, :1] * second + first * [0, 1]


def inverse(warps: np.ndarray) -> np.ndarray:
    """(n, 2) the warps that undo these."""
    return np.c_[1 / warps[:, 0], -warps[:, 1] / warps[:, 0]]


def warp(images: ArrayLike, warps: ArrayLike) -> np.ndarray:
    """The images (n, h, w), each under its own of the `warps` (n, 2)."""
    images, warps = np.ascontiguousarray(images, float), np.ascontiguousarray(warps, complex)
    if images.ndim != 3 or warps.shape != (len(images), 2) or not np.isfinite(warps).all():
        raise ValueError(
            "warp takes images (n, h, w) and finite warps (n, 2), "
            f"not shapes {images.shape} and {warps.shape}"
        )
    _, height, width = images.shape
    return sample(images[..., None], warps, height, width, width / height)[..., 0]


@compiled
def sample(
    maps: np.ndarray, warps: np.ndarray, rows: int, columns: int, aspect: float
) -> np.ndarray:
    """(n, rows, columns, channels) warped maps on an even grid, by bilinear interpolation.

    The n `warps` take the `maps` (any, h, w, channels) in turn. Whatever their own size, the maps
    cover an image whose width is `aspect` times its height.
    """
    _, h, w, channels = maps.shape
    out = np.empty((len(warps), rows, columns, channels), maps.dtype)
    for i in range(len(warps)):
        source, a, b = maps[i % len(maps)], warps[i, 0], warps[i, 1]
        step = a * aspect * 2 / columns
        for row in range(rows):
            start = a * complex(-aspect, (2 * row + 1) / rows - 1) + b + step / 2
            for column in range(columns):
                z = start + column * step
                x = min(max((z.real + aspect) * (w / 2 / aspect) - 0.5, 0), w - 1)
                y = min(max((z.imag + 1) * (h / 2) - 0.5, 0), h - 1)
                left, top = int(x), int(y)
                right, low, u, v = min(left + 1, w - 1), min(top + 1, h - 1), x - left, y - top
                upper, lower = source[top], source[low]
                for c in range(channels):
                    above = upper[left, c] + u * (upper[right, c] - upper[left, c])
                    below = lower[left, c] + u * (lower[right, c] - lower[left, c])
                    out[i, row, column, c] = above + v * (below - above)
    return out
