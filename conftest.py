"""Set up nbval: ignore timings, and end each chapter by moving all its controls."""

import os
from pathlib import Path
from unittest import mock

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from tools.notebooks import KERNEL_ENVIRONMENT, sweep_cell

collect_ignore_glob = ["notebooks/[!0-9]*"]  # a reader's own notebooks


def pytest_configure(config):
    config.option.nbval_sanitize_with = Path(__file__).parent / "tests/notebooks/timings.cfg"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    # nbval never sees a widget's callbacks. One more cell in the same kernel does, and spares
    # running the chapter a second time.
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        cell = nbformat.v4.new_code_cell(sweep_cell("check"))
        options = dict.fromkeys(["skip", "check", "check_exception"], False)
        report.result.append(
            IPyNbCell.from_parent(
                collector, name="controls", cell_num=len(report.result), cell=cell, options=options
            )
        )
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    if not isinstance(item, IPyNbCell):
        return (yield)
    with mock.patch.dict(os.environ, KERNEL_ENVIRONMENT):
        return (yield)
