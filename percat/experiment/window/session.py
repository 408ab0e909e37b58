"""Open the window, run a session in it, and close it whatever happens."""

import tempfile
from contextlib import closing
from pathlib import Path

from percat.errors import PercatError
from percat.experiment.enrolment import StudyRun
from percat.experiment.geometry import Geometry
from percat.experiment.recorder import Recorder
from percat.experiment.scoring import Rescue
from percat.experiment.window.keys import Keys
from percat.experiment.window.outbox import Outbox
from percat.experiment.window.presenter import Presenter, Stopped, Withdrawn
from percat.experiment.window.stage import Stage


def run_session(
    recorder: Recorder,
    study_run: StudyRun,
    participant: str,
    geometry: Geometry,
    *,
    windowed: bool,
    screen: int,
) -> Path:
    design = study_run.study.cells[0].design
    full_screen = design.display.full_screen and not windowed
    stage = Stage(design, geometry, full_screen=full_screen, screen=screen)
    with closing(stage.window):
        keys = Keys()
        facts = {"window_width_px": stage.width_px, "window_height_px": stage.height_px}
        display = {**facts, "full_screen": full_screen, **stage.scale.model_dump()}
        session = recorder.open(study_run, participant, display)
        documents = recorder.document_store.get(session.name)
        pictures = {item.picture.sha256 for item in documents.items.values() if item.picture}
        stage.dress(
            documents.record.design, {sha: recorder.ledger.image(sha) or b"" for sha in pictures}
        )
        stage.require_room(documents.plan)
        outbox, text = Outbox(recorder, session), stage.design.text
        presenter = Presenter(stage, keys, documents.plan, outbox)
        try:
            with closing(outbox):
                presenter.follow()
        except Withdrawn:
            outbox.waiting.clear()
            recorder.erase(outbox.session)
        except Stopped:
            print(f"Stopped after trial {outbox.session.n_trials}. Give the same ID to resume.")
        finally:
            _rescue(outbox)
        status = outbox.session.status
        if status == "complete":
            presenter.last_page(text.end, to_read=text.debrief)
        elif status != "running":
            presenter.last_page(getattr(text, status))
    return recorder.files.path(outbox.session)


def _rescue(outbox: Outbox) -> None:
    if not outbox.waiting:
        return
    rescue = Rescue(session=outbox.session.name, outcomes=list(outbox.waiting))
    path = Path(tempfile.mkdtemp(prefix="percat-"), f"percat-rescue-{rescue.session}.json")
    path.write_text(rescue.model_dump_json(), encoding="utf-8")
    raise PercatError(
        f"{len(rescue.outcomes)} answers could not be saved, and are in {path}. When the data "
        f"folder can be written again, and before resuming: percat sessions --rescue {path}"
    )
