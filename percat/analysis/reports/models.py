"""Which model fits whom, and how well."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Tally
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting import Fits
from percat.analysis.inference.comparison import Comparison
from percat.analysis.reports import charts
from percat.analysis.reports.maps import View, response_maps
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

_MAPS_A_FIGURE = 12
_BINS = 10
_MOST_POINTS = 600


def add_fits(
    report: Report,
    comparison: Comparison,
    labels: pd.DataFrame,
    more: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    rank: bool = True,
) -> None:
    table = comparison.table(labels, more)
    n_models = len(comparison.fits)
    if n_models > 1 and rank:
        _add_winners(report, comparison, labels, table)
    if n_flagged := sum(map(bool, table["warnings"].tolist())):
        report.say(
            f"{n_flagged:,} of {apa.counted(len(table), 'fit')} "
            f"{'has' if n_flagged == 1 else 'have'} a warning. An estimate that is at a bound or "
            "not determined has no standard error."
        )
    main = [*labels, "model", "n_trials", "neg_log_likelihood", "aic", "bic"]
    main += [
        name
        for name in ("bic_weight",) * (n_models > 1) + ("cv_neg_log_likelihood", "warnings")
        if name in table
    ]
    caption = (
        "Each fit. −ln L is summed over trials. The file has the estimates and standard errors."
    )
    report.table("fits", table, caption, main)
    if not (tests := comparison.tests(labels)).empty:
        caption = (
            "Likelihood-ratio tests. A restricted model lacks what --set freed or --vary split."
        )
        report.table("likelihood_ratio_tests", tests, caption)


def _add_winners(
    report: Report, comparison: Comparison, labels: pd.DataFrame, table: pd.DataFrame
) -> None:
    summary, bic = comparison.summary(), comparison.criterion()
    if "cv_neg_log_likelihood" in table:
        summary["cv_neg_log_likelihood"] = summary["model"].map(
            table.groupby("model")["cv_neg_log_likelihood"].sum()
        )
    ordered = np.sort(bic, axis=1)
    names = np.array(list(comparison.fits))
    report.keep(
        "best_models",
        labels.assign(model=names[bic.argmin(axis=1)], bic_margin=ordered[:, 1] - ordered[:, 0]),
    )
    if len(bic) == 1:
        report.say(
            f"By BIC, {names[bic.argmin()]} fits best, ahead by "
            f"{ordered[0, 1] - ordered[0, 0]:.1f}."
        )
        report.keep("model_comparison", summary)
        return
    top = summary.loc[summary["protected_exceedance"].argmax()].to_dict()
    report.figure(
        "best_models",
        partial(charts.bars, summary, "model", "best_by_bic", "Number best fitted"),
        f"By BIC, {top['model']} fits {top['best_by_bic']:,} of {len(bic):,} best. The probability "
        "that it is the commonest model in the population is "
        f"{apa.proportion(top['protected_exceedance'], 3)} (protected exceedance probability).",
    )
    report.table(
        "model_comparison",
        summary,
        "Totals, and random-effects model selection with −BIC/2 as the log evidence. Frequency is "
        "the estimated share of the population that follows each model.",
        summary.drop(columns=["exceedance", "omnibus_risk"], errors="ignore"),
    )


def _add_estimates(report: Report, table: pd.DataFrame, comparison: Comparison) -> None:
    rows = []
    for name, fits in comparison.fits.items():
        own = table[table["model"] == name]
        for slot in (fits.layout.names[i] for i in fits.layout.free):
            if len(own) == 1:
                extra = {"se": f"se_{slot}", "lower": f"lower_{slot}", "upper": f"upper_{slot}"}
                values = {
                    key: own[column].iloc[0]
                    for key, column in ({"estimate": slot} | extra).items()
                    if column in own
                }
            else:
                keys = ("lower_quartile", "median", "upper_quartile")
                values = dict(zip(keys, own[slot].quantile([0.25, 0.5, 0.75]), strict=True))
            rows.append({"model": name, "parameter": slot, **values})
    if rows:
        report.table("estimates", pd.DataFrame(rows), "The free parameters.")


def observed_and_predicted(fits: Fits) -> tuple[pd.DataFrame, bool]:
    """Over all groups, by stimulus or, if stimuli seldom repeat, by bins of the prediction."""
    sums: dict[tuple[int, CategoryStructure], Array] = {}
    for _, condition, (structure, counts), p in fits.fitted():
        both = np.array([counts, p * counts.sum(axis=1, keepdims=True)])
        sums[condition, structure] = sums.get((condition, structure), 0) + both
    observed, expected = np.concatenate(list(sums.values()), axis=1)
    n = observed.sum(axis=1)
    shown = 1 if observed.shape[1] == 2 else observed.shape[1]
    table = pd.DataFrame(
        {
            "model": fits.name,
            "stimulus": np.repeat(
                [name for _, s in sums for name in s.names or [""] * len(s.stimuli)], shown
            ),
            "response": np.tile(fits.data.space.categories[:shown], len(n)),
            "n": np.repeat(n, shown),
            "observed": observed[:, :shown].ravel(),
            "predicted": expected[:, :shown].ravel(),
        }
    ).query("n > 0")
    if binned := len(table) > _MOST_POINTS or table["n"].median() < 5:
        bins = (table["predicted"] / table["n"] * _BINS).astype(int).clip(upper=_BINS - 1)
        # In the study's order, so that a category has the same color in every figure.
        response = table["response"].astype(pd.CategoricalDtype(list(fits.data.space.categories)))
        totals = table.groupby(["model", response, bins.rename("bin")], observed=True)
        table = totals[["n", "observed", "predicted"]].sum().reset_index().astype({"response": str})
    table[["observed", "predicted"]] = table[["observed", "predicted"]].div(table["n"], axis=0)
    return table, bool(binned)


def predictions(comparison: Comparison, labels: pd.DataFrame) -> pd.DataFrame:
    """Each group's counts and each model's probabilities, for every stimulus that was answered."""
    space, parts = comparison.data.space, []
    for name, fits in comparison.fits.items():
        found: list[tuple[int, int, Tally, Array]] = sorted(fits.fitted(), key=lambda own: own[:2])
        groups, conditions, tallies, p = zip(*found, strict=True)
        sizes = [len(tally.counts) for tally in tallies]
        levels = pd.DataFrame([condition.labels for condition in comparison.data.conditions])
        table = labels.iloc[np.repeat(groups, sizes)].reset_index(drop=True).assign(model=name)
        for key in levels:
            table[key] = levels[key].to_numpy()[np.repeat(conditions, sizes)]
        table["stimulus"] = [
            own for structure, counts in tallies for own in structure.names or [""] * len(counts)
        ]
        table[list(space.dimensions)] = np.concatenate(
            [tally.structure.stimuli for tally in tallies]
        )
        counts = np.concatenate([tally.counts for tally in tallies])
        table[[f"n_{category}" for category in space.categories]] = counts
        table[[f"p_{category}" for category in space.categories]] = np.concatenate(p)
        parts.append(table.iloc[np.flatnonzero(counts.any(axis=1))])
    return pd.concat(parts, ignore_index=True)


def add_pictures(report: Report, comparison: Comparison, *, everyone: bool = False) -> None:
    """What only a reader needs, so that a call from Python with no report can skip it."""
    _add_estimates(report, report.tables["fits"], comparison)
    found = [observed_and_predicted(fits) for fits in comparison.fits.values()]
    table = pd.concat([own for own, _ in found], ignore_index=True)
    report.keep("observed_predicted", table)
    points = (
        "Each point is a tenth of the range of predictions"
        if found[0][1]
        else "Each point is a stimulus"
    )
    several = table["response"].nunique() > 1
    report.figure(
        "observed_predicted",
        partial(
            charts.scatter,
            table,
            "predicted",
            "observed",
            ("Predicted", "Observed"),
            panel="model",
            series="response",
            columns=4,
        ),
        f"The probability of {'each' if several else 'the'} "
        f"response{'' if several else ' ' + table['response'].iloc[0]}, over all the fits. "
        f"{points}. The nearer the points lie to the diagonal, the better a model fits.",
    )
    data, all_fits = comparison.data, list(comparison.fits.values())
    if not data.space.dimensions:
        return
    n_groups, best = len(data.groups), comparison.criterion().argmin(axis=1)
    n_shown = (
        n_groups if everyone else min(n_groups, max(1, _MAPS_A_FIGURE // len(data.conditions)))
    )
    views: list[View] = [
        (
            all_fits[best[group]],
            group,
            i,
            ", ".join([data.groups[group], *condition.labels.values()]),
        )
        for group in np.linspace(0, n_groups - 1, n_shown).round().astype(int).tolist()
        for i, condition in enumerate(data.conditions)
        if len(condition.tallies[group]) == 1
    ]
    if not views:
        why = "Each fit pools several sets of stimuli. Fit with --by or --vary to see them apart."
        report.cannot("maps of the responses", why)
    meaning = {
        1: "Points are the responses, and the curve is the best model.",
        2: "Points are the responses, and the background is the best model's probability, both "
        "paler where less certain. The line is its boundary.",
    }.get(
        len(data.space.dimensions),
        "Each point is a stimulus, observed against the best model's prediction.",
    )
    sample = f" These are {n_shown} of {n_groups:,}, evenly spaced. --plot-all draws everyone."
    for start in range(0, len(views), _MAPS_A_FIGURE):
        own = views[start : start + _MAPS_A_FIGURE]
        report.figure(
            "responses", partial(response_maps, own), meaning + sample * (n_shown < n_groups)
        )


def add_left_out(report: Report, left_out: Mapping[str, int]) -> None:
    if left_out:
        table = pd.DataFrame({"reason": list(left_out), "rows": list(left_out.values())})
        report.table("left_out", table, "Rows that were left out.")
    else:
        report.say("No row was left out.")
