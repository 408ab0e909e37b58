"""What a comparison of models found, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from percat.analysis.data.tallying import GroupedCounts
from percat.analysis.data.trials import Trials
from percat.analysis.inference.comparison import Comparison
from percat.analysis.inference.likelihood_ratio import likelihood_ratio_tests
from percat.analysis.inference.predictions import ResponseMap, observed_and_predicted, response_maps

# Unless everyone is asked for, about this many maps are made.
_SAMPLED_MAPS = 12


@dataclass(frozen=True)
class DataSummary:
    n_trials: float
    n_participants: int
    group_columns: Sequence[str]
    pools_people: bool
    categories: Sequence[str]
    dimensions: Sequence[str]
    median_rt: float | None
    left_out: Mapping[str, int]


@dataclass(frozen=True)
class ModelResults:
    """`model_comparison` and `best_models` are None if the models are not ranked."""

    group_columns: list[str]
    fits: pd.DataFrame
    n_warnings: int
    likelihood_ratio_tests: pd.DataFrame
    model_comparison: pd.DataFrame | None
    best_models: pd.DataFrame | None


@dataclass(frozen=True)
class FitQuality:
    """What only a reader needs, so that a call from Python with no report can skip it."""

    estimates: pd.DataFrame
    observed_predicted: pd.DataFrame
    binned: bool
    dimensions: Sequence[str]
    categories: Sequence[str]
    maps: list[ResponseMap]
    n_mapped: int
    n_groups: int


def data_summary(trials: Trials, counts: GroupedCounts, results: ModelResults) -> DataSummary:
    space, n_models = counts.people.space, len(results.fits) // len(counts.members)
    times = [trials.table[name].to_numpy() for name in ("rt", "rt_ms") if name in trials.table]
    rts = times[0][trials.scored] if times else np.empty(0)
    return DataSummary(
        results.fits["n_trials"].to_numpy().sum() / n_models,
        len(set(counts.people.groups)),
        results.group_columns,
        any(len(people) > 1 for people in counts.members),
        space.categories,
        space.dimensions,
        float(np.nanmedian(rts)) if np.isfinite(rts).any() else None,
        trials.left_out,
    )


def model_results(
    comparison: Comparison,
    labels: pd.DataFrame,
    more: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    rank: bool = True,
) -> ModelResults:
    """`labels` has a row for each group, and `more` has further columns for each model."""
    fits, summary, best = comparison.table(labels, more), None, None
    if rank and len(comparison.fits) > 1:
        summary, bic = comparison.summary(), comparison.criterion()
        if "cv_neg_log_likelihood" in fits:
            totals = fits.groupby("model")["cv_neg_log_likelihood"].sum()
            summary["cv_neg_log_likelihood"] = summary["model"].map(totals)
        ordered, names = np.sort(bic, axis=1), np.array(list(comparison.fits))
        best = labels.assign(
            model=names[bic.argmin(axis=1)], bic_margin=ordered[:, 1] - ordered[:, 0]
        )
    n_warnings = sum(map(bool, fits["warnings"].tolist()))
    return ModelResults(
        list(labels.columns),
        fits,
        n_warnings,
        likelihood_ratio_tests(comparison, labels),
        summary,
        best,
    )


def fit_quality(comparison: Comparison, fits: pd.DataFrame, *, maps: str) -> FitQuality:
    """`maps` is "none", "sample" or "all"."""
    data = comparison.data
    found = [observed_and_predicted(model_fits) for model_fits in comparison.fits.values()]
    n_mapped = n_groups = len(data.groups)
    if maps == "none" or not data.space.dimensions:
        n_mapped = 0
    elif maps == "sample":
        n_mapped = min(n_groups, max(1, _SAMPLED_MAPS // len(data.conditions)))
    mapped = np.linspace(0, n_groups - 1, n_mapped).round().astype(int).tolist()
    return FitQuality(
        _estimates(comparison, fits),
        pd.concat([table for table, _ in found], ignore_index=True),
        found[0][1],
        data.space.dimensions,
        data.space.categories,
        response_maps(comparison, mapped),
        n_mapped,
        n_groups,
    )


def _estimates(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, fits in comparison.fits.items():
        of_model = table[table["model"] == model]
        for name in (fits.layout.names[i] for i in fits.layout.free):
            if len(of_model) == 1:
                columns = {"estimate": name} | {k: f"{k}_{name}" for k in ("se", "lower", "upper")}
                values = {k: of_model[c].iloc[0] for k, c in columns.items() if c in of_model}
            else:
                keys = ("lower_quartile", "median", "upper_quartile")
                values = dict(zip(keys, of_model[name].quantile([0.25, 0.5, 0.75]), strict=True))
            rows.append({"model": model, "parameter": name, **values})
    return pd.DataFrame(rows)
