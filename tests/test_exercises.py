"""The check that ends every exercise."""

import numpy as np
import pytest

import facelib as fl


def test_a_missing_answer_is_not_tried(capsys):
    fl.check(None, lambda answer: pytest.fail("there was nothing to try"))
    assert capsys.readouterr().out == "Not solved yet.\n"


@pytest.mark.parametrize("answer", [0, False, [], np.zeros(3)])
def test_any_other_answer_is_tried_and_not_shown(answer, capsys):
    fl.check(answer, lambda given: given is answer)
    assert capsys.readouterr().out == "Correct.\n"


@pytest.mark.parametrize("verdict", [False, np.False_, None])
def test_a_wrong_answer_raises(verdict, capsys):
    with pytest.raises(AssertionError, match="Not right yet"):
        fl.check(1, lambda answer: verdict)
    assert capsys.readouterr().out == ""


def test_a_hint_reaches_the_reader():
    def is_small(answer):
        assert answer < 1, "Too large."
        return True

    with pytest.raises(AssertionError, match="Too large"):
        fl.check(2, is_small)
