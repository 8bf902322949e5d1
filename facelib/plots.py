"""The figures of the chapters: layout and style, never mathematics.

Each plot draws on `ax`, or on a figure of its own, and returns the axes. Further keywords go to
`Axes.set`: `title`, `xlabel`, `ylim`, `yscale="log"` and so on. All text is shown as typed.
"""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import cbook, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart.
OURS, RIVAL, PURPLE, SKY = "#0072B2", "#E69F00", "#CC79A7", "#56B4E9"
BASELINE, BLACK, RIGHT, WRONG = "#777777", "#000000", "#009E73", "#D55E00"
MUTED = "#BBBBBB"

# A colour always comes with the same marker, line and hatch, so none is the only cue.
_STYLES: dict[str, tuple[str, Any, str]] = {
    OURS: ("o", "-", ""),
    RIVAL: ("^", "-.", "\\\\"),
    PURPLE: ("D", ":", ".."),
    SKY: ("v", (0, (6, 2)), "xx"),
    BASELINE: ("s", "--", "//"),
    BLACK: ("*", (0, (1, 1)), "--"),
    RIGHT: ("P", "-", "||"),
    WRONG: ("X", "--", "++"),
}

# Lengths are in points. A small page at a high resolution makes the type large on a projector.
_PAGE, _LINE, _PAD, _DPI = 648, 14, 6, 110

Series = Mapping[Any, ArrayLike] | ArrayLike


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
    size = (_PAGE / 72, height or 0.8 + 2.7 * rows)
    figure = plt.figure(figsize=size, dpi=_DPI, layout=_Margins())
    figure.suptitle(_plain(title), y=1 - _PAD / 72 / size[1], size=12, weight="bold")
    grid = figure.add_gridspec(
        rows, columns, width_ratios=widths, height_ratios=heights, wspace=0, hspace=0
    )
    axes = grid.subplots()
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return figure, axes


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
    width, height = (_PAGE, 130 * rows + 4 * _LINE) if ax is None else _cell(ax)
    width -= 4 * _PAD + max((_width(_plain(label)) for label in row_labels), default=0)
    height -= 3 * _LINE
    pitch = 1.08 * w
    marks = [{True: "✓ ", False: "✗ ", None: ""}[flag] for flag in correct] or [""] * n
    texts = [mark + str(text) for mark, text in zip(marks, list(captions) or [""] * n, strict=True)]
    zoom = min(width / columns / pitch, height / rows / h)
    for _ in range(2):
        wrapped = [_wrap(text, zoom * pitch, 8.5) for text in texts]
        below = 4 + 11 * max((text.count("\n") + 1 for text in wrapped if text), default=0)
        zoom = min(zoom, max(height / rows - below, 10) / h)
    step_x, step_y = int(np.ceil(pitch)), h + int(np.ceil(below / zoom))
    ax = _axes(ax, settings, height=(rows * step_y * zoom + 3 * _LINE) / 72)

    mosaic = np.ones((rows * step_y, columns * step_x))  # one image draws far faster than n
    for i, tile in enumerate(tiles):
        y, x = i // columns * step_y, i % columns * step_x
        peers = tile if stretch else tiles[signed == signed[i]]
        high = np.abs(peers).max() or 1
        low = -high if signed[i] else min(peers.min(), 0)
        mosaic[y : y + h, x : x + w] = (tile - low) / (high - low)
        if wrapped[i]:
            ax.text(
                x + w / 2, y + h + 3 / zoom, _plain(wrapped[i]), ha="center", va="top", size=8.5
            )
        if marks[i]:
            color = RIGHT if correct[i] else WRONG
            ax.add_artist(Rectangle((x, y), w, h, fill=False, color=color, lw=2.5, clip_on=False))
    extent = (0, columns * step_x, rows * step_y, 0)
    ax.imshow(mosaic, "gray", vmin=0, vmax=1, extent=extent, interpolation="nearest")
    ax.set(xticks=[], frame_on=False, anchor="N")
    ax.set_yticks(np.arange(len(row_labels)) * step_y + h / 2, map(_plain, row_labels))
    ax.tick_params(length=0)
    return _finish(ax, settings)


def code(
    x: ArrayLike, atom_labels: ArrayLike, person: Any, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show a code `x` (atoms,), with the atoms of `person` highlighted.

    `atom_labels` says whose each atom is. Entries of `x` beyond them belong to shared atoms.
    """
    ax, x, own = _axes(ax, settings), np.ravel(x), np.asarray(atom_labels) == person
    others, shared = np.flatnonzero(~own), np.arange(len(own), len(x))
    ax.vlines(others, 0, x[others], BASELINE, label="others")
    if len(shared):
        ax.vlines(shared, 0, x[shared], RIVAL, label="shared")
    mine = np.flatnonzero(own)
    ax.vlines(mine, 0, x[mine], OURS)
    ax.plot(mine, x[mine], "o", color=OURS, ms=5, label=_name(person))
    ax.axhline(0, color=BLACK, lw=0.5)
    return _finish(ax, {"xlabel": "atom", "ylabel": "weight"} | settings)


def errors(
    e: ArrayLike, people: ArrayLike, true: Any = None, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show the errors `e` (K,) of `people` (K,), marking the least and the `true` person's."""
    ax, e, people = _axes(ax, settings), np.ravel(e), np.asarray(people)
    chosen, colors = int(np.argmin(e)), np.full(len(e), MUTED)
    marks = [(chosen, "chosen", OURS)]
    if true is not None and people[chosen] == true:
        marks = [(chosen, "chosen, rightly", RIGHT)]
    elif true is not None:
        marks = [(chosen, "chosen", WRONG)]
        marks += [(int(k), "true", RIGHT) for k in np.flatnonzero(people == true)]
    for k, role, color in marks:
        colors[k] = color
        label = _plain(f"{role}: {people[k]}")
        ax.plot(k, e[k], _STYLES[color][0], color=color, mec="white", ms=10, label=label)
    _boxes(ax, np.arange(len(e)), e, 0.8, facecolors=colors)
    return _finish(ax, {"xlabel": "person", "ylabel": "error", "xticks": []} | settings)


def curves(
    x: Series,
    y: Series,
    sd: Series | None = None,
    *,
    colors: Sequence[str] = (),
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Plot `y` (n,) or {name: (n,)} against `x`, in bands of ± `sd`; both may be by name too."""
    ax = _axes(ax, settings)
    for name, values, color, (marker, line, _) in _series(y, colors):
        at = _pick(x, name)
        marker = marker if len(values) <= 25 else ""
        ax.plot(at, values, color=color, ls=line, lw=2, marker=marker, ms=5, label=_label(name))
        if sd is not None:
            spread = _pick(sd, name)
            ax.fill_between(at, values - spread, values + spread, color=color, alpha=0.15, lw=0)
        if at.dtype.kind in "iu":
            ax.locator_params("x", integer=True, nbins=6)
    return _finish(ax, settings)


def bars(
    categories: Sequence[Any] | np.ndarray,
    values: Series,
    sd: Series | None = None,
    *,
    colors: Sequence[str] = (),
    fmt: str = "",
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw level bars of `values` (n,), or groups of them from {name: (n,)}, with whiskers ± `sd`.

    `colors` has one entry for each name or, without names, for each of the n `categories`.
    `fmt`, such as ".1f", writes each value beside its bar.
    """
    series, n = _series(values, colors), len(categories)
    ax = _axes(ax, settings, height=1.5 + n * (0.1 + 0.2 * len(series)))
    thickness = 0.8 / len(series)
    for i, (name, lengths, color, (*_, hatch)) in enumerate(series):
        at = np.arange(n) - 0.4 + (i + 0.5) * thickness
        fill = list(colors) if name is None and colors else color
        style = {"facecolors": fill, "edgecolors": "white", "label": _label(name)}
        _boxes(ax, at, lengths, thickness, level=True, hatch=hatch if name else "", **style)
        spread = np.zeros(n) if sd is None else np.nan_to_num(_pick(sd, name))
        ax.hlines(at, lengths - spread, lengths + spread, BLACK)
        for y, length, end in zip(at, lengths, np.maximum(lengths + spread, 0), strict=True):
            if fmt:
                ax.text(end, y, f" {length:{fmt}}", va="center", size=9)
    ax.margins(x=0.2 if fmt else 0.05)
    ax.set_yticks(range(n), [_plain(_wrap(str(name), _cell(ax)[0] / 2)) for name in categories])
    return _finish(ax, {"ylim": (n - 0.5, -0.5)} | settings)


def scatter(
    points: ArrayLike, labels: ArrayLike, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show the columns of `points` (2, n) by their `labels` (n,); up to 8 people get a legend."""
    ax, points, labels = _axes(ax, settings), np.asarray(points), np.asarray(labels)
    if points.shape != (2, len(labels)):
        raise ValueError(f"points must be columns, of shape (2, {len(labels)}), not {points.shape}")
    people, colors = list(dict.fromkeys(labels.tolist())), list(_STYLES)
    for k, person in enumerate(people):
        marker = _STYLES[colors[(k + k // 8) % 8]][0]  # 64 different pairs of colour and marker
        label = _name(person) if len(people) <= 8 else None
        ax.plot(*points[:, labels == person], marker, color=colors[k % 8], ms=5, label=label)
    return _finish(ax, settings)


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
    ax, matrix = _axes(ax, settings), np.asarray(matrix, dtype=float)
    high = limit or (np.nanmax(np.abs(matrix)) if signed else np.nanmax(matrix)) or 1
    colors, low = ("RdBu_r", -high) if signed else ("Blues", None)
    image = ax.imshow(matrix, colors, vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    scale = ax.inset_axes((1.03, 0, 0.04, 1))
    ax.figure.colorbar(image, cax=scale, ticks=ticker.MaxNLocator(4), format="{x:.3g}")
    ax.locator_params(integer=True)
    for axis, labels in [(ax.yaxis, row_labels), (ax.xaxis, column_labels)]:
        if len(labels):
            axis.set_ticks(range(len(labels)), [_plain(label) for label in labels])
    return _finish(ax, settings)


def histograms(
    values: Series,
    bins: int = 30,
    *,
    colors: Sequence[str] = (),
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Show how `values` (n,), or each of {name: (n,)}, are spread over the same `bins`."""
    ax, series = _axes(ax, settings), _series(values, colors)
    edges = np.histogram_bin_edges(np.concatenate([sample for _, sample, *_ in series]), bins)
    for name, sample, color, (_, line, _) in series:
        style = {"fc": (color, 0.25), "ec": color, "ls": line, "lw": 2, "label": _label(name)}
        ax.hist(sample, edges.tolist(), histtype="stepfilled", **style)
    return _finish(ax, {"ylabel": "count"} | settings)


def mark(ax: Axes, label: str = "", *, x: float | None = None, y: float | None = None) -> Axes:
    """Draw a reference line at `x` or at `y`: a threshold, a default, a baseline's score."""
    for draw, at in [(ax.axvline, x), (ax.axhline, y)]:
        if at is not None:
            draw(at, color=BLACK, ls=":", lw=1.5, label=_plain(label))
    return legend(ax)


def legend(ax: Axes) -> Axes:
    """Name all that has a label in a legend below `ax`, where it hides no data."""
    labels = ax.get_legend_handles_labels()[1]
    if labels:
        across = max(1, int((_cell(ax)[0] - 2 * _PAD) / (max(map(_width, labels)) + 28)))
        spacing = {"columnspacing": 1, "handletextpad": 0.4, "labelspacing": 0.3, "borderpad": 0}
        box = ax.legend(loc="upper center", ncols=across, fontsize=9, frameon=False, **spacing)
        box.set_gid("below")
    return ax


class _Margins(LayoutEngine):
    """Wrap titles, and size margins by the text in them.

    Matplotlib's own engines draw the figure to measure it, which takes too long for a slider.
    """

    _adjust_compatible = _colorbar_gridspec = False

    def execute(self, fig: Figure) -> None:
        page = fig.get_size_inches() * 72
        page_top = page[1] - _PAD - _fit(fig.texts[0], 0.86 * page[0])  # bold type is wider
        grid = [(ax, spec) for ax in fig.axes if (spec := ax.get_subplotspec())]
        needs = [self._needs(ax) for ax, _ in grid]
        for (ax, spec), (left, right, _, _, ticks) in zip(grid, needs, strict=True):
            row = [n for (_, s), n in zip(grid, needs, strict=True) if s.rowspan == spec.rowspan]
            top = max(need[2] for need in row)
            bottom = max(need[3] for need in row) if ax.get_frame_on() else _PAD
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
                drop = ticks[0] + _LINE * len(ax.get_xlabel().splitlines()) - 2
                key.set_bbox_to_anchor((0.5, 0), _shifted(ax, (right - left) / 2, -drop))

    @staticmethod
    def _needs(ax: Axes) -> tuple[float, float, float, float, tuple[float, float]]:
        """The left, right, top and bottom margins, and the room that the x and y ticks take."""
        width, height = _cell(ax)
        xs, ys = _ticks(ax.xaxis), _ticks(ax.yaxis)
        # Steps of 8 points keep the axes still while a slider changes the numbers on them.
        beside = 8 * np.ceil(max(map(_width, ys)) / 8) + 10 if ys else 2
        left = _PAD + beside + _fit(ax.yaxis.label, height - 4 * _LINE)
        widest = max(map(_width, xs), default=0)
        right = 50 + 0.07 * width if ax.child_axes else max(14, widest / 2)
        room, under = width - left - right, _LINE + 8.0 if xs else 4.0
        if len(xs) * (widest + 2) > room:
            locator, fitting = ax.xaxis.get_major_locator(), max(2, int(room / (widest + 4)))
            if isinstance(locator, ticker.MaxNLocator):
                locator.set_params(nbins=fitting)
            elif isinstance(locator, _LogTicks):
                locator.most = fitting
            else:
                ax.tick_params("x", labelrotation=90)
                under = widest + 12
        room += _PAD if ax.child_axes else 2 * min(left, right) - _PAD
        top = 2 * _PAD + _fit(ax.set_title(ax.get_title(), y=1, size=10.5), room)
        bottom: float = _PAD + under + _fit(ax.xaxis.label, room)
        if (key := ax.get_legend()) and key.get_gid() == "below":
            bottom += key.get_window_extent().height * 72 / ax.figure.dpi + 2
        return left, right, top, bottom, (under, beside)


class _FullNumbers(ticker.Formatter):
    """Write each tick out, since a "1e-5" or "+600" in the corner is easily missed."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        noise = 1e-9 * np.ptp(self.axis.get_view_interval()) if self.axis else 0
        return self.fix_minus(f"{x if abs(x) > noise else 0:.10g}")


class _LogTicks(ticker.LogLocator):
    """A few powers of ten or, over a short range, round numbers."""

    most = 5

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted([vmin, vmax])
        if high > 100 * low:
            powers = np.arange(np.ceil(np.log10(low)), np.log10(high) + 1e-9)
            return 10 ** powers[:: -(-len(powers) // self.most)]
        ticks = ticker.LogLocator(subs=[1, 3]) if high > 10 * low else ticker.MaxNLocator(3)
        return [tick for tick in ticks.tick_values(low, high) if low <= tick <= high]


def _ticks(axis: Axis) -> list[str]:
    """Swap Matplotlib's default ticks for ones that are quick to draw; return their labels."""
    if type(axis.get_major_locator()) is ticker.LogLocator:
        axis.set_major_locator(_LogTicks())
    if axis.get_scale() == "log":
        axis.set_minor_locator(ticker.NullLocator())
    if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
        axis.set_major_formatter("{x:g}")  # typesetting powers of ten is slow
    elif isinstance(axis.get_major_formatter(), ticker.ScalarFormatter):
        axis.set_major_formatter(_FullNumbers())
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _share(ax: Axes) -> np.ndarray:
    """(x, y, width, height) of the panel's cell, margins included, as shares of the whole grid."""
    spec = ax.get_subplotspec()
    if spec is None:
        return np.array(ax.get_position().bounds)
    whole = spec.get_gridspec()[:, :].get_position(ax.figure.figure)
    cell = spec.get_position(ax.figure.figure)
    return np.concatenate([cell.p0 - whole.p0, cell.size]) / np.tile(whole.size, 2)


def _cell(ax: Axes) -> np.ndarray:
    """(width, height) of the panel's cell, below a title of two lines."""
    return _share(ax)[2:] * (ax.figure.figure.get_size_inches() * 72 - [0, 2 * _LINE + _PAD])


def _shifted(ax: Axes, x: float, y: float) -> Any:
    return offset_copy(ax.transAxes, ax.figure.figure, x, y, units="points")


def _width(text: str, size: float = 10) -> float:
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


@lru_cache(maxsize=4096)
def _advance(letter: str) -> float:
    """How far a letter moves the pen, at a size of one point."""
    measure, font = text_to_path.get_text_width_height_descent, FontProperties(size=1)
    return measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]


def _wrap(text: str, room: float, size: float = 10) -> str:
    wrapped, letters = text, len(text)
    while _width(wrapped, size) > room and letters > 4:
        letters = max(4, min(letters - 1, int(1.2 * room / _width(text, size) * len(text))))
        wrapped = "\n".join(textwrap.fill(line, letters) for line in text.split("\n"))
    return wrapped


def _fit(label: Text, room: float) -> int:
    """Wrap a label in place, unless it holds a formula; return its height."""
    if not cbook.is_math_text(label.get_text()):
        label.set_text(_wrap(label.get_text(), room, float(label.get_fontsize())))
    return _LINE * len(label.get_text().splitlines())


def _plain(text: Any) -> str:
    """Keep Matplotlib from reading `$` as mathematics, and a leading `_` as "leave me out"."""
    text = str(text).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def _label(name: Any) -> str:
    return "" if name is None else _plain(name)


def _name(person: Any) -> str:
    return _plain(person if isinstance(person, str) else f"person {person}")


def _pick(series: Series, name: Any) -> np.ndarray:
    return np.asarray(series[name] if isinstance(series, Mapping) else series)


def _series(series: Series, colors: Sequence[str]) -> list[tuple[Any, np.ndarray, str, tuple]]:
    """(name, values, colour, style) for each entry of a mapping, or for one nameless array."""
    names = list(series) if isinstance(series, Mapping) else [None]
    return [
        (name, _pick(series, name).astype(float), color, _STYLES.get(color, _STYLES[OURS]))
        for name, color in zip(names, cycle(colors or _STYLES))
    ]


def _boxes(
    ax: Axes, at: np.ndarray, lengths: np.ndarray, width: float, level: bool = False, **style: Any
) -> None:
    """Draw bars as one collection, which costs about as much as one bar."""
    across = at[:, None] + width * np.array([-0.5, -0.5, 0.5, 0.5])
    along = lengths[:, None] * np.array([0, 1, 1, 0])
    boxes = PolyCollection(list(np.dstack([along, across] if level else [across, along])), **style)
    (boxes.sticky_edges.x if level else boxes.sticky_edges.y).append(0)
    ax.add_collection(boxes)
    ax.autoscale_view()


def _axes(ax: Axes | None, settings: dict[str, Any], height: float | None = None) -> Axes:
    return panels(settings.pop("title", ""), height=height)[1] if ax is None else ax


def _finish(ax: Axes, settings: dict[str, Any]) -> Axes:
    ax.set(**{key: settings.pop(key) for key in ("xscale", "yscale") if key in settings})
    texts = {key: _plain(settings[key]) for key in ("title", "xlabel", "ylabel") if key in settings}
    ax.set(**settings | texts)
    return legend(ax)
