"""Move the controls of every Explorer in a kernel. This runs as a chapter's extra, last cell."""

import gc
import json
import statistics
import time
from typing import Any

from facelib.explorer import Explorer, Slider


def explorers() -> list[Explorer]:
    """Every Explorer that was built without an error."""
    return [
        thing for thing in gc.get_objects() if issubclass(type(thing), Explorer) and thing.children
    ]


def stops(explorer: Explorer, name: str, most: int) -> list[Any]:
    """All of a menu's options, or at most `most` evenly spread ones from a slider's end to end."""
    control = explorer.controls[name]
    if not isinstance(control, Slider):
        return control.options
    last = len(control.options) - 1
    return [control.options[i] for i in sorted({k * last // (most - 1) for k in range(most)})]


def check() -> None:
    """Fail unless each control works at both its ends and changes the picture."""
    found = explorers()
    assert found, "the chapter has no Explorer"
    for explorer in found:
        first = explorer.picture.value
        explorer.reset()
        assert explorer.picture.value == first, (
            f"{explorer.function.__name__} no longer draws its first picture: it is random, shows "
            "a timing, or reads a variable that a later cell changed"
        )
        for name, control in explorer.controls.items():
            for value in stops(explorer, name, 2):
                explorer.inputs[name].value = value
                changed = explorer.picture.value != first
                assert changed or value == control.value, f"{name}={value!r} changes nothing"
            explorer.inputs[name].value = control.value


def report_times() -> None:
    """Print, as JSON, each control's symbol and its median seconds from a move to the PNG."""
    rows = []
    for explorer in explorers():
        for name, control in explorer.controls.items():
            seconds = []
            for value in stops(explorer, name, 7):
                if value != control.value:  # the default is likely to be cached
                    start = time.perf_counter()
                    explorer.inputs[name].value = value
                    seconds.append(time.perf_counter() - start)
            rows.append([control.symbol, statistics.median(seconds)])
            explorer.inputs[name].value = control.value
    print(json.dumps(rows))
