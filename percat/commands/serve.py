"""Run a study in browsers."""

import os
import sys
import threading
import webbrowser
from collections.abc import Mapping
from pathlib import Path

from percat.commands import DATA, PathLike
from percat.experiment.enrolment import StudyRun
from percat.experiment.geometry import Geometry
from percat.experiment.recorder import Recorder
from percat.experiment.web import server
from percat.experiment.web.site import Site
from percat.stimuli import NOMINAL_DISTANCE_MM
from percat.study import load_study


def serve(
    study: PathLike,
    *,
    data: PathLike = DATA,
    host: str = "127.0.0.1",
    port: int = 8000,
    open_browser: bool = True,
    pilot: bool = False,
    speed: float = 1.0,
    cell: Mapping[str, str] | None = None,
    screen_width_mm: float | None = None,
    viewing_distance_mm: float = NOMINAL_DISTANCE_MM,
    seed: int | None = None,
) -> None:
    """Serve a study until Ctrl+C. `cell` pins the levels of some or all factors."""
    study_run = StudyRun(
        load_study(study), "pilot" if pilot else "real", "browser", speed, cell or {}, seed
    )
    geometry = Geometry(screen_width_mm, viewing_distance_mm)
    with server.listen(host, port) as listener, Recorder(data) as recorder:
        recorder.admit(study_run)
        site, address = Site(study_run, recorder, geometry), server.address(listener)
        manner = " as a pilot run" if pilot else ""
        print(f"Serving {study_run.study.name}{manner}. Press Ctrl+C to stop.")
        print(f"  Participants: {address}")
        print(f"  Monitor:      {address}monitor?token={site.monitor_token}")
        print(f"  Data:         {Path(data).resolve()}", flush=True)
        if open_browser:
            open_in_browser(address)
        server.run(site, listener)


def open_in_browser(address: str) -> None:
    # With no display, Python would start a text browser in this terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
