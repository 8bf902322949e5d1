"""From images to vectors that change little with the light, the pose and the expression."""

import numpy as np


def pixels(images: np.ndarray) -> np.ndarray:
    """(n, h·w) the grey levels of images (n, h, w), as they are."""
    return images.reshape(len(images), -1)


def gradients(images: np.ndarray) -> np.ndarray:
    """(n, d) how much edge of each direction lies around each point of images (n, h, w)."""
    h, w = images.shape[1:]
    grey = (images / (images.max(axis=(1, 2), keepdims=True) + 1e-9)) ** 0.25
    dy, dx = np.gradient(_pool(grey, 0.7, h, w), axis=(1, 2))
    size = np.hypot(dy, dx)
    size /= _pool(size, 4, h, w) + 0.3 * size.mean(axis=(1, 2), keepdims=True) + 1e-9
    turns = np.arctan2(dy, dx)[:, None] * (4 / np.pi) - np.arange(8)[:, None, None]
    maps = size[:, None] * np.maximum(0, 1 - np.abs((turns + 4) % 8 - 4))
    grids = [_pool(maps, 0.6 * s * h / 56, 56 // s, max(1, 56 * w // h // s)) for s in (3, 6)]
    return np.sqrt(np.hstack([pixels(grid) for grid in grids]))


def _pool(maps: np.ndarray, sigma: float, rows: int, columns: int) -> np.ndarray:
    def weights(n: int, m: int) -> np.ndarray:
        gaps = (np.arange(m)[:, None] + 0.5) * n / m - 0.5 - np.arange(n)
        bell = np.exp(-0.5 * (gaps / sigma) ** 2)
        return bell / bell.sum(axis=1, keepdims=True)

    return weights(maps.shape[-2], rows) @ maps @ weights(maps.shape[-1], columns).T
