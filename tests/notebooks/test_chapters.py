"""The stored chapters. nbval runs them; these tests only read them."""

import re

import jupytext
import pytest

from tools.notebooks import chapters, drifted, faults

pytestmark = pytest.mark.parametrize("source", chapters(), ids=lambda source: source.stem)


def test_the_pair_has_not_drifted(source):
    assert not drifted(source), "run `make notebooks`"


def test_the_notebook_is_fit_to_commit(source):
    assert list(faults(jupytext.read(source.with_suffix(".ipynb")))) == []


def test_links_to_chapters_lead_somewhere(source):
    links = re.findall(r"\]\(([\w./]+\.(?:ipynb|md))[)#]", source.read_text("utf-8"))
    assert [link for link in links if not (source.parent / link).exists()] == []
