"""Axis ticks that are quick to draw."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis


def quick_ticks(axis: Axis) -> list[str]:
    """Swap Matplotlib's default ticks for ones that are quick to draw; return their labels."""
    if type(axis.get_major_locator()) is ticker.LogLocator:
        axis.set_major_locator(LogTicks())
    if axis.get_scale() == "log":
        axis.set_minor_locator(ticker.NullLocator())
    if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
        axis.set_major_formatter("{x:g}")  # typesetting powers of ten is slow
    elif isinstance(axis.get_major_formatter(), ticker.ScalarFormatter):
        axis.set_major_formatter(_FullNumbers())
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


class _FullNumbers(ticker.Formatter):
    """Write each tick out, since a "1e-5" or "+600" in the corner is easily missed."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        noise = 1e-9 * np.ptp(self.axis.get_view_interval()) if self.axis else 0
        return self.fix_minus(f"{x if abs(x) > noise else 0:.10g}")


class LogTicks(ticker.LogLocator):
    """A few powers of ten or, over a short range, round numbers."""

    most = 5

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted([vmin, vmax])
        if high > 100 * low:
            powers = np.arange(np.ceil(np.log10(low)), np.log10(high) + 1e-9)
            return 10 ** powers[:: -(-len(powers) // self.most)]
        ticks = ticker.LogLocator(subs=[1, 3]) if high > 10 * low else ticker.MaxNLocator(3)
        return [tick for tick in ticks.tick_values(low, high) if low <= tick <= high]
