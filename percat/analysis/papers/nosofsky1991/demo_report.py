"""The page that ends the demo."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from percat.analysis.reports import charts
from percat.analysis.reports.participants import timeouts_sentence
from percat.analysis.reports.report import Report

if TYPE_CHECKING:
    from percat.analysis.behaviour.timeouts import Timeouts

YOU, THEN = "You", "80 people in 1991"
SEEN, NEW, AVERAGES = "seen_before", "new", "new, but a_category's_average"
# The mean of the learners' 95.1% and the others' 81.1% (Nosofsky, 1991, Experiment 1A).
TRAINING_ACCURACY_1991 = 0.881


def demo_page(
    curve: pd.DataFrame, n_agreed: int, n_faces: int, old_rates: pd.DataFrame, timeouts: "Timeouts"
) -> str:
    """`old_rates` has a row for each kind of face, and a column for YOU and for THEN."""
    report = Report("Your results", source="Compared with Experiment 1A of Nosofsky (1991).")
    if timeouts.n_timeouts:
        report.say(timeouts_sentence(timeouts))
    report.figure(
        "learning",
        partial(
            charts.lines,
            curve,
            "block",
            "correct",
            ("Block of ten faces", "Proportion correct"),
            level=TRAINING_ACCURACY_1991,
        ),
        f"You got {curve['correct'].iloc[0]:.0%} right in your first block and "
        f"{curve['correct'].iloc[-1]:.0%} in your last. The dotted line is the "
        f"{TRAINING_ACCURACY_1991:.0%} that people reached in 1991, in blocks 7 to 12.",
    )

    report.say(f"Of your last {n_faces} answers, {n_agreed} were what most people said in 1991.")
    report.figure(
        "recognition",
        partial(
            charts.bars,
            old_rates.reset_index().melt("faces", var_name="who", value_name="old"),
            "faces",
            "old",
            "Proportion called old",
            series="who",
            y_limits=(0, 1),
        ),
        f"You called {old_rates[YOU][SEEN]:.0%} of the faces that you had seen "
        "old. Two new faces were the averages of the categories. In 1991 those felt more familiar "
        "than most real ones. The exemplar model expects that, since they resemble so many of "
        "them.",
    )
    report.say("One short session is a rough measure of anyone.")
    return report.html()
