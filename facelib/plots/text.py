"""Measure and wrap labels without drawing them, and keep names from being read as markup."""

from __future__ import annotations

import textwrap
from functools import lru_cache
from typing import Any

from matplotlib import cbook
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

# Lengths are in points. A small page at a high resolution makes the type large on a projector.
PAGE, LINE, PAD, DPI = 648, 14, 6, 110


def plain(text: Any) -> str:
    """Keep Matplotlib from reading `$` as mathematics, and a leading `_` as "leave me out"."""
    text = str(text).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def text_width(text: str, size: float = 10) -> float:
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


@lru_cache(maxsize=4096)
def _advance(letter: str) -> float:
    """How far a letter moves the pen, at a size of one point."""
    measure, font = text_to_path.get_text_width_height_descent, FontProperties(size=1)
    return measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]


def wrap(text: str, room: float, size: float = 10) -> str:
    wrapped, letters = text, len(text)
    while text_width(wrapped, size) > room and letters > 4:
        letters = max(4, min(letters - 1, int(1.2 * room / text_width(text, size) * len(text))))
        wrapped = "\n".join(textwrap.fill(line, letters) for line in text.split("\n"))
    return wrapped


def fit_label(label: Text, room: float) -> int:
    """Wrap a label in place, unless it holds a formula; return its height."""
    if not cbook.is_math_text(label.get_text()):
        label.set_text(wrap(label.get_text(), room, float(label.get_fontsize())))
    return LINE * len(label.get_text().splitlines())
