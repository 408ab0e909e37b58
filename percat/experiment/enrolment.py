"""Begin a session: check the ID, assign a cell, and fix the plan."""

import hashlib
import re
import secrets
import time
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from percat.errors import PercatError
from percat.experiment.assignment import least_filled
from percat.experiment.documents import Documents, DocumentStore
from percat.experiment.ledger import Ledger, Session, utc
from percat.experiment.planning import make_plan
from percat.options import say_unused
from percat.records import FORMAT_VERSION, Kind, SessionRecord
from percat.study import Design, Study
from percat.version import __version__

# Beginning with a letter keeps a spreadsheet from reading a name such as 12e45 as a number.
_LETTERS = "abcdefghjkmnpqrstuvwxyz"
PAPER = "paper"
# Booklets are printed ahead of time, and keep their place in a cell until they are used.
_BOOKLET_EXPIRY_S = 90 * 24 * 3600
_PROLIFIC_ID = re.compile("[0-9a-f]{24}")


class Refused(PercatError):
    """A session cannot be had. `reason` is the key of the text that tells the participant."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class StudyRun:
    """A study as it is being run. `seed` gives everyone the same plan, for trying things out."""

    study: Study
    kind: Kind
    presenter: str
    speed: float = 1.0
    pinned: Mapping[str, str] = field(default_factory=dict)
    seed: int | None = None
    simulation: dict[str, str | float] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.speed <= 1e6:
            raise PercatError(f"--speed is {self.speed:g}. Use a number above 0, such as 10.")
        if (self.speed != 1 or self.seed is not None) and self.kind == "real":
            raise PercatError("--speed and --seed are for trying a study out. Add --pilot.")
        self.study.cells_with(self.pinned)

    def say_what_cannot_change(self, earlier: Session) -> None:
        """A session's cell and plan are settled when it starts."""
        why = f"for {earlier.participant}, who has already started in {earlier.cell}"
        if self.pinned and earlier.cell not in [c.name for c in self.study.cells_with(self.pinned)]:
            say_unused("--cell", why)
        if self.seed is not None:
            say_unused("--seed", why)


def clean_id(given: str) -> str:
    participant = unicodedata.normalize("NFKC", given).strip()
    if not re.fullmatch(r"[^\W_][\w .@-]{0,63}", participant):
        raise Refused(
            "bad_id",
            f"{given[:80]!r} cannot be a participant ID. Begin with a letter or digit, and use up "
            "to 64 letters, digits, spaces or the signs - _ . @",
        )
    return participant


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def find(ledger: Ledger, study_run: StudyRun, given_id: str) -> Session | None:
    lookup = clean_id(given_id).casefold()
    return ledger.session(study=study_run.study.name, kind=study_run.kind, lookup=lookup)


def filled_cells(ledger: Ledger, study_run: StudyRun) -> dict[str, int]:
    return ledger.filled_cells(study_run.study.name, study_run.kind)


def _on_paper(design: Design) -> Design:
    """A page can be left blank, which a plan expresses as a missed deadline."""
    untimed = {"deadline_ms": 1000.0, "stimulus_ms": None, "ready_key": None}
    parts = [
        part.model_copy(update={"phases": [p.model_copy(update=untimed) for p in part.phases]})
        for part in design.parts
    ]
    return design.model_copy(update={"parts": parts})


def enrol(
    ledger: Ledger,
    document_store: DocumentStore,
    study_run: StudyRun,
    given_id: str,
    *,
    recruited: bool = False,
    token: str | None = None,
) -> Session:
    """Call inside a transaction, which is what makes assignment atomic."""
    study, now_s, given_id = study_run.study, time.time(), clean_id(given_id)
    filled = filled_cells(ledger, study_run)
    quota = study.recruitment.quota
    if study_run.kind == "real" and quota is not None and sum(filled.values()) >= quota:
        raise Refused("full", f"{study.name} has its quota of {quota}. Raise recruitment.quota.")
    seed = secrets.randbits(48) if study_run.seed is None else study_run.seed
    cell = least_filled(study.cells, study.cells_with(study_run.pinned), filled, seed)
    stimuli, paper = cell.stimuli(seed), study_run.presenter == PAPER
    plan = make_plan(
        _on_paper(cell.design) if paper else cell.design, stimuli, seed, study_run.speed
    )
    name = "".join(secrets.choice(_LETTERS) for _ in range(10))
    # People also paste their Prolific ID into the box by hand.
    pseudonymous = recruited or _PROLIFIC_ID.fullmatch(given_id.casefold())
    session = Session(
        name=name,
        study=study.name,
        kind=study_run.kind,
        lookup=given_id.casefold(),
        given_id=given_id,
        fingerprint=study.fingerprint,
        participant=name if pseudonymous else given_id,
        token_sha256=token and token_hash(token),
        cell=cell.name,
        presenter=study_run.presenter,
        status="running",
        excluded=None,
        status_changed_at=utc(now_s),
        position=0,
        n_trials=0,
        planned_trials=plan.n_trials,
        visit=0,
        started_s=now_s,
        contact_s=now_s,
        expiry_s=_BOOKLET_EXPIRY_S if paper else study.recruitment.expiry_minutes * 60,
        csv_trials=None,
        csv_stamp=None,
        csv_problem=None,
        json_due=True,
    )
    # The ID is filled in only when the file is written, so that erasing it is one update.
    record = SessionRecord(
        format_version=FORMAT_VERSION,
        percat_version=__version__,
        study=study.name,
        fingerprint=study.fingerprint,
        earlier_fingerprints=study.earlier_fingerprints,
        cell_fingerprints=study.cell_fingerprints,
        session=name,
        participant=name,
        kind=study_run.kind,
        presenter=study_run.presenter,
        status="running",
        excluded=None,
        status_changed_at=utc(now_s),
        cell=cell.levels,
        seed=seed,
        speed=study_run.speed,
        started_at=utc(now_s),
        n_trials=None,
        answers={},
        visits=[],
        simulation=study_run.simulation,
        design=cell.design,
        stimuli=stimuli,
    )
    ledger.add(session)
    document_store.put(Documents(plan, record))
    return session
