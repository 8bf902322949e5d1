import subprocess
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

from facelib import plots

NAMES = ["_ann", r"$\bob$", "<b>cy"]
LONG = "a finding that goes on and on, and has to be wrapped"
RAMP = np.linspace(0, 1, 90).reshape(3, 6, 5)
BY_NAME = {name: np.array([1.0, 20, 300]) * k for k, name in enumerate(NAMES, 1)}
PLOTS = {
    "captions": lambda **kw: plots.gallery(RAMP, captions=NAMES, columns=2, **kw),
    "rows": lambda **kw: plots.gallery(RAMP, row_labels=NAMES, **kw),
    "code": lambda **kw: plots.code([1, -2e-5, 3, 1], NAMES, NAMES[0], **kw),
    "errors": lambda **kw: plots.errors([3, 1, 2], NAMES, NAMES[0], **kw),
    "curves": lambda **kw: plots.curves([1e-4, 0.1, 10], BY_NAME, xscale="log", yscale="log", **kw),
    "bars": lambda **kw: plots.bars(NAMES, BY_NAME, BY_NAME, xlabel=LONG, **kw),
    "scatter": lambda **kw: plots.scatter(np.eye(2, 3) / 1e5, NAMES, ylabel="across", **kw),
    "heatmap": lambda **kw: plots.heatmap(np.eye(3), row_labels=NAMES, column_labels=NAMES, **kw),
    "histograms": lambda **kw: plots.mark(plots.histograms(BY_NAME, **kw), "limit", x=50),
}


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn_texts(figure, monkeypatch):
    """(text, box in pixels) of all that Matplotlib really writes."""
    texts, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            texts[text] = text.get_text(), text.get_window_extent(renderer)

    monkeypatch.setattr(Text, "draw", record)
    figure.canvas.draw()
    return list(texts.values())


@pytest.mark.parametrize("grid", [(1, 1), (3, 1), (2, 2)])
@pytest.mark.parametrize("kind", PLOTS)
def test_no_text_is_clipped_or_overlaps(kind, grid, monkeypatch):
    figure, _ = plots.panels(f"{LONG}, {LONG}", *grid, height=0.8 + 3.2 * grid[1])
    for ax in figure.axes:
        PLOTS[kind](ax=ax, title=LONG)
    texts = drawn_texts(figure, monkeypatch)
    for text, box in texts:
        assert figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1), text
    for (one, a), (other, b) in combinations(texts, 2):
        assert not a.padded(-1).overlaps(b.padded(-1)), (one, other)


@pytest.mark.parametrize("kind", PLOTS)
def test_names_are_shown_as_typed(kind, monkeypatch):
    figure, written = PLOTS[kind](title=NAMES[1]).figure, []
    renderer = type(figure.canvas.get_renderer())
    monkeypatch.setattr(renderer, "draw_text", lambda *args, **_: written.append(args[4]))
    figure.canvas.draw()
    assert NAMES[1] in written
    assert any(text.endswith(NAMES[0]) for text in written)


def test_a_gallery_lays_out_columns_as_images_with_zero_at_mid_grey():
    atoms = np.array([[0, 1, 2, 4, 0, 0], [0, -1, 1, 2, 0, 0]]).T
    mosaic = plots.gallery(atoms, (2, 3), signed=[False, True]).images[0].get_array()
    np.testing.assert_allclose(mosaic[:2, :3], [[0, 0.25, 0.5], [1, 0, 0]])
    np.testing.assert_allclose(mosaic[:2, 4:7], [[0.5, 0.25, 0.75], [1, 0.5, 0.5]])


def test_a_dark_photo_stays_dark_unless_stretched():
    photos = np.ones((2, 2, 2)) * [[[0.2]], [[1]]]
    assert plots.gallery(photos).images[0].get_array()[0, 0] == 0.2
    assert plots.gallery(photos, stretch=True).images[0].get_array()[0, 0] == 1


def test_right_and_wrong_differ_by_more_than_colour():
    ax = plots.gallery(RAMP, captions="abc", correct=np.array([True, False, True]))
    assert [text.get_text() for text in ax.texts] == ["✓ a", "✗ b", "✓ c"]
    assert to_hex(ax.patches[1].get_edgecolor()).upper() == plots.WRONG


def test_an_empty_gallery_draws():
    assert not plots.gallery(RAMP[:0], captions=[], title="No mistakes").texts


def test_the_least_error_is_chosen_and_the_true_person_marked():
    lines = plots.errors([3, 1, 2], ["a", "b", "c"], true="c").lines
    marks = {line.get_label(): line.get_xydata().tolist() for line in lines}
    assert marks == {"chosen: b": [[1, 1]], "true: c": [[2, 2]]}


def test_a_code_highlights_one_person():
    line = plots.code([5, 6, 7, 8], [1, 2, 1], person=1).lines[0]
    assert line.get_xydata().tolist() == [[0, 5], [2, 7]]


def test_rows_in_place_of_columns_are_refused():
    with pytest.raises(ValueError, match="columns"):
        plots.gallery(np.ones((4, 6)), (2, 3))
    with pytest.raises(ValueError, match="columns"):
        plots.scatter(np.ones((3, 2)), NAMES)


def test_the_global_style_is_left_alone():
    script = (
        "import matplotlib as m; m.use('agg'); before = dict(m.rcParams);"
        "from facelib import explorer, plots; plots.curves([1], [1]).figure.canvas.draw();"
        "assert dict(m.rcParams) == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
