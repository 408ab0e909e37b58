"""Learning curves."""

from functools import partial
from typing import TYPE_CHECKING

from percat.analysis.reports import charts
from percat.analysis.reports.participants import timeouts_sentence
from percat.analysis.reports.report import Report

if TYPE_CHECKING:
    from percat.analysis.behaviour.learning import Learning


def add_learning(report: Report, learning: "Learning") -> None:
    report.heading("Learning")
    report.keep("learning_curves", learning.curves)
    report.keep("accuracy_by_block", learning.overall)
    curves, ends = learning.curves, learning.ends
    if timeouts := timeouts_sentence(learning.timeouts, "training trial"):
        report.say(timeouts)
    if (ends["blocks"] == 1).all():
        shown = curves[["condition", "part", "n", "correct", "n_trials", "timeouts"]]
        caption = "The proportion of answers that were right in the one block of training."
        report.table("learning_summary", ends, caption, shown)
        return
    caption = "The proportion of answers that were right in the first and last block of training."
    report.table("learning_summary", ends, caption)
    sentences = ["The proportion of answers that were right."]
    if curves["se"].notna().any():
        sentences.append("Each person counts once, and bars are standard errors.")
    if learning.chance is not None:
        sentences.append("The dotted line is chance.")
    if curves["n_carried"].any():
        sentences.append(
            "Whoever met the criterion stays in the later blocks, at the accuracy of their last "
            "block (n_carried in learning_curves.csv counts them)."
        )
    draw = partial(
        charts.lines,
        series="condition",
        panel="part" if curves["part"].nunique() > 1 else None,
    )
    labels = ("Training block", "Proportion correct")
    report.figure(
        "learning_curves",
        partial(draw, curves, "block", "correct", labels, error="se", level=learning.chance),
        " ".join(sentences),
    )
    if learning.timeouts.n_timeouts:
        labels = ("Training block", "Timeouts")
        limits = (0, 1.1 * curves["timeouts"].max())
        report.figure(
            "timeouts",
            partial(draw, curves, "block", "timeouts", labels, y_limits=limits),
            "The number of trials that timed out, summed over those who did each block.",
        )
