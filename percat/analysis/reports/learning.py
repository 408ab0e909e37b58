"""Learning curves."""

from functools import partial
from typing import TYPE_CHECKING

from percat.analysis.reports import charts
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

if TYPE_CHECKING:
    from percat.analysis.behaviour.learning import Learning


def add_learning(report: Report, learning: "Learning") -> None:
    report.heading("Learning")
    report.keep("learning_curves", learning.curves)
    report.keep("accuracy_by_block", learning.overall)
    first, last = map(apa.proportion, learning.overall["correct"].iloc[[0, -1]])
    if len(learning.overall) == 1:
        report.say(f"Training was one block, with {first} correct.")
        return
    caption = (
        f"Accuracy went from {first} in the first block to {last} in the last. Bars are standard "
        "errors, and the dotted line is chance."
    )
    if learning.some_stopped_early:
        caption += " Later blocks hold only those who had not yet met the criterion."
    report.figure(
        "learning_curves",
        partial(
            charts.lines,
            learning.curves,
            "block",
            "correct",
            ("Training block", "Proportion correct"),
            series="condition",
            panel="part" if learning.curves["part"].nunique() > 1 else None,
            error="se",
            level=learning.chance,
        ),
        caption,
    )
