"""Run a session in a PsychoPy window."""

import sys
from collections.abc import Mapping
from pathlib import Path

from percat.commands import DATA, PathLike
from percat.errors import PercatError
from percat.experiment.enrolment import StudyRun, find
from percat.experiment.geometry import Geometry
from percat.experiment.recorder import Recorder
from percat.experiment.window import opening
from percat.options import say_unused
from percat.stimuli import NOMINAL_DISTANCE_MM
from percat.study import load_study


def run(
    study: PathLike,
    participant: str | None = None,
    *,
    data: PathLike = DATA,
    pilot: bool = False,
    speed: float = 1.0,
    cell: Mapping[str, str] | None = None,
    monitor: str | None = None,
    screen_width_mm: float | None = None,
    viewing_distance_mm: float = NOMINAL_DISTANCE_MM,
    windowed: bool = False,
    screen: int = 0,
    seed: int | None = None,
) -> Path:
    """Run or resume a participant's session, and return its CSV.

    With no `participant`, a dialog asks. `monitor` names an entry in PsychoPy's Monitor Center, in
    place of the width and distance.
    """
    study_run = StudyRun(
        load_study(study), "pilot" if pilot else "real", "psychopy", speed, cell or {}, seed
    )
    opening.require_psychopy()
    geometry = Geometry(screen_width_mm, viewing_distance_mm)
    if monitor:
        if screen_width_mm is not None:
            say_unused("--screen-width-mm", "with --monitor, which gives the width")
        if viewing_distance_mm != NOMINAL_DISTANCE_MM:
            say_unused("--viewing-distance-mm", "with --monitor, which gives the distance")
        geometry = opening.monitor_geometry(monitor)
    with Recorder(data) as recorder:
        recorder.admit(study_run)
        if (
            participant is None
            and (participant := opening.ask_participant(study_run.study.name)) is None
        ):
            sys.exit("Cancelled.")
        if earlier := find(recorder.ledger, study_run, participant):
            if earlier.status == "complete":
                raise PercatError(
                    f"{participant} has completed {study_run.study.name}. Check the ID."
                )
            study_run.say_what_cannot_change(earlier)
            print(f"Resuming {participant} after trial {earlier.n_trials}.", flush=True)

        from percat.experiment.window.session import run_session

        return run_session(
            recorder, study_run, participant, geometry, windowed=windowed, screen=screen
        )
