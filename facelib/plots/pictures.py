"""Faces, atoms and matrices as images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from .colors import RIGHT, WRONG
from .layout import axes_for, cell_size, finish
from .text import LINE, PAD, PAGE, plain, text_width, wrap


def gallery(
    images: ArrayLike,
    shape: tuple[int, int] | None = None,
    *,
    columns: int = 10,
    captions: Sequence[Any] | np.ndarray = (),
    row_labels: Sequence[Any] | np.ndarray = (),
    signed: ArrayLike = False,
    stretch: bool | None = None,
    correct: Sequence[bool | None] | np.ndarray = (),
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Show `images` (n, h, w), or the columns of a matrix (h·w, n) given their `shape`, row by row.

    `captions` (n,) go below the images. `row_labels` (rows,) go beside them and set the number
    of rows. `signed`, one flag or (n,), shows zero as mid-grey. `stretch` gives each image its
    own grey scale, as is the default for columns. `correct` (n,) frames images as right or wrong.
    """
    tiles = np.asarray(images, dtype=float)
    if shape is not None and tiles.shape[0] == shape[0] * shape[1]:
        tiles = tiles.T.reshape(-1, *shape)
    elif shape is not None or tiles.ndim != 3:
        raise ValueError(
            "gallery takes images (n, h, w), or columns (h·w, n) with shape=(h, w), "
            f"not {tiles.shape} with shape={shape}"
        )
    n, h, w = tiles.shape
    columns = max(1, -(-n // len(row_labels)) if len(row_labels) else min(columns, n))
    rows = max(1, -(-n // columns))
    signed = np.broadcast_to(signed, n)
    stretch = shape is not None if stretch is None else stretch

    # Captions keep their size as the images shrink, so find the images' size first.
    width, height = (PAGE, 130 * rows + 4 * LINE) if ax is None else cell_size(ax)
    width -= 4 * PAD + max((text_width(plain(label)) for label in row_labels), default=0)
    height -= 3 * LINE
    pitch = 1.08 * w
    marks = [{True: "✓ ", False: "✗ ", None: ""}[flag] for flag in correct] or [""] * n
    texts = [mark + str(text) for mark, text in zip(marks, list(captions) or [""] * n, strict=True)]
    zoom = min(width / columns / pitch, height / rows / h)
    for _ in range(2):
        wrapped = [wrap(text, zoom * pitch, 8.5) for text in texts]
        below = 4 + 11 * max((text.count("\n") + 1 for text in wrapped if text), default=0)
        zoom = min(zoom, max(height / rows - below, 10) / h)
    step_x, step_y = int(np.ceil(pitch)), h + int(np.ceil(below / zoom))
    ax = axes_for(ax, settings, height=(rows * step_y * zoom + 3 * LINE) / 72)

    mosaic = np.ones((rows * step_y, columns * step_x))  # one image draws far faster than n
    for i, tile in enumerate(tiles):
        y, x = i // columns * step_y, i % columns * step_x
        peers = tile if stretch else tiles[signed == signed[i]]
        high = np.abs(peers).max() or 1
        low = -high if signed[i] else min(peers.min(), 0)
        mosaic[y : y + h, x : x + w] = (tile - low) / (high - low)
        if wrapped[i]:
            ax.text(x + w / 2, y + h + 3 / zoom, plain(wrapped[i]), ha="center", va="top", size=8.5)
        if marks[i]:
            color = RIGHT if correct[i] else WRONG
            ax.add_artist(Rectangle((x, y), w, h, fill=False, color=color, lw=2.5, clip_on=False))
    extent = (0, columns * step_x, rows * step_y, 0)
    ax.imshow(mosaic, "gray", vmin=0, vmax=1, extent=extent, interpolation="nearest")
    ax.set(xticks=[], frame_on=False, anchor="N")
    ax.set_yticks(np.arange(len(row_labels)) * step_y + h / 2, map(plain, row_labels))
    ax.tick_params(length=0)
    return finish(ax, settings)


def heatmap(
    matrix: ArrayLike,
    *,
    row_labels: Sequence[Any] | np.ndarray = (),
    column_labels: Sequence[Any] | np.ndarray = (),
    signed: bool = False,
    limit: float | None = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Show `matrix` (m, n) in colours that end at `limit`, and at -`limit` if it is `signed`."""
    ax, matrix = axes_for(ax, settings), np.asarray(matrix, dtype=float)
    high = limit or (np.nanmax(np.abs(matrix)) if signed else np.nanmax(matrix)) or 1
    colors, low = ("RdBu_r", -high) if signed else ("Blues", None)
    image = ax.imshow(matrix, colors, vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    scale = ax.inset_axes((1.03, 0, 0.04, 1))
    ax.figure.colorbar(image, cax=scale, ticks=ticker.MaxNLocator(4), format="{x:.3g}")
    ax.locator_params(integer=True)
    for axis, labels in [(ax.yaxis, row_labels), (ax.xaxis, column_labels)]:
        if len(labels):
            axis.set_ticks(range(len(labels)), [plain(label) for label in labels])
    return finish(ax, settings)
