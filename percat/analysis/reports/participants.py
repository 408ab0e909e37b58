"""Who took part, who is analysed, and how well the display kept time."""

import math
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from percat.analysis.data.cohort import Cohort
from percat.analysis.data.session_files import Session
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa
from percat.quality import quality_flags
from percat.study.loading import cell_name


def add_participants(
    report: Report, cohort: Cohort, left_out: Sequence[Session], others: Sequence[Session]
) -> None:
    """`left_out` are of the cohort's kind, and `others` are pilot or simulated beside real ones."""
    report.heading("Participants")
    rows = [_row(session, name, "") for name, session in cohort.sessions.items()]
    rows += [_row(session, session.record.participant, session.left_out) for session in left_out]
    rows += [_row(s, s.record.participant, f"{s.record.kind} session") for s in others]
    table = pd.DataFrame(rows)
    if cohort.sessions:
        judged = {name: _judge(own) for name, own in cohort.trials.groupby("participant")}
        facts = pd.DataFrame([judged[name] for name in cohort.sessions])
        table = table.join(facts)
    reasons = Counter(row["reason"].split(":")[0] for row in rows if row["reason"])
    report.say(
        f"Of {apa.counted(len(rows), 'session')}, {len(cohort.sessions):,} "
        f"{'is' if len(cohort.sessions) == 1 else 'are'} analysed: "
        "those that are complete and that the experimenter did not exclude.",
        f"Left out: {', '.join(f'{why} ({n})' for why, n in reasons.items())}." if reasons else "",
    )
    if cohort.sessions and (n_flagged := int((facts["flags"] != "").sum())):
        report.say(f"Quality flags on {apa.counted(n_flagged, 'analysed session')} deserve a look.")
    if len({s.record.participant for s in cohort.sessions.values()}) < len(cohort.sessions):
        report.say("Some IDs belong to two sessions. Each session counts as a different person.")
    _add_cells(report, [*cohort.sessions.values(), *left_out])
    shown = table.drop(columns=["session", "started_at"])
    report.table("participants", table, "Each session, and why it is in or out.", shown)


def _row(session: Session, name: str, reason: str) -> dict[str, str]:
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


def _judge(trials: pd.DataFrame) -> dict[str, object]:
    columns = (trials[name].tolist() for name in ("key", "rt_ms", "interrupted"))
    return {
        "n_trials": len(trials),
        "accuracy": trials["correct"].mean(),
        "median_rt_ms": trials["rt_ms"].median() if trials["rt_ms"].notna().any() else None,
        "flags": "; ".join(quality_flags(*columns)),
    }


def _add_cells(report: Report, sessions: Sequence[Session]) -> None:
    design = sessions[0].record.design
    counts = pd.crosstab(
        pd.Series([cell_name(session.record.cell) for session in sessions], name="cell"),
        pd.Series([session.left_out.split(":")[0] or "analysed" for session in sessions]),
    )
    counts.insert(0, "started", counts.sum(axis=1))
    n_cells = math.prod(map(len, (design.factors | design.counterbalance).values()))
    n_filled = len({tuple(s.record.cell.values()) for s in sessions if not s.left_out})
    caption = "Starts and drop-outs by cell."
    if n_filled < n_cells:
        caption += f" Only {n_filled} of the design's {n_cells} cells have someone to analyse."
    report.table("cells", counts.reset_index(), caption)


def add_timing(report: Report, cohort: Cohort) -> None:
    trials = cohort.trials
    shown = trials[trials["frame_ms"].notna()]
    report.heading("Timing and size")
    if shown.empty:
        report.cannot("achieved timing", "None of these trials was shown on a screen.")
        return
    timed = shown[shown["timing_error_ms"].notna() & (shown["interrupted"] == 0)]
    miss_ms = timed["timing_error_ms"].abs()
    # The nearest frame is never more than half a frame away.
    off = miss_ms > 0.75 * timed["frame_ms"]
    people = shown.groupby("participant", sort=False)
    table = pd.DataFrame(
        {
            "frame_ms": people["frame_ms"].median(),
            "timed_trials": timed.groupby("participant").size(),
            "trials_a_frame_off": off.groupby(timed["participant"]).sum(),
            "largest_miss_ms": miss_ms.groupby(timed["participant"]).max(),
            "interrupted": people["interrupted"].sum().astype(int),
            "calibration": people["calibration"].agg(lambda words: ", ".join(words.unique())),
            "input": people["input"].agg(lambda words: ", ".join(filter(None, words.unique()))),
        }
    )
    n_nominal = int(table["calibration"].str.contains("uncalibrated").sum())
    report.say(
        f"In {off.sum():,} of {apa.counted(len(timed), 'trial')} with a timed screen "
        f"({100 * off.mean():.1f}%), a screen missed its planned length by a frame or more. The "
        f"median miss was {miss_ms.median():.1f} ms."
        if len(timed)
        else "No screen had a fixed length.",
        "These are the software's own times, not a photodiode's.",
        f"Size was not calibrated in {apa.counted(n_nominal, 'session')}." if n_nominal else "",
    )
    report.table("timing", table.reset_index(), "Achieved timing by participant.")
