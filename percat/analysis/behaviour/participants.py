"""Who took part, who is analysed, and who dropped out of which cell."""

import math
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from percat.analysis.behaviour.timeouts import Timeouts, count_timeouts
from percat.analysis.data.inclusion import Cohort
from percat.analysis.data.session_files import SessionFiles
from percat.quality import quality_flags
from percat.study.loading import cell_name


@dataclass(frozen=True)
class Participants:
    """`sessions` has a row for each session, and `cells` one for each cell that anyone began."""

    sessions: pd.DataFrame
    cells: pd.DataFrame
    n_included: int
    n_by_cause: Counter[str]
    n_flagged: int
    ids_are_shared: bool
    n_cells: int
    n_cells_filled: int
    timeouts: Timeouts


def participants(cohort: Cohort, table: pd.DataFrame | None) -> Participants:
    """`table` holds the included trials, if anyone is included."""
    rows = [_row(session, name, "") for name, session in cohort.included.items()]
    n_by_cause = Counter(left_out.cause for left_out in cohort.left_out)
    for left_out in cohort.left_out:
        rows.append(_row(left_out.session, left_out.session.record.participant, left_out.reason))
    for session in cohort.other_kinds:
        n_by_cause[cause := f"{session.record.kind} session"] += 1
        rows.append(_row(session, session.record.participant, cause))
    sessions, n_flagged = pd.DataFrame(rows), 0
    if table is not None:
        columns = table[["participant", "key", "rt_ms", "interrupted", "correct", "timed_out"]]
        judged = {name: _performance(rows) for name, rows in columns.groupby("participant")}
        performance = pd.DataFrame([judged[name] for name in cohort.included])
        sessions, n_flagged = sessions.join(performance), int((performance["flags"] != "").sum())
    records = [session.record for session in cohort.included.values()]
    factors = cohort.design.factors | cohort.design.counterbalance
    return Participants(
        sessions,
        _cells(cohort),
        len(records),
        n_by_cause,
        n_flagged,
        ids_are_shared=len({record.participant for record in records}) < len(records),
        n_cells=math.prod(map(len, factors.values())),
        n_cells_filled=len({cell_name(record.cell) for record in records}),
        timeouts=Timeouts(0, 0) if table is None else count_timeouts(table),
    )


def _row(session: SessionFiles, name: str, reason: str) -> dict[str, str]:
    record = session.record
    return {
        "participant": name,
        "session": record.session,
        "started_at": record.started_at,
        **record.cell,
        "included": "no" if reason else "yes",
        "reason": reason,
        **{key: value for key, value in record.answers.items() if key != "consent"},
    }


def _performance(trials: pd.DataFrame) -> dict[str, object]:
    columns = (trials[name].tolist() for name in ("key", "rt_ms", "interrupted"))
    return {
        "n_trials": len(trials),
        "accuracy": trials["correct"].mean(),
        "timeouts": int(trials["timed_out"].sum()),
        "median_rt_ms": trials["rt_ms"].median() if trials["rt_ms"].notna().any() else None,
        "flags": "; ".join(quality_flags(*columns)),
    }


def _cells(cohort: Cohort) -> pd.DataFrame:
    outcomes = [(session, "analysed") for session in cohort.included.values()]
    outcomes += [(left_out.session, left_out.cause) for left_out in cohort.left_out]
    counts = pd.crosstab(
        pd.Series([cell_name(session.record.cell) for session, _ in outcomes], name="cell"),
        pd.Series([outcome for _, outcome in outcomes]),
    )
    counts.insert(0, "started", counts.sum(axis=1))
    return counts.reset_index()
