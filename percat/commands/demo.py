"""A short faces session that ends on one's own report."""

import tempfile
from pathlib import Path

from percat.commands import PathLike
from percat.commands.serve import open_in_browser
from percat.experiment.enrolment import StudyRun
from percat.experiment.geometry import Geometry
from percat.experiment.recorder import Recorder
from percat.experiment.web import server
from percat.experiment.web.site import Site
from percat.study import load_study


def demo(
    *, data: PathLike | None = None, port: int = 0, open_browser: bool = True, speed: float = 1.0
) -> None:
    """Three minutes of the faces experiment, ending on one's own report. Port 0 is any free one."""
    study_run = StudyRun(load_study("demo"), "pilot", "browser", speed)
    folder = data or tempfile.mkdtemp(prefix="percat-demo-")
    with server.listen("127.0.0.1", port) as listener, Recorder(folder) as recorder:
        address = f"{server.address(listener)}?participant=you"
        print(f"The demo is at {address}")
        print(f"Your answers are kept in {folder}. Press Ctrl+C to stop.", flush=True)
        if open_browser:
            open_in_browser(address)
        server.run(Site(study_run, recorder, Geometry(), _demo_report), listener)


def _demo_report(csv: Path) -> str:
    # Imported here, so that the demo opens without waiting for pandas.
    from percat.analysis.papers.nosofsky1991.demo import demo_report

    return demo_report(csv)
