"""Means over people, in which each person counts once however many trials they gave."""

from collections.abc import Sequence

import pandas as pd


def mean_and_error(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Each participant's mean first, then their mean, its standard error and their number."""
    by_person = table.groupby([*by, "participant"], sort=False)[value].mean().dropna()
    summary = by_person.groupby(level=by, sort=False).agg(["mean", "sem", "size"])
    return summary.set_axis([value, "se", "n"], axis=1).reset_index()


def person_means(
    people: pd.DataFrame, table: pd.DataFrame, value: str, within: Sequence[str] = ()
) -> pd.DataFrame:
    """Each person's mean in each cell of the `within` columns, beside their row of `people`."""
    means = table.groupby(["participant", *within], sort=False)[value].mean().dropna().reset_index()
    return people.merge(means, on="participant")
