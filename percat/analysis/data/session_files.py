"""Read a data folder: each session's JSON and CSV, and nothing else."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from percat.errors import PercatError, listed, suggest
from percat.records import (
    CSV_SUFFIX,
    FORMAT_VERSION,
    JSON_SUFFIX,
    SessionRecord,
    design_versions,
    read_record,
)
from percat.tables import Table, natural_order, read_table


@dataclass(frozen=True, eq=False)
class Session:
    record: SessionRecord
    csv: Path

    @property
    def left_out(self) -> str:
        """Why this session is not analysed, if it is not."""
        record = self.record
        if record.status in ("declined", "withdrawn"):
            return record.status
        if record.excluded:
            return f"excluded: {record.excluded}"
        if not self.csv.exists():
            return "its CSV is missing"
        return "" if record.status == "complete" else "unfinished"

    @property
    def condition(self) -> str:
        return ", ".join(self.record.cell[factor] for factor in self.record.design.factors) or "all"

    def table(self, only: Iterable[str] | None) -> Table:
        """The CSV, in trial order and known to be whole."""
        kept = None if only is None else [*only, "trial", "session", "format_version"]
        remedy = (
            "Restore it on the computer that ran it, with: "
            f"percat sessions --rewrite {self.record.session}"
        )
        try:
            table = read_table(self.csv, anchors=["trial", "session", "stimulus"], only=kept)
            numbers = table.filled_numbers("trial")
            table.filled_numbers("format_version")  # the last column, so a cut row lacks it
        except PercatError as error:
            raise PercatError(f"{error} If the file is damaged: {remedy}") from None
        expected = self.record.n_trials or len(table)
        if not np.array_equal(np.sort(numbers), np.arange(1, expected + 1)):
            raise PercatError(
                f"{self.csv}: it should hold trials 1 to {expected} once each, and its "
                f"{len(table)} rows do not. {remedy}"
            )
        if others := set(table.labels("session").names) - {self.record.session}:
            raise PercatError(f"{self.csv}: it holds rows of session {listed(others)}. {remedy}")
        return table.take(numbers.argsort())


def read_session(csv: Path) -> Session:
    return Session(_record(csv.with_suffix(".json")), csv)


def find_sessions(folder: str | os.PathLike[str], study: str | None = None) -> list[Session]:
    folder = Path(folder)
    if not folder.is_dir():
        raise PercatError(f"There is no folder {folder}. Give the one that holds the sessions.")
    # macOS leaves ._ files on memory sticks, and Office leaves ~$ files beside open ones.
    files = [path for path in folder.rglob("*_data.*") if not path.name.startswith((".", "~$"))]
    stems = {
        str(p).removesuffix(s)
        for p in files
        for s in (CSV_SUFFIX, JSON_SUFFIX)
        if p.name.endswith(s)
    }
    sessions: dict[str, Session] = {}
    for stem in sorted(stems):
        session = read_session(Path(stem + CSV_SUFFIX))
        # A folder copied twice holds a session twice, perhaps at different stages.
        name = session.record.session
        sessions[name] = max(sessions.get(name, session), session, key=_stage)
    if not sessions:
        raise PercatError(
            f"{folder} holds no sessions (files named *{CSV_SUFFIX}). Collect some with "
            "`percat serve`, try `percat simulate`, or give another folder."
        )
    names = {session.record.study for session in sessions.values()}
    if study not in (None, *names):
        raise PercatError(f"{folder} holds no sessions of {study}. {suggest(str(study), names)}")
    chosen = [session for session in sessions.values() if study in (None, session.record.study)]
    return sorted(chosen, key=lambda s: (natural_order(s.record.participant), s.record.started_at))


def _stage(session: Session) -> tuple[bool, bool, bool, bool, int]:
    record, size = session.record, session.csv.stat().st_size if session.csv.exists() else 0
    withdrawn, complete = record.status == "withdrawn", record.status == "complete"
    return withdrawn, bool(record.excluded), size > 0, complete, size


def _record(path: Path) -> SessionRecord:
    try:
        content = path.read_text(encoding="utf-8-sig")
        if json.loads(content).get("format_version", 0) > FORMAT_VERSION:
            raise PercatError(f"{path} was written by a later percat. Upgrade percat.")
        return read_record(content)
    except FileNotFoundError:
        raise PercatError(
            f"{path} is missing. Copy each session's JSON along with its CSV. For data from other "
            "software, use `percat fit`."
        ) from None
    except (
        OSError,
        UnicodeError,
        json.JSONDecodeError,
        ValidationError,
        AttributeError,
        TypeError,
    ):
        raise PercatError(
            f"{path} is damaged, or is not a session's record. Restore it with "
            "`percat sessions --rewrite SESSION`, or move it out of the folder."
        ) from None


@dataclass(frozen=True)
class Selection:
    """Sessions of one study, design and kind. `others` are the kinds that were set aside."""

    name: str
    sessions: Sequence[Session]
    others: Sequence[Session]


def select(sessions: Sequence[Session], *, pool: bool) -> list[Selection]:
    """Kinds of session never mix. Versions of a design do only if `pool` is set."""
    selections = []
    for study in sorted({session.record.study for session in sessions}):
        own = [session for session in sessions if session.record.study == study]
        real = [session for session in own if session.record.kind == "real"]
        groups: dict[tuple[str, str], list[Session]] = {}
        designs = design_versions([session.record for session in real or own])
        for session, design in zip(real or own, designs, strict=True):
            key = session.record.kind, "" if pool else design
            groups.setdefault(key, []).append(session)
        kinds, versions = ({key[i] for key in groups} for i in (0, 1))
        others = [session for session in own if real and session.record.kind != "real"]
        for (kind, version), members in groups.items():
            words = [study, kind * (len(kinds) > 1), f"version-{version}" * (len(versions) > 1)]
            selections.append(Selection("_".join(filter(None, words)), members, others))
    return selections
