"""Who took part, who is analysed, and who dropped out of which cell."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from percat.analysis.behaviour.timeouts import Timeouts, count_timeouts
from percat.analysis.data.inclusion import Cohort
from percat.names import columns_beside
from percat.quality import quality_flags
from percat.records import SessionRecord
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
    rows = [(session.record, name, "") for name, session in cohort.included.items()]
    n_by_cause = Counter(left_out.cause for left_out in cohort.left_out)
    for left_out in cohort.left_out:
        record = left_out.session.record
        rows.append((record, record.participant, left_out.reason))
    for session in cohort.other_kinds:
        n_by_cause[cause := f"{session.record.kind} session"] += 1
        rows.append((session.record, session.record.participant, cause))
    performance, n_flagged = pd.DataFrame(), 0
    if table is not None:
        columns = table[["participant", "key", "rt_ms", "interrupted", "correct", "timed_out"]]
        judged = {name: _performance(rows) for name, rows in columns.groupby("participant")}
        performance = pd.DataFrame([judged[name] for name in cohort.included])
        n_flagged = int((performance["flags"] != "").sum())
    records = [session.record for session in cohort.included.values()]
    factors = cohort.design.factors | cohort.design.counterbalance
    return Participants(
        _sessions(rows, performance),
        _cells(cohort),
        len(records),
        n_by_cause,
        n_flagged,
        ids_are_shared=len({record.participant for record in records}) < len(records),
        n_cells=math.prod(map(len, factors.values())),
        n_cells_filled=len({cell_name(record.cell) for record in records}),
        timeouts=Timeouts(0, 0) if table is None else count_timeouts(table),
    )


def _sessions(
    rows: Sequence[tuple[SessionRecord, str, str]], performance: pd.DataFrame
) -> pd.DataFrame:
    """From each session's record, its participant's name, and any reason to leave it out."""
    records, names, reasons = zip(*rows, strict=True)
    who = {
        "participant": names,
        "session": [record.session for record in records],
        "started_at": [record.started_at for record in records],
    }
    inclusion = {"included": ["no" if reason else "yes" for reason in reasons], "reason": reasons}
    ours = [*who, *inclusion, *performance]
    levels = columns_beside(ours, [record.cell for record in records], "factor")
    given = [
        {name: answer for name, answer in record.answers.items() if name != "consent"}
        for record in records
    ]
    answers = columns_beside([*ours, *levels], given, "question")
    return pd.DataFrame({**who, **levels, **inclusion, **answers}).join(performance)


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
