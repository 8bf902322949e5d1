"""Read the table that `evaluate` returns: summaries, tests, match curves and confusions."""

from ast import literal_eval
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..parameters import check_rates
from .latex import escape


class Summary(pd.DataFrame):
    """A table of text, with a `to_latex` that is ready for a paper."""

    @property
    def _constructor(self) -> type:
        return Summary

    def to_latex(self, *args: Any, **options: Any) -> Any:
        """A booktabs table with one header row, the best in bold, and names escaped.

        It takes the options of `pandas.DataFrame.to_latex`, such as ``caption`` and ``label``.
        """
        text = escape if options.pop("escape", True) else str

        def heading(name: Any) -> str:
            return text(", ".join(map(str, name)) if isinstance(name, tuple) else name)

        # A mean that lacks failed fits is not comparable, and does not match the pattern.
        cells = pd.DataFrame(self).astype(str)
        means = cells.apply(lambda c: c.str.extract(r"^(\d+\.\d)(?: ± [\d.]+)?$")[0].astype(float))
        across_models = int(self.columns.name == "model")
        best = means.eq(means.max(axis=across_models), axis=1 - across_models)
        cells = cells.map(text)
        cells = cells.mask(best, r"\textbf{" + cells + "}")
        cells.index = pd.Index(map(heading, self.index))
        corner = heading(tuple(name for name in self.columns.names if name))
        cells.columns = pd.Index(map(heading, self.columns), name=corner)
        if "columns" in options:
            cells = cells.iloc[:, self.columns.get_indexer(options.pop("columns"))]
        alignment = "l" * options.get("index", True) + "r" * cells.shape[1]
        return cells.to_latex(*args, **{"column_format": alignment, "escape": False} | options)


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in per cent, as "mean ± sd". A cell says so if some of its fits failed.

    Parameters
    ----------
    table : DataFrame
        From `evaluate`, or read back from its CSV file.

    Returns
    -------
    DataFrame
        A row for each model, and a column for each protocol or number of images per person. Its
        ``to_latex()`` gives a booktabs table with the best of each column in bold.
    """

    def cell(accuracy: pd.Series) -> str:
        done = 100 * accuracy.dropna()
        if done.empty:
            return "failed"
        spread = f" ± {done.std():.1f}" if len(done) > 1 else ""
        missing = f" ({len(done)} of {len(accuracy)} fits)" if len(done) < len(accuracy) else ""
        return f"{done.mean():.1f}{spread}{missing}"

    conditions, parts = _conditions(table)
    by_model = (part.groupby("model", sort=False, dropna=False) for part in parts)
    cells = pd.concat([fits["accuracy"].agg(cell) for fits in by_model], axis=1)
    names = ["images per person" if name == "per_person" else name for name in conditions.names]
    cells.columns = conditions.set_names(names)
    return Summary(cells.reindex(table["model"].unique()).fillna("").rename_axis("model"))


def compare(
    table: pd.DataFrame, first: str, second: str | list[str], confidence: float = 0.95
) -> pd.DataFrame:
    """By how many points of accuracy model `first` beats `second`, and whether that may be chance.

    Splits share their photos, so the independent units are the people. Each person's lead is
    averaged over the splits, and those leads get a paired t-test.

    Parameters
    ----------
    table : DataFrame
        From `evaluate`, or read back from its CSV file.
    first : str
        The name of a model.
    second : str or list of str
        The name of its rival, or of several.
    confidence : float
        The level of the interval.

    Returns
    -------
    DataFrame
        A row for each protocol or number of images per person, with the ``difference``, its
        interval from ``low`` to ``high``, and the two-sided ``p_value``. A list gives those rows
        for each rival, and ``p_holm``: the p-value after Holm's correction for all the rows.
    """
    check_rates(confidence=confidence)
    if isinstance(second, list):
        tests = {rival: compare(table, first, rival, confidence) for rival in second}
        result = pd.concat(tests, names=["rival"])
        return result.assign(p_holm=_holm(result["p_value"]))
    conditions, parts = _conditions(_rows_of(table, first, second))
    rows = []
    for part in parts:
        finished = part.dropna(subset="accuracy").set_index("repeat")
        a, b = (finished[finished["model"] == name] for name in (first, second))
        a, b = a.align(b, "inner", axis=0)
        rows.append(_test_over_people(a, b, confidence) if len(a) else [np.nan] * 4)
    result = pd.DataFrame(rows, conditions, ["difference", "low", "high", "p_value"])
    if result["p_value"].isna().all():
        raise ValueError(
            "a test needs a split on which both models finished, with two people's queries"
        )
    return result


def match_curve(table: pd.DataFrame) -> pd.DataFrame:
    """The cumulative match curve: how often the true person is among a model's first k choices.

    Parameters
    ----------
    table : DataFrame
        From `evaluate`, or read back from its CSV file.

    Returns
    -------
    DataFrame
        The share of queries, from 0 to 1, averaged over the repeats: a row for each rank k from 1,
        and a column for each model. With several protocols or numbers of images, those come first,
        as in ``curves["scarves"]["SRC"]``. A model that gives no scores has NaN after rank 1.
    """
    table = _finished(table)
    last = max(max([len(set(fit.labels)), *fit.ranks]) for fit in table.itertuples())
    ranks = pd.RangeIndex(1, last + 1, name="rank")

    def curve(fit: pd.Series) -> pd.Series:
        if not fit["ranks"]:
            return pd.Series({1: fit["accuracy"]}, ranks)
        found = np.bincount(fit["ranks"], minlength=last + 1)[1:]
        return pd.Series(found.cumsum() / len(fit["ranks"]), ranks)

    conditions, parts = _conditions(table)
    curves = (part.set_index("model").apply(curve, axis=1) for part in parts)
    tables = [fits.groupby("model", sort=False, dropna=False).mean().T for fits in curves]
    return tables[0] if len(tables) == 1 else pd.concat(tables, axis=1, keys=conditions)


def confusion(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """How often `model` took each person for each other, summed over the repeats.

    Parameters
    ----------
    table : DataFrame
        From `evaluate`: the rows of one protocol and one number of images per person.
    model : str
        The name of a model.

    Returns
    -------
    DataFrame
        Counts, with a row for each true person and a column for each predicted one, by name.
    """
    conditions, parts = _conditions(_finished(_rows_of(table, model)))
    if len(parts) > 1:
        key, value = conditions.names[-1], conditions.get_level_values(-1).tolist()[0]
        raise ValueError(
            f"the table holds several conditions, {conditions.tolist()}; choose one, as in "
            f"table[table[{key!r}] == {value!r}]"
        )
    true, predicted = (pd.Series([*chain(*parts[0][key])]) for key in ("labels", "predictions"))
    people = pd.concat([true, predicted]).unique()
    counts = pd.crosstab(true, predicted).reindex(index=people, columns=people, fill_value=0)
    return counts.rename_axis(index="true", columns="predicted")


def _conditions(table: pd.DataFrame) -> tuple[pd.Index, list[pd.DataFrame]]:
    """The conditions that must not be pooled, and the rows of each."""
    if table.empty:
        raise ValueError("the table has no rows; check the selection that made it")
    table, keys = table.reset_index(drop=True), ["per_person"]
    if "protocol" in table:
        table["protocol"] = table["protocol"].astype(object).fillna("")
        # Folds may differ in size. Only where a repeat recurs does a protocol hold several runs.
        recurs = table.duplicated(["model", "repeat", "protocol"])
        own_sizes = table.groupby("protocol")["per_person"]
        is_one_run = ~recurs.groupby(table["protocol"]).transform("any")
        table["per_person"] = table["per_person"].mask(is_one_run, own_sizes.transform("min"))
        keys = ["protocol", "per_person"] if recurs.any() else ["protocol"]
    if table.duplicated(["model", "repeat", *keys]).any():
        raise ValueError(
            "a model has several rows for one split, as when two runs are joined; name each run "
            'first, as in pd.concat([a.assign(protocol="ORL"), b.assign(protocol="Yale B")])'
        )
    groups = table.groupby(keys, sort="protocol" not in keys)
    return groups.size().index, [part for _, part in groups]


def _rows_of(table: pd.DataFrame, *models: str) -> pd.DataFrame:
    for name in models:
        if name not in set(table["model"]):
            raise ValueError(f"the table has no model {name!r}, only {[*table['model'].unique()]}")
    return table[table["model"].isin(models)]


def _finished(table: pd.DataFrame) -> pd.DataFrame:
    """The fits that finished, with their values for each query as tuples."""
    table = table.dropna(subset="accuracy")
    if table.empty or not {"labels", "predictions"} <= {*table} or table["predictions"].hasnans:
        raise ValueError(
            "the table lacks predictions; rerun evaluate if its fits failed, and keep its columns "
            "labels, predictions and ranks"
        )

    def values(cell: Any) -> tuple:
        return literal_eval(cell) if isinstance(cell, str) else tuple(cell)  # CSV files hold text

    columns = table.columns.intersection(["labels", "predictions", "ranks"])
    return table.assign(**{key: table[key].map(values, na_action="ignore") for key in columns})


def _test_over_people(a: pd.DataFrame, b: pd.DataFrame, confidence: float) -> list[float]:
    """The lead of the fits `a` over `b` in points, its interval and its p-value.

    People count by their share of the queries, so that the lead is that of the accuracies. With
    equal shares, this is the paired t-test on the people's own leads.
    """
    a, b = _finished(a), _finished(b)
    for column in a.columns.intersection(["seed", "n_train", "n_test", "labels"]):
        if ((a[column] != b[column]) & a[column].notna() & b[column].notna()).any():
            raise ValueError(
                f"the two models were scored on different splits (they differ in {column}); "
                "evaluate them in one run"
            )
    queries = []
    for labels, mine, theirs in zip(a["labels"], a["predictions"], b["predictions"], strict=True):
        share = 1 / len(a) / len(labels)
        for true, first, second in zip(labels, mine, theirs, strict=True):
            queries.append((true, 100 * share * (int(first == true) - int(second == true)), share))
    leads = pd.DataFrame(queries, columns=["person", "lead", "share"])
    people = leads.groupby("person", sort=False).sum()
    K, lead = len(people), round(people["lead"].sum(), 12)
    if K < 2:
        return [lead, np.nan, np.nan, np.nan]
    t = stats.t(K - 1)
    error = np.sqrt(K / (K - 1) * np.sum((people["lead"] - lead * people["share"]) ** 2))
    if error < 1e-9:  # equal leads have no spread; they say as much as K tosses that fall alike
        error = abs(lead) / t.isf(max(0.5**K, 1e-300))
    reach, p_value = t.ppf((1 + confidence) / 2) * error, 2 * t.sf(abs(lead) / error) if lead else 1
    return [lead, max(lead - reach, -100), min(lead + reach, 100), p_value]


def _holm(p_values: pd.Series) -> pd.Series:
    """The i-th least of m p-values is multiplied by m − i + 1, and is at least the one before."""
    ordered = p_values.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
