"""The one way that trials are logged, whichever presenter showed them."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from typing import Self

from percat.experiment.documents import Documents, DocumentStore
from percat.experiment.enrolment import PAPER, Refused, StudyRun, enrol, find, token_hash
from percat.experiment.files import Files, log
from percat.experiment.ledger import Ledger, Session, utc
from percat.experiment.plan import DECLINE, Checkpoint, Consent, Question, Trial
from percat.experiment.scoring import OffPlan, Outcome, checked_answer, score
from percat.records import FORMAT_VERSION, Status
from percat.schedule import StopRule
from percat.tables import csv_bytes
from percat.version import __version__

DisplayFacts = Mapping[str, str | float | bool | None]


class Recorder:
    def __init__(self, folder: str | os.PathLike[str], *, create: bool = True) -> None:
        self.ledger = Ledger(folder, create=create)
        self.document_store = DocumentStore(self.ledger)
        self.files = Files(self.ledger, self.document_store)
        self.files.catch_up(everything=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.files.catch_up()
        self.ledger.db.close()

    def admit(self, study_run: StudyRun) -> None:
        """Get ready to run a study. Running sessions keep their plan and pictures if it changes."""
        study = study_run.study
        with self.ledger.transaction():
            statement = "INSERT OR IGNORE INTO images VALUES (?, ?)"
            self.ledger.db.executemany(statement, study.images.items())
        where = "study = ? AND kind = 'real' AND fingerprint != ?"
        if earlier := self.ledger.sessions(where, study.name, study.fingerprint):
            log.warning(
                "%s has changed since %d of its sessions began. They keep their own plan, and "
                "`percat analyze` will report on each version apart.",
                study.path.name,
                len(earlier),
            )

    def image(self, sha256: str) -> bytes | None:
        query = "SELECT content FROM images WHERE sha256 = ?"
        return next((row[0] for row in self.ledger.db.execute(query, (sha256,))), None)

    def by_token(self, token: str) -> Session | None:
        return self.ledger.session("token_sha256 = ?", token_hash(token))

    def open(
        self,
        study_run: StudyRun,
        given_id: str,
        display: DisplayFacts,
        *,
        token: str | None = None,
        recruited: bool = False,
    ) -> Session:
        """Begin or resume a session, and make this its one live visit.

        A visitor from the network brings a token, and reaches only that token's session. Without
        one the caller is the experimenter at this computer, for whom the ID is enough.
        """
        with self.ledger.transaction():
            session = self.by_token(token) if token else None
            if session is None:
                session = find(self.ledger, study_run, given_id)
                if session and token:
                    reason = "already_done" if session.status == "complete" else "id_in_use"
                    raise Refused(reason, "This ID belongs to a session in another browser.")
            session = session or enrol(
                self.ledger,
                self.document_store,
                study_run,
                given_id,
                recruited=recruited,
                token=token,
            )
            if session.status == "running":
                self._add_visit(session, study_run.presenter, display)
        self.files.sync(session.name)
        return session

    def save(self, name: str, visit: int, outcomes: Sequence[Outcome]) -> Session:
        """Store outcomes in order, ignoring repeats. When this returns they are on disk."""
        with self.ledger.transaction():
            (session,) = self.ledger.sessions("name = ?", name)
            if session.status == "running" and visit != session.visit:
                raise Refused("other_window", "This session was opened in another window.")
            for outcome in outcomes:
                if session.status == "running" and outcome.step >= session.position:
                    self._store(session, self.document_store.get(name), outcome)
        self._settle(session)
        return session

    def erase(self, session: Session) -> None:
        """Withdraw a person: remove their ID and everything they did, from ledger and files."""
        with self.ledger.transaction():
            self._erase(session, "withdrawn")
        self._settle(session)

    def _settle(self, session: Session) -> None:
        self.files.sync(session.name)
        if session.lookup is None:
            # Erased rows linger in the write-ahead log until it is emptied.
            self.ledger.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _add_visit(self, session: Session, presenter: str, display: DisplayFacts) -> None:
        now_s = time.time()
        gap_s = round(now_s - session.contact_s, 1) if session.visit else None
        self.ledger.update(
            session, visit=session.visit + 1, contact_s=now_s, presenter=presenter, json_due=True
        )
        facts = json.dumps(dict(display))
        self.ledger.insert("visits", session.name, session.visit, now_s, gap_s, facts, False)

    def _store(self, session: Session, documents: Documents, outcome: Outcome) -> None:
        plan = documents.plan
        due = plan.next_answered(session.position)
        if outcome.step != due or outcome.visit > session.visit:
            raise OffPlan(f"Step {outcome.step} arrived, but step {due} is next.")
        step, n_trials = plan.steps[outcome.step], session.n_trials
        if isinstance(step, Trial):
            n_trials += self._store_trial(session, documents, step, outcome)
        elif isinstance(step, Consent | Question):
            answer = checked_answer(step, outcome)
            if isinstance(step, Consent) and answer == DECLINE:
                self._erase(session, "declined")
                return
            question = step.name if isinstance(step, Question) else step.kind
            self.ledger.insert("answers", session.name, question, answer)
            self.ledger.update(session, json_due=True)
        position = outcome.step + 1
        if isinstance(rule := next(iter(plan.steps[position : position + 1]), None), Checkpoint):
            position = rule.skip_to if self._meets(session, rule) else position + 1
        self.ledger.update(session, position=position, n_trials=n_trials, contact_s=time.time())
        if plan.next_answered(position) is None:
            self.ledger.update(session, status="complete", json_due=True)

    def _store_trial(
        self, session: Session, documents: Documents, trial: Trial, outcome: Outcome
    ) -> bool:
        """Whether the step made a row."""
        items = [documents.items[trial.part, name] for name in trial.show]
        cells = score(documents.plan, trial, items, outcome)
        if trial.kind == "display":
            return False
        if session.presenter == PAPER:
            cells = {k: v for k, v in cells.items() if not k.endswith("_ms") and k != "key"}
        first_of_visit = self.ledger.db.execute(
            "UPDATE visits SET used = 1 WHERE session = ? AND visit = ? AND NOT used RETURNING "
            "gap_s",
            (session.name, outcome.visit),
        ).fetchall()
        cells |= documents.record.cell
        cells |= {
            "participant": session.participant,
            "session": session.name,
            "study": session.study,
            "session_kind": session.kind,
            "trial": session.n_trials + 1,
            "gap_s": first_of_visit[0][0] if first_of_visit else None,
            "presenter": session.presenter,
            "saved_at": utc(time.time()),
            "percat_version": __version__,
            "format_version": FORMAT_VERSION,
        }
        self.ledger.insert(
            "trials",
            session.name,
            *map(cells.get, ("trial", "correct", "key", "rt_ms", "interrupted")),
            csv_bytes([map(cells.get, documents.header)]),
            outcome.model_dump_json(exclude_defaults=True),
        )
        return True

    def _meets(self, session: Session, rule: Checkpoint) -> bool:
        query = "SELECT correct FROM trials WHERE session = ? ORDER BY trial DESC LIMIT ?"
        latest = self.ledger.db.execute(query, (session.name, rule.n_trials))
        return StopRule(rule.n_trials, rule.accuracy).is_met(sum(correct for (correct,) in latest))

    def _erase(self, session: Session, status: Status) -> None:
        for table in ("trials", "answers", "visits"):
            self.ledger.db.execute(f"DELETE FROM {table} WHERE session = ?", (session.name,))
        self.ledger.update(
            session,
            status=status,
            lookup=None,
            given_id=None,
            participant=session.name,
            excluded=None,
            n_trials=0,
            json_due=True,
        )
