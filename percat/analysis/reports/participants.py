"""Who took part, who is analysed, and how well the display kept time."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

if TYPE_CHECKING:
    from percat.analysis.behaviour.participants import Participants
    from percat.analysis.behaviour.timeouts import Timeouts
    from percat.analysis.behaviour.timing import Timing


def timeouts_sentence(timeouts: "Timeouts", kind: str = "trial") -> str:
    """To go beside any accuracy. It is empty if every trial was answered."""
    if not timeouts.n_timeouts:
        return ""
    return (
        f"Of {apa.counted(timeouts.n_trials, kind)}, {timeouts.n_timeouts:,} timed out. These "
        "count as neither right nor wrong."
    )


def add_participants(report: Report, people: "Participants") -> None:
    report.heading("Participants")
    causes = ", ".join(f"{cause} ({n})" for cause, n in people.n_by_cause.items())
    report.say(
        "A session is analysed if it is complete and the experimenter did not exclude it. That is "
        f"{people.n_included:,} of {apa.counted(len(people.sessions), 'session')}.",
        f"Left out: {causes}." if causes else "",
        timeouts_sentence(people.timeouts),
    )
    if people.n_flagged:
        flagged = apa.counted(people.n_flagged, "analysed session")
        report.say(f"Quality flags on {flagged} deserve a look.")
    if people.ids_are_shared:
        report.say("Some IDs belong to two sessions. Each session counts as a different person.")
    caption = "Starts and drop-outs by cell."
    if people.n_cells_filled < people.n_cells:
        caption += (
            f" There is someone to analyse in only {people.n_cells_filled} of the design's "
            f"{apa.counted(people.n_cells, 'cell')}."
        )
    report.table("cells", people.cells, caption)
    shown = people.sessions.drop(columns=["session", "started_at"])
    caption = "Each session, and why it is in or out."
    if people.n_included:
        caption += " Accuracy is the share of answers that were right, and leaves out timeouts."
    report.table("participants", people.sessions, caption, shown)


def add_left_out(report: Report, left_out: Mapping[str, int]) -> None:
    if left_out:
        table = pd.DataFrame({"reason": list(left_out), "rows": list(left_out.values())})
        report.table("left_out", table, "Rows that were left out.")
    else:
        report.say("No row was left out.")


def add_timing(report: Report, timing: "Timing | None") -> None:
    report.heading("Timing and size")
    if timing is None:
        report.cannot("achieved timing", "None of these trials was shown on a screen.")
        return
    sentences = ["No screen had a fixed length."]
    if timing.n_timed:
        sentences = [
            f"In {timing.n_off:,} of {apa.counted(timing.n_timed, 'trial')} with a timed screen, a "
            "screen missed its planned length by more than three quarters of a frame. Over all "
            "timed trials the median miss was "
            f"{timing.median_miss_ms:.1f} ms."
        ]
    sentences.append("These are the software's own times, not a photodiode's.")
    if timing.n_uncalibrated:
        sessions = apa.counted(timing.n_uncalibrated, "session")
        sentences.append(f"Size was not calibrated in {sessions}.")
    report.say(*sentences)
    report.keep("timing_summary", timing.summary)
    report.table("timing", timing.by_participant, "Achieved timing by participant.")
