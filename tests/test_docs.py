"""The examples in the README and the docs run, and the API page is complete."""

import re
from pathlib import Path

import pytest

import facelib as fl

ROOT = Path(__file__).parents[1]


def run_first_example(page):
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[1], names)
    return names


def test_the_readme_example_prints_what_it_says(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_first_example("README.md")
    stated = re.search(r"print\(.*# ([\d.]+)", (ROOT / "README.md").read_text("utf-8"))[1]
    assert float(capsys.readouterr().out) == pytest.approx(float(stated), abs=0.01)


def test_the_guides_model_recognises_faces(small):
    train, test = small.split(3)
    model = run_first_example("docs/contributing.md")["MeanFaces"]()
    assert model.fit(train.vectors, train.labels).score(test.vectors, test.labels) > 0.85


@pytest.mark.parametrize("name", sorted(set(fl.__all__) - {"features"}))
def test_every_public_name_is_documented(name):
    assert getattr(fl, name).__doc__
    assert re.search(rf"\b{name}\b", (ROOT / "docs/api.md").read_text("utf-8"))
