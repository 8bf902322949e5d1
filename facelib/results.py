"""Read the table that `evaluate` returns, with honest error bars."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats


class Summary(pd.DataFrame):
    """A table of text whose `to_latex` escapes it, so that a name such as my_model compiles."""

    @property
    def _constructor(self) -> type:
        return Summary

    def to_latex(self, *args: Any, **options: Any) -> Any:
        return super().to_latex(*args, **{"escape": True} | options)


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in per cent, as "mean ± sd": a row per model, a column per number of images.

    A cell says so if some of its fits failed. The result is ready for `.to_latex()`.
    """

    def cell(accuracy: pd.Series) -> str:
        done = 100 * accuracy.dropna()
        if done.empty:
            return "failed"
        spread = f" ± {done.std():.1f}" if len(done) > 1 else ""
        missing = f" ({len(done)} of {len(accuracy)} fits)" if len(done) < len(accuracy) else ""
        return f"{done.mean():.1f}{spread}{missing}"

    cells = table.groupby(["model", "per_person"])["accuracy"].agg(cell).unstack(fill_value="")
    return Summary(cells.loc[table["model"].unique()].rename_axis(columns="images per person"))


def compare(table: pd.DataFrame, first: str, second: str, confidence: float = 0.95) -> pd.DataFrame:
    """By how many points of accuracy model `first` beats `second`, paired split by split.

    Returns a row for each number of images per person: difference, the interval low to high, and
    the two-sided p_value. Random splits overlap, so a plain t-test overstates. This is the
    corrected resampled test of Nadeau and Bengio (2003): the variance of the mean of J differences
    is (1/J + n_test/n_train)·s², not s²/J.
    """
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence!r}")
    for name in first, second:
        if name not in set(table["model"]):
            raise ValueError(f"the table has no model {name!r}, only {[*table['model'].unique()]}")
    keys = ["per_person", "repeat", "n_train", "n_test"]
    a, b = (table[table["model"] == name].set_index(keys)["accuracy"] for name in (first, second))
    if not (a.index.is_unique and b.index.is_unique):
        raise ValueError("a model has several rows for one split; compare within one run")
    pairs = (100 * (a - b)).rename("lead").reset_index().groupby("per_person")
    lead, count = pairs["lead"].mean(), pairs["lead"].count()
    if count.max() < 2:
        raise ValueError("an interval needs two or more splits on which both models finished")
    overlap = pairs["n_test"].mean() / pairs["n_train"].mean()
    error = np.sqrt((1 / count + overlap) * pairs["lead"].var())
    reach = stats.t.ppf((1 + confidence) / 2, count - 1) * error
    p_value = 2 * stats.t.sf(lead.abs() / error.clip(lower=1e-300), count - 1)
    return pd.DataFrame(
        {"difference": lead, "low": lead - reach, "high": lead + reach, "p_value": p_value}
    )
