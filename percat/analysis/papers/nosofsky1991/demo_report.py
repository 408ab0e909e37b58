"""One person's session of the faces experiment, beside the participants of 1991."""

from functools import partial
from pathlib import Path

import pandas as pd

from percat.analysis.data.cohort import Cohort
from percat.analysis.data.session_files import read_session
from percat.analysis.papers.nosofsky1991.reproduction import printed
from percat.analysis.reports import charts
from percat.analysis.reports.report import Report

THEN = "80 people in 1991"
# The mean of the learners' 95.1% and the others' 81.1% (Nosofsky, 1991, Experiment 1A).
TRAINING_ACCURACY_1991 = 0.881
_PROTOTYPES = ("F33", "F34")


def demo_report(csv: Path) -> str:
    cohort = Cohort.of([read_session(csv)])
    trials = cohort.trials
    training, transfer = (trials[trials["phase"] == phase] for phase in ("training", "transfer"))
    then = printed("responses").query("dataset == '1A-all'")
    then = then.pivot_table("observed", "stimulus", "task")
    faces = transfer.join(then.add_prefix("p_"), on="stimulus")
    first = next(iter(cohort.design.parts[0].categories))
    report = Report("Your results", source="Compared with Experiment 1A of Nosofsky (1991).")

    curve = training.groupby("block")["correct"].mean().reset_index().astype({"block": int})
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

    majority = faces["p_classification"] > 0.5
    n_agreed = int(((faces["response"] == first) == majority).sum())
    report.say(f"You sorted {n_agreed} of the last {len(faces)} faces as most of them did.")

    kinds = faces["trained"].map({True: "seen_before", False: "new"})
    kinds[faces["stimulus"].isin(_PROTOTYPES)] = "new, but a_category's_average"
    said_old = pd.DataFrame({"You": faces["recognition"] == "old", THEN: faces["p_recognition"]})
    rates = said_old.groupby(kinds.rename("faces")).mean().iloc[::-1].reset_index()
    report.figure(
        "recognition",
        partial(
            charts.bars,
            rates.melt("faces", var_name="who", value_name="old"),
            "faces",
            "old",
            "Proportion called old",
            series="who",
            y_limits=(0, 1),
        ),
        f"You called {said_old['You'][faces['trained']].mean():.0%} of the faces that you had seen "
        "old. Two new faces were the averages of the categories. In 1991 those felt more familiar "
        "than most real ones. The exemplar model expects that, since they resemble so many of "
        "them.",
    )
    report.say("One short session is a rough measure of anyone.")
    return report.html()
