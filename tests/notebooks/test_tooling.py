"""The checks on chapters really fail, shown on tiny chapters in a copy of the project's set-up."""

import os
import re
import shutil
import subprocess
import sys

import jupytext
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from benchmarks.sliders import measure
from tools import notebooks

CHAPTER = """\
# %%
import time

from facelib import plots
from facelib.explorer import Explorer, Slider

print(6 * 7, f"in {time.time()} s")
top = 1


# %%
def draw(size):
    return plots.curves([0, 1], [top, size])


Explorer(draw, size=Slider("n", "size", 2, 1, 3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Solution
spare = 1
"""
# What to replace in the .py and the .ipynb, and the test that must then fail.
DAMAGE = {
    "1_number": ('"42 in', '"43 in', "1_number.ipynb::Cell 0"),
    "2_callback": ("[top, size]", "[top, 2 / (3 - size)]", "2_callback.ipynb::controls"),
    "3_dead": ("[top, size]", "[top, 2]", "3_dead.ipynb::controls"),
    "4_rebound": ("spare = 1", "top = 9", "4_rebound.ipynb::controls"),
    "5_drift": ("spare = 1\n", "spare = 2\n", "test_the_pair_has_not_drifted[5_drift]"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    source = tmp_path_factory.mktemp("built") / "0_sound.py"
    source.write_text(CHAPTER)
    assert notebooks.main([str(source), "--figures", str(source.parent)]) == 0
    return source


@pytest.fixture
def source(built, tmp_path):
    shutil.copytree(built.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / built.name


def edit(file, old, new):
    later = file.stat().st_mtime + 5
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, (later, later))


def test_each_kind_of_damage_fails_its_test_and_no_other(built, tmp_path):
    for name in ["pyproject.toml", "conftest.py"]:
        shutil.copy(notebooks.ROOT / name, tmp_path)
    shutil.copytree(notebooks.ROOT / "tools", tmp_path / "tools")
    leave_out = shutil.ignore_patterns("test_tooling.py", "__pycache__")
    shutil.copytree(
        notebooks.ROOT / "tests/notebooks", tmp_path / "tests/notebooks", ignore=leave_out
    )
    (tmp_path / "notebooks").mkdir()
    for stem, (old, new, _) in DAMAGE.items():
        for suffix in [".py", ".ipynb"]:
            text = built.with_suffix(suffix).read_text().replace(old, new)
            (tmp_path / "notebooks" / (stem + suffix)).write_text(text)

    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "--color=no"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    failed = re.findall(r"^(?:FAILED|ERROR) (.*?)(?: - .*)?$", run.stdout, re.MULTILINE)
    assert len(failed) == len(DAMAGE), run.stdout + run.stderr
    for name, (*_, expected) in zip(failed, DAMAGE.values(), strict=True):
        assert name.endswith(expected)


def test_an_explorer_is_stored_as_one_plain_picture(built):
    (output,) = jupytext.read(built.with_suffix(".ipynb")).cells[1].outputs
    assert set(output.data) == {"image/png", "text/plain"}
    assert [file.name for file in built.parent.glob("*.png")] == ["0_sound-01.png"]


def test_building_again_changes_only_the_timing(source):
    def contents():
        pair = source.read_text() + source.with_suffix(".ipynb").read_text()
        return re.sub(r"in [\d.]+ s", "", pair)

    before = contents()
    notebooks.build(source)
    assert contents() == before


def test_the_newer_edit_wins_and_the_older_is_kept(source):
    edit(source, "6 * 7", "7 * 6")
    edit(source.with_suffix(".ipynb"), "spare = 1", "spare = 2")
    edit(source.with_suffix(".ipynb"), "spare = 2", "spare = 3")
    notebooks.sync(source)
    assert "spare = 3" in source.read_text()
    (backup,) = source.parent.glob(".ipynb_checkpoints/*.py")
    assert "7 * 6" in backup.read_text()


def test_an_edit_made_during_the_run_survives(source, monkeypatch):
    execute = notebooks.execute

    def execute_and_edit(*args):
        source.write_text(source.read_text().replace("spare = 1", "spare = 2"))
        execute(*args)

    monkeypatch.setattr(notebooks, "execute", execute_and_edit)
    notebooks.build(source)
    assert "spare = 2" in notebooks.sync(source).cells[-1].source


def test_a_faulty_chapter_is_not_stored(tmp_path, capsys):
    source = tmp_path / "0_noisy.py"
    source.write_text("# %%\nimport warnings\n\nwarnings.warn('slow')\n")
    assert notebooks.main([str(source)]) == 1
    assert "stderr" in capsys.readouterr().err
    assert not source.with_suffix(".ipynb").exists()


@pytest.mark.parametrize(
    "fault, cell",
    [
        ("path", {"outputs": [new_output("stream", text="saved in /home/ann/faces")]}),
        ("path", {"outputs": [new_output("stream", text=r"saved in C:\Users\ann")]}),
        ("bytes", {"outputs": [new_output("stream", text="x " * notebooks.MAX_BYTES)]}),
        ("view", {"outputs": [new_output("display_data", {notebooks.WIDGET_VIEW: {}})]}),
        ("escapes nbval", {"execution_count": None}),
        ("escapes nbval", {"source": "# NBVAL_IGNORE_OUTPUT"}),
        ("not folded", {"source": "# Solution"}),
    ],
)
def test_faults_are_found(fault, cell):
    cell = new_code_cell(**{"source": "x", "execution_count": 1} | cell)
    (found,) = notebooks.faults(new_notebook(cells=[cell]))
    assert fault in found


def test_widget_state_is_found():
    notebook = new_notebook(metadata=nbformat.from_dict({"widgets": {}}))
    assert list(notebooks.faults(notebook)) == ["it holds widget state"]


def test_the_benchmark_times_each_control(built):
    assert measure([built])[["chapter", "control"]].to_numpy().tolist() == [["0_sound", "n"]]
