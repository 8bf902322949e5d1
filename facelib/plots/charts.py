"""Codes, errors, curves and other charts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from .colors import BASELINE, BLACK, MUTED, OURS, RIGHT, RIVAL, STYLES, WRONG
from .layout import axes_for, cell_size, finish, legend
from .text import plain, wrap

Series = Mapping[Any, ArrayLike] | ArrayLike


def code(
    x: ArrayLike, atom_labels: ArrayLike, person: Any, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show a code `x` (atoms,), with the atoms of `person` highlighted.

    `atom_labels` says whose each atom is. Entries of `x` beyond them belong to shared atoms.
    """
    ax, x, own = axes_for(ax, settings), np.ravel(x), np.asarray(atom_labels) == person
    others, shared = np.flatnonzero(~own), np.arange(len(own), len(x))
    ax.vlines(others, 0, x[others], BASELINE, label="others")
    if len(shared):
        ax.vlines(shared, 0, x[shared], RIVAL, label="shared")
    mine = np.flatnonzero(own)
    ax.vlines(mine, 0, x[mine], OURS)
    ax.plot(mine, x[mine], "o", color=OURS, ms=5, label=_name(person))
    ax.axhline(0, color=BLACK, lw=0.5)
    return finish(ax, {"xlabel": "atom", "ylabel": "weight"} | settings)


def errors(
    e: ArrayLike, people: ArrayLike, true: Any = None, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show the errors `e` (K,) of `people` (K,), marking the least and the `true` person's."""
    ax, e, people = axes_for(ax, settings), np.ravel(e), np.asarray(people)
    chosen, colors = int(np.argmin(e)), np.full(len(e), MUTED)
    marks = [(chosen, "chosen", OURS)]
    if true is not None and people[chosen] == true:
        marks = [(chosen, "chosen, rightly", RIGHT)]
    elif true is not None:
        marks = [(chosen, "chosen", WRONG)]
        marks += [(int(k), "true", RIGHT) for k in np.flatnonzero(people == true)]
    for k, role, color in marks:
        colors[k] = color
        label = plain(f"{role}: {people[k]}")
        ax.plot(k, e[k], STYLES[color][0], color=color, mec="white", ms=10, label=label)
    _boxes(ax, np.arange(len(e)), e, 0.8, facecolors=colors)
    return finish(ax, {"xlabel": "person", "ylabel": "error", "xticks": []} | settings)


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
    ax = axes_for(ax, settings)
    for name, values, color, (marker, line, _) in _series(y, colors):
        at = _pick(x, name)
        marker = marker if len(values) <= 25 else ""
        ax.plot(at, values, color=color, ls=line, lw=2, marker=marker, ms=5, label=_label(name))
        if sd is not None:
            spread = _pick(sd, name)
            ax.fill_between(at, values - spread, values + spread, color=color, alpha=0.15, lw=0)
        if at.dtype.kind in "iu":
            ax.locator_params("x", integer=True, nbins=6)
    return finish(ax, settings)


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
    ax = axes_for(ax, settings, height=1.5 + n * (0.1 + 0.2 * len(series)))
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
    ax.set_yticks(range(n), [plain(wrap(str(name), cell_size(ax)[0] / 2)) for name in categories])
    return finish(ax, {"ylim": (n - 0.5, -0.5)} | settings)


def scatter(
    points: ArrayLike, labels: ArrayLike, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Show the columns of `points` (2, n) by their `labels` (n,); up to 8 people get a legend."""
    ax, points, labels = axes_for(ax, settings), np.asarray(points), np.asarray(labels)
    if points.shape != (2, len(labels)):
        raise ValueError(f"points must be columns, of shape (2, {len(labels)}), not {points.shape}")
    people, colors = list(dict.fromkeys(labels.tolist())), list(STYLES)
    for k, person in enumerate(people):
        marker = STYLES[colors[(k + k // 8) % 8]][0]  # 64 different pairs of colour and marker
        label = _name(person) if len(people) <= 8 else None
        ax.plot(*points[:, labels == person], marker, color=colors[k % 8], ms=5, label=label)
    return finish(ax, settings)


def histograms(
    values: Series,
    bins: int = 30,
    *,
    colors: Sequence[str] = (),
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Show how `values` (n,), or each of {name: (n,)}, are spread over the same `bins`."""
    ax, series = axes_for(ax, settings), _series(values, colors)
    edges = np.histogram_bin_edges(np.concatenate([sample for _, sample, *_ in series]), bins)
    for name, sample, color, (_, line, _) in series:
        style = {"fc": (color, 0.25), "ec": color, "ls": line, "lw": 2, "label": _label(name)}
        ax.hist(sample, edges.tolist(), histtype="stepfilled", **style)
    return finish(ax, {"ylabel": "count"} | settings)


def mark(ax: Axes, label: str = "", *, x: float | None = None, y: float | None = None) -> Axes:
    """Draw a reference line at `x` or at `y`: a threshold, a default, a baseline's score."""
    for draw, at in [(ax.axvline, x), (ax.axhline, y)]:
        if at is not None:
            draw(at, color=BLACK, ls=":", lw=1.5, label=plain(label))
    return legend(ax)


def _label(name: Any) -> str:
    return "" if name is None else plain(name)


def _name(person: Any) -> str:
    return plain(person if isinstance(person, str) else f"person {person}")


def _pick(series: Series, name: Any) -> np.ndarray:
    return np.asarray(series[name] if isinstance(series, Mapping) else series)


def _series(series: Series, colors: Sequence[str]) -> list[tuple[Any, np.ndarray, str, tuple]]:
    """(name, values, colour, style) for each entry of a mapping, or for one nameless array."""
    names = list(series) if isinstance(series, Mapping) else [None]
    return [
        (name, _pick(series, name).astype(float), color, STYLES.get(color, STYLES[OURS]))
        for name, color in zip(names, cycle(colors or STYLES))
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
