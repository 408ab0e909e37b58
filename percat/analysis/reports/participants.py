"""Who took part, who is analysed, and how well the display kept time."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

if TYPE_CHECKING:
    from percat.analysis.behaviour.participants import Participants
    from percat.analysis.behaviour.timing import Timing


def add_participants(report: Report, people: "Participants") -> None:
    report.heading("Participants")
    causes = ", ".join(f"{cause} ({n})" for cause, n in people.n_by_cause.items())
    report.say(
        f"Of {apa.counted(len(people.sessions), 'session')}, {people.n_included:,} "
        f"{'is' if people.n_included == 1 else 'are'} analysed: "
        "those that are complete and that the experimenter did not exclude.",
        f"Left out: {causes}." if causes else "",
    )
    if people.n_flagged:
        flagged = apa.counted(people.n_flagged, "analysed session")
        report.say(f"Quality flags on {flagged} deserve a look.")
    if people.ids_are_shared:
        report.say("Some IDs belong to two sessions. Each session counts as a different person.")
    caption = "Starts and drop-outs by cell."
    if people.n_cells_filled < people.n_cells:
        caption += (
            f" Only {people.n_cells_filled} of the design's {people.n_cells} cells have someone to "
            "analyse."
        )
    report.table("cells", people.cells, caption)
    shown = people.sessions.drop(columns=["session", "started_at"])
    report.table("participants", people.sessions, "Each session, and why it is in or out.", shown)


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
            "screen missed its planned length by a frame or more. The median miss was "
            f"{timing.median_miss_ms:.1f} ms."
        ]
    sentences.append("These are the software's own times, not a photodiode's.")
    if timing.n_uncalibrated:
        sessions = apa.counted(timing.n_uncalibrated, "session")
        sentences.append(f"Size was not calibrated in {sessions}.")
    report.say(*sentences)
    report.table("timing", timing.by_participant, "Achieved timing by participant.")
