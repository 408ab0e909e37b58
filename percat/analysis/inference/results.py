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
from percat.names import headers_beside

# The columns of best_models, likelihood_ratio_tests and estimates that are not those of fits.
_BESIDE_GROUPS = ["bic_margin", "restricted", "full", "chi_square", "df", "p", "n_participants"]
_BESIDE_GROUPS += ["adjusted_chi_square", "adjusted_df", "why_no_p", "test", "category_layout"]
_BESIDE_GROUPS += ["variant", "parameter", "lower_quartile", "median", "upper_quartile", "n"]
_BESIDE_GROUPS += ["n_not_determined"]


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


def data_summary(trials: Trials, counts: GroupedCounts, results: ModelResults) -> DataSummary:
    space, n_models = counts.people.space, len(results.fits) // len(counts.members)
    # In a study of one's own, rt could only be a factor, a question or a dimension.
    names = ["rt_ms"] if trials.cohort else ["rt", "rt_ms"]
    times = [trials.table[name].to_numpy() for name in names if name in trials.table]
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
    counts: GroupedCounts | None = None,
) -> ModelResults:
    """`labels` has a row for each group, and `more` has further columns for each model."""
    fits, summary, best = comparison.table(labels, more), None, None
    # The groups' columns have one name in all of a report's tables.
    in_fits = fits.columns[: len(labels.columns)]
    headers = headers_beside(_BESIDE_GROUPS, in_fits, "by")
    fits, labels = fits.rename(columns=headers), labels.set_axis(list(headers.values()), axis=1)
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
        likelihood_ratio_tests(comparison, labels, counts),
        summary,
        best,
    )
