"""Figures, their margins and their legends."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.transforms import offset_copy

from .text import DPI, LINE, PAD, PAGE, fit_label, plain, text_width
from .ticks import LogTicks, quick_ticks


def panels(
    title: str = "",
    columns: int = 1,
    rows: int = 1,
    *,
    widths: Sequence[float] | None = None,
    heights: Sequence[float] | None = None,
    height: float | None = None,
) -> tuple[Figure, Any]:
    """Make a figure whose `title` states its finding; return it and its axes, as `plt.subplots`.

    `widths` (columns,) and `heights` (rows,) are relative; `height` is the figure's, in inches.
    """
    size = (PAGE / 72, height or 0.8 + 2.7 * rows)
    figure = plt.figure(figsize=size, dpi=DPI, layout=_Margins())
    figure.suptitle(plain(title), y=1 - PAD / 72 / size[1], size=12, weight="bold")
    grid = figure.add_gridspec(
        rows, columns, width_ratios=widths, height_ratios=heights, wspace=0, hspace=0
    )
    axes = grid.subplots()
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return figure, axes


def legend(ax: Axes) -> Axes:
    """Name all that has a label in a legend below `ax`, where it hides no data."""
    labels = ax.get_legend_handles_labels()[1]
    if labels:
        across = max(1, int((cell_size(ax)[0] - 2 * PAD) / (max(map(text_width, labels)) + 28)))
        spacing = {"columnspacing": 1, "handletextpad": 0.4, "labelspacing": 0.3, "borderpad": 0}
        box = ax.legend(loc="upper center", ncols=across, fontsize=9, frameon=False, **spacing)
        box.set_gid("below")
    return ax


def axes_for(ax: Axes | None, settings: dict[str, Any], height: float | None = None) -> Axes:
    return panels(settings.pop("title", ""), height=height)[1] if ax is None else ax


def finish(ax: Axes, settings: dict[str, Any]) -> Axes:
    ax.set(**{key: settings.pop(key) for key in ("xscale", "yscale") if key in settings})
    texts = {key: plain(settings[key]) for key in ("title", "xlabel", "ylabel") if key in settings}
    ax.set(**settings | texts)
    return legend(ax)


def cell_size(ax: Axes) -> np.ndarray:
    """(width, height) of the panel's cell, below a title of two lines."""
    return _share(ax)[2:] * (ax.figure.figure.get_size_inches() * 72 - [0, 2 * LINE + PAD])


class _Margins(LayoutEngine):
    """Wrap titles, and size margins by the text in them.

    Matplotlib's own engines draw the figure to measure it, which takes too long for a slider.
    """

    _adjust_compatible = _colorbar_gridspec = False

    def execute(self, fig: Figure) -> None:
        page = fig.get_size_inches() * 72
        page_top = page[1] - PAD - fit_label(fig.texts[0], 0.86 * page[0])  # bold type is wider
        grid = [(ax, spec) for ax in fig.axes if (spec := ax.get_subplotspec())]
        needs = [self._needs(ax) for ax, _ in grid]
        for (ax, spec), (left, right, _, _, ticks) in zip(grid, needs, strict=True):
            row = [n for (_, s), n in zip(grid, needs, strict=True) if s.rowspan == spec.rowspan]
            top = max(need[2] for need in row)
            bottom = max(need[3] for need in row) if ax.get_frame_on() else PAD
            x, y, width, height = _share(ax) * np.tile([page[0], page_top], 2)
            box = [
                x + left,
                y + bottom,
                max(width - left - right, 1),
                max(height - top - bottom, 1),
            ]
            ax.set_position(tuple(box / np.tile(page, 2)))
            # Placing the labels here spares Matplotlib from measuring every tick again.
            ax.xaxis.set_label_coords(0.5, 0, _shifted(ax, 0, -ticks[0]))
            ax.yaxis.set_label_coords(0, 0.5, _shifted(ax, -ticks[1], 0))
            if (key := ax.get_legend()) and key.get_gid() == "below":
                drop = ticks[0] + LINE * len(ax.get_xlabel().splitlines()) - 2
                key.set_bbox_to_anchor((0.5, 0), _shifted(ax, (right - left) / 2, -drop))

    @staticmethod
    def _needs(ax: Axes) -> tuple[float, float, float, float, tuple[float, float]]:
        """The left, right, top and bottom margins, and the room that the x and y ticks take."""
        width, height = cell_size(ax)
        xs, ys = quick_ticks(ax.xaxis), quick_ticks(ax.yaxis)
        # Steps of 8 points keep the axes still while a slider changes the numbers on them.
        beside = 8 * np.ceil(max(map(text_width, ys)) / 8) + 10 if ys else 2
        left = PAD + beside + fit_label(ax.yaxis.label, height - 4 * LINE)
        widest = max(map(text_width, xs), default=0)
        right = 50 + 0.07 * width if ax.child_axes else max(14, widest / 2)
        room, under = width - left - right, LINE + 8.0 if xs else 4.0
        if len(xs) * (widest + 2) > room:
            locator, fitting = ax.xaxis.get_major_locator(), max(2, int(room / (widest + 4)))
            if isinstance(locator, ticker.MaxNLocator):
                locator.set_params(nbins=fitting)
            elif isinstance(locator, LogTicks):
                locator.most = fitting
            else:
                ax.tick_params("x", labelrotation=90)
                under = widest + 12
        room += PAD if ax.child_axes else 2 * min(left, right) - PAD
        top = 2 * PAD + fit_label(ax.set_title(ax.get_title(), y=1, size=10.5), room)
        bottom: float = PAD + under + fit_label(ax.xaxis.label, room)
        if (key := ax.get_legend()) and key.get_gid() == "below":
            bottom += key.get_window_extent().height * 72 / ax.figure.dpi + 2
        return left, right, top, bottom, (under, beside)


def _share(ax: Axes) -> np.ndarray:
    """(x, y, width, height) of the panel's cell, margins included, as shares of the whole grid."""
    spec = ax.get_subplotspec()
    if spec is None:
        return np.array(ax.get_position().bounds)
    whole = spec.get_gridspec()[:, :].get_position(ax.figure.figure)
    cell = spec.get_position(ax.figure.figure)
    return np.concatenate([cell.p0 - whole.p0, cell.size]) / np.tile(whole.size, 2)


def _shifted(ax: Axes, x: float, y: float) -> Any:
    return offset_copy(ax.transAxes, ax.figure.figure, x, y, units="points")
