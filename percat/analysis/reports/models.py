"""Which model fits whom, and how well."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from percat.analysis.reports import charts
from percat.analysis.reports.fit_quality import add_fit_quality
from percat.analysis.reports.likelihood_ratio import add_likelihood_ratios
from percat.analysis.reports.participants import add_left_out
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

if TYPE_CHECKING:
    from percat.analysis.inference.individuals import IndividualFits
    from percat.analysis.inference.results import DataSummary, ModelResults


def add_data(report: Report, data: "DataSummary") -> None:
    report.heading("Data")
    grouping = f"fitted by {' and '.join(data.group_columns)}" if data.group_columns else "pooled"
    # A file with no participant column counts as one person, and may hold a whole group's totals.
    people = f", from {data.n_participants:,} participants" if data.n_participants > 1 else ""
    sentences = [
        f"Every model is scored on the same {apa.counted(data.n_trials, 'trial')}{people}, "
        f"{grouping}.",
        f"The categories are {', '.join(data.categories)}.",
    ]
    if data.dimensions:
        sentences.append(f"The dimensions are {', '.join(data.dimensions)}.")
    if data.median_rt is not None:
        sentences.append(f"The median response time is {data.median_rt:.6g}.")
    if data.pools_people:
        sentences.append(
            "Pooled trials are treated as independent, so if people differ the standard errors are "
            "too small. Bootstrap intervals resample people."
        )
    report.say(*sentences)
    add_left_out(report, data.left_out)


def add_individual_fits(report: Report, found: "IndividualFits") -> None:
    sentences = [
        f"Each model is fitted to each person's {found.phase} trials, since fits to averaged data "
        "favour the exemplar model."
    ]
    if found.phase == "training":
        sentences.append("These models do not learn, so early trials fit poorly.")
    if found.few_trials:
        sentences.append(
            f"With only {found.trials_a_person:.0f} trials a person, bias is fixed, and the "
            "models are not ranked: the winner would be whichever bends most easily."
        )
    report.say(*sentences)
    for model, obstacle in found.obstacles.items():
        report.cannot(f"the {model} model", obstacle)
    if found.results and found.quality:
        add_fits(report, found.results)
        add_fit_quality(report, found.quality)


def add_fits(report: Report, results: "ModelResults") -> None:
    fits = results.fits
    if results.model_comparison is not None and results.best_models is not None:
        _add_winners(report, results.model_comparison, results.best_models)
    if results.n_warnings:
        report.say(
            f"{results.n_warnings:,} of {apa.counted(len(fits), 'fit')} "
            f"{'has' if results.n_warnings == 1 else 'have'} a warning. An estimate that is at a "
            "bound or not determined has no standard error."
        )
    shown = [*results.group_columns, "model", "n_trials", "neg_log_likelihood", "aic", "bic"]
    if fits["model"].nunique() > 1:
        shown.append("bic_weight")
    shown += [name for name in ("cv_neg_log_likelihood", "warnings") if name in fits]
    caption = (
        "Each fit. −ln L is summed over trials. The file has the estimates and standard errors."
    )
    report.table("fits", fits, caption, shown)
    add_likelihood_ratios(report, results.likelihood_ratio_tests)


def _add_winners(report: Report, summary: pd.DataFrame, best: pd.DataFrame) -> None:
    report.keep("best_models", best)
    if len(best) == 1:
        winner = best.iloc[0]
        report.say(f"By BIC, {winner['model']} fits best, ahead by {winner['bic_margin']:.1f}.")
        report.keep("model_comparison", summary)
        return
    top = summary.loc[summary["protected_exceedance"].argmax()].to_dict()
    report.figure(
        "best_models",
        partial(charts.bars, summary, "model", "best_by_bic", "Number best fitted"),
        f"By BIC, {top['model']} fits {top['best_by_bic']:,} of {len(best):,} best. The "
        "probability that it is the commonest model in the population is "
        f"{apa.proportion(top['protected_exceedance'], 3)} (protected exceedance probability).",
    )
    report.table(
        "model_comparison",
        summary,
        "Totals, and random-effects model selection with −BIC/2 as the log evidence. Frequency is "
        "the estimated share of the population that follows each model.",
        summary.drop(columns=["exceedance", "omnibus_risk"], errors="ignore"),
    )
