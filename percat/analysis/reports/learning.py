"""Learning curves, and the split into learners and the rest."""

from functools import partial

import pandas as pd

from percat.analysis.data.cohort import Cohort
from percat.analysis.reports import charts
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa


def mean_and_error(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Each participant's mean first, then their mean, its standard error and their number."""
    own = table.groupby([*by, "participant"], sort=False)[value].mean().dropna()
    summary = own.groupby(level=by, sort=False).agg(["mean", "sem", "size"])
    return summary.set_axis([value, "se", "n"], axis=1).reset_index()


def training_trials(cohort: Cohort) -> pd.DataFrame:
    trials = cohort.trials
    return trials[(trials["phase"] == "training") & trials["correct"].notna()]


def learners(cohort: Cohort) -> pd.DataFrame:
    """Those above their condition's median in the second half of training (Nosofsky, 1991)."""
    training = training_trials(cohort)
    own = training.groupby(["participant", "part"], sort=False)
    late = training[own.cumcount() >= own["trial"].transform("size") // 2]
    table = late.groupby(["participant", "condition"], sort=False)["correct"].mean()
    median = table.groupby(level="condition").transform("median")
    return pd.DataFrame(
        {"second_half_accuracy": table, "learner": table > median + 1e-12}
    ).reset_index()


def add_learning(report: Report, cohort: Cohort) -> None:
    training = training_trials(cohort)
    if training.empty:
        return
    report.heading("Learning")
    # Blocks are counted afresh in each phase, and a part may have several training phases.
    own = training.groupby(["participant", "part"], sort=False)
    fresh = own["block"].diff().ne(0) | own["trial"].diff().ne(1)
    training = training.assign(
        block=fresh.groupby([training["participant"], training["part"]]).cumsum()
    )
    curves = mean_and_error(training, ["condition", "part", "block"], "correct")
    report.keep("learning_curves", curves)
    first, last = (training[training["block"] == b] for b in (1, training["block"].max()))
    if training["block"].max() == 1:
        report.say(
            f"Training was one block, with {apa.proportion(first['correct'].mean())} correct."
        )
        return
    early_stops = curves.groupby(["condition", "part"])["n"].nunique().max() > 1
    report.figure(
        "learning_curves",
        partial(
            charts.lines,
            curves,
            "block",
            "correct",
            ("Training block", "Proportion correct"),
            series="condition",
            panel="part" if curves["part"].nunique() > 1 else None,
            error="se",
            level=1 / len(cohort.design.parts[0].categories),
        ),
        f"Accuracy went from {apa.proportion(first['correct'].mean())} in the first block to "
        f"{apa.proportion(last['correct'].mean())} in the last. Bars are standard errors, and the "
        "dotted line is chance."
        + " Later blocks hold only those who had not yet met the criterion."
        * int(early_stops),
    )


def add_learners(report: Report, cohort: Cohort) -> set[str]:
    if training_trials(cohort).empty:
        return set()
    table = learners(cohort)
    report.keep("learners", table)
    for condition, own in table.groupby("condition", sort=False):
        means = own.groupby("learner")["second_half_accuracy"].mean() * 100
        if True not in means.index:
            why = "No one scored above the median, which takes at least two different scores."
            report.cannot(f"the learners of condition {condition}", why)
            continue
        report.say(
            f"In condition {condition}, {own['learner'].sum()} of {len(own)} scored above the "
            "median in the second half of training, and are the learners. They averaged "
            f"{means[True]:.1f}% correct, and the rest {means[False]:.1f}%."
        )
    return set(table.loc[table["learner"], "participant"])
