"""What the benchmarks share: the face sets, a stopwatch and Markdown tables."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import facelib as fl

Result = TypeVar("Result")

TUNING_SEED = 100  # defaults and baselines are chosen on splits from here up, and reported from 0


@cache
def face_sets() -> dict[str, fl.Faces]:
    """ORL, and Extended Yale B if FACELIB_DATA names a folder with `yaleb_56x48.npz`."""
    sets = {"ORL": fl.load_orl()}
    if os.environ.get("FACELIB_DATA"):
        sets["Yale B"] = fl.load_faces(Path(os.environ["FACELIB_DATA"]) / "yaleb_56x48.npz")
    return sets


def seconds(function: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The best time of up to seven calls within `budget` seconds, and the result."""
    time.sleep(0.15)  # lets the idle threads of the last library timed fall asleep
    times: list[float] = []
    while not times or (len(times) < 7 and sum(times) < budget):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def print_table(rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows with the same keys, as a Markdown table."""
    rows = list(rows)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    for line in lines:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in line)
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
