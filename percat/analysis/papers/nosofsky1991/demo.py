"""One person's session of the faces experiment, beside the participants of 1991."""

from pathlib import Path

import pandas as pd

from percat.analysis.behaviour.timeouts import count_timeouts, with_timeouts
from percat.analysis.data.from_sessions import session_trials
from percat.analysis.data.inclusion import cohorts
from percat.analysis.data.session_files import read_sessions
from percat.analysis.papers.nosofsky1991.demo_report import (
    AVERAGES,
    NEW,
    SEEN,
    THEN,
    YOU,
    demo_page,
)
from percat.analysis.papers.nosofsky1991.reproduction import printed

_PROTOTYPES = ("F33", "F34")


def demo_report(csv: Path) -> str:
    (cohort,) = cohorts(read_sessions([csv]))
    trials = with_timeouts(session_trials(cohort).table)
    training, transfer = (trials[trials["phase"] == phase] for phase in ("training", "transfer"))
    curve = training.groupby("block")["correct"].mean().reset_index().astype({"block": int})

    then = printed("responses").query("dataset == '1A-all'")
    then = then.pivot_table("observed", "stimulus", "task")
    faces = transfer[~transfer["timed_out"]].join(then.add_prefix("p_"), on="stimulus")
    first = next(iter(cohort.design.parts[0].categories))
    n_agreed = int(((faces["response"] == first) == (faces["p_classification"] > 0.5)).sum())

    kinds = faces["trained"].map({1: SEEN, 0: NEW})
    kinds[faces["stimulus"].isin(_PROTOTYPES)] = AVERAGES
    said_old = pd.DataFrame({YOU: faces["recognition"] == "old", THEN: faces["p_recognition"]})
    old_rates = said_old.groupby(kinds.rename("faces")).mean().iloc[::-1]
    return demo_page(curve, n_agreed, len(faces), old_rates, count_timeouts(trials))
