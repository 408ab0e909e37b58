"""The Results sections of Stewart and Chater (2002), written from a lab's own sessions."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from percat.analysis.reports import charts
from percat.analysis.reports.anovas import add_anova
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

if TYPE_CHECKING:
    from percat.analysis.papers.stewart2002.critical_item import Accuracy, CriticalItem
    from percat.analysis.papers.stewart2002.gradient_results import (
        Gradient,
        GradientResults,
        Individuals,
    )

_Y_LABEL = "P(high-variability response)"
_PEOPLE_A_FIGURE, _MOST_PEOPLE_DRAWN = 16, 64
_POSITIONS = {
    "absolute": "Sets with one number have the same size in both structures",
    "relative": "Sets with one number are equally far from the nearest exemplars",
}


def _mean_and_se(row: Mapping[Hashable, Any]) -> str:
    return f"M = {apa.proportion(row['correct'])}, SE = {apa.proportion(row['se'])}"


def _add_accuracy(report: Report, accuracy: "Accuracy") -> None:
    report.heading("Accuracy")
    report.keep("accuracy", accuracy.by_participant)
    if len(accuracy.training):
        report.keep("accuracy_means", accuracy.training)
        rows = accuracy.training.to_dict("records")
        means = "; ".join(f"{row['condition']} ({_mean_and_se(row)})" for row in rows)
        test = f", {apa.t_test(*accuracy.training_test)}" if accuracy.training_test else ""
        report.say(f"Proportion correct in training: {means}{test}.")
    if accuracy.verification_anova:
        report.keep("accuracy_means", accuracy.verification)
        (row,) = accuracy.verification.to_dict("records")
        report.say(f"Proportion correct on the verification items: {_mean_and_se(row)}.")
        add_anova(report, accuracy.verification_anova)


def add_critical_item(report: Report, results: "CriticalItem") -> None:
    """Experiment 1."""
    _add_accuracy(report, results.accuracy)
    report.heading("The critical item")
    if results.anova is None:
        report.cannot("responses to the critical item", "No one answered it.")
        return
    report.keep("critical_by_participant", results.by_participant)
    cells, factors = results.cells, results.factors
    tests = [apa.t_test(*row) for row in cells[["t", "df", "p"]].itertuples(index=False)]
    report.table(
        "critical_item",
        cells,
        "The proportion of high-variability responses to the critical item (the paper's Table 1), "
        "with two-sided tests against .5.",
        cells[[*factors, "n", "p_high", "se"]].assign(against_chance=tests),
    )
    report.figure(
        "critical_item",
        partial(
            charts.bars,
            cells,
            factors[-1],
            "p_high",
            _Y_LABEL,
            series=factors[0] if len(factors) > 1 else None,
            error="se",
            level=0.5,
            y_limits=(0, 1),
        ),
        "Below the dotted line people chose the more similar category, as exemplar models predict. "
        "Above it they chose the more likely one, as distributional models predict. Bars are "
        "standard errors.",
    )
    add_anova(report, results.anova)


def add_gradients(report: Report, results: "GradientResults") -> None:
    """Experiments 2 and 3."""
    report.heading("Accuracy")
    for mean, anova in results.accuracy:
        report.keep("accuracy_means", pd.DataFrame({"measure": [anova.name], "correct": [mean]}))
        report.say(f"Mean {anova.name} was {apa.proportion(mean)}.")
        add_anova(report, anova)
    caption = (
        "High-variability responses to old exemplars in transfer (the paper's Tables 2 and 3)."
    )
    report.table("old_items", results.old_items, caption)

    report.heading("Generalization gradients")
    for position, gradient in results.gradients.items():
        if gradient:
            _add_gradient(report, gradient, results.parts)
        else:
            why = "No sets have answers in both parts."
            report.cannot(f"the gradient by {position} position", why)
    report.heading("Individual participants")
    if results.individuals:
        _add_individuals(report, results.individuals, results.parts)
    else:
        report.cannot("each person's test", "No one answered matching sets in both parts.")


def _add_gradient(report: Report, gradient: "Gradient", parts: tuple[str, str]) -> None:
    report.keep("gradients", gradient.sets)
    report.keep("gradients_by_participant", gradient.by_participant)
    report.keep("gradient_means", gradient.part_means)
    (first, second), means = parts, gradient.part_means.set_index("part")["p_high"]
    report.figure(
        f"gradient_{gradient.position}",
        partial(
            charts.lines,
            gradient.sets,
            "set",
            "p_high",
            (f"Set, by {gradient.position} position", _Y_LABEL),
            series="part",
            error="se",
        ),
        f"{_POSITIONS[gradient.position]}, and set 1 is nearest the low-variability category. "
        f"High-variability responses averaged {apa.proportion(means[first])} in {first} and "
        f"{apa.proportion(means[second])} in {second}. Bars are standard errors.",
    )
    add_anova(report, gradient.anova)


def _add_individuals(report: Report, individuals: "Individuals", parts: tuple[str, str]) -> None:
    (first, second), (*by_test, signs) = parts, individuals.counts.to_dict("records")
    report.keep("binomial_tests", individuals.counts)
    for row in by_test:
        report.say(
            f"The difference between the parts was {row['count_of']} at p < .05 for "
            f"{row['count']} of {row['n']}: {row['increased']} gave more high-variability "
            f"responses in {second} than in {first}, and {row['decreased']} fewer. The binomial "
            f"chance of so many is {apa.p_value(row['p'])}."
        )
    report.say(
        f"In all, {signs['increased']} increased and {signs['decreased']} decreased, two-sided "
        f"sign test {apa.p_value(signs['p'])}. "
        "The stratified test compares like sets with like, so it is the more sensitive. Slow drift "
        "in a person's bias cannot be told from the effect of a condition that comes in one block, "
        "so either test can be significant through drift alone."
    )
    caption = "Each person's change, with both tests deflated for lag-1 autocorrelation (df = 1)."
    report.table("individual_tests", individuals.tests, caption)
    names, gradients = individuals.tests["participant"].tolist(), individuals.gradients
    for start in range(0, min(len(names), _MOST_PEOPLE_DRAWN), _PEOPLE_A_FIGURE):
        drawn = names[start : start + _PEOPLE_A_FIGURE]
        report.figure(
            "individual_gradients",
            partial(
                charts.lines,
                gradients[gradients["participant"].isin(drawn)],
                "set",
                "p_high",
                ("Set", "P(high)"),
                series="part",
                panel="participant",
                columns=4,
            ),
            f"The gradients of participants {start + 1} to {start + len(drawn)} of {len(names)}, "
            "by relative position. Lines that lie apart are what the tests detect.",
        )


def add_variability_ratios(report: Report, ratios: pd.DataFrame) -> None:
    report.heading("Variability of the categories")
    report.table(
        "variability_ratios",
        ratios,
        "The mean distance within the more variable category over that within the other, in "
        "the scaling solution and physically. Stewart and Chater found it greater for the 1:4 "
        "and the expanded structure than for 1:2.",
    )
