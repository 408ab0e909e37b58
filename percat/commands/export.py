"""Write a data set to share, in the Psych-DS standard."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from percat.analysis.data.session_files import Session, find_sessions, select
from percat.commands import DATA, PathLike
from percat.errors import PercatError
from percat.output import OutputFolder
from percat.records import CSV_SUFFIX, SessionRecord, header
from percat.study.columns import DESCRIPTIONS
from percat.tables import csv_bytes


def export(data: PathLike = DATA, *, out: PathLike, study: str | None = None) -> Path:
    """Every ID is replaced by the session's random name, and typed answers are left out.

    Unfinished and excluded sessions are shared too, and participants.csv says which they are.
    """
    if Path(out).resolve().is_relative_to(Path(data).resolve()):
        raise PercatError(f"{out} is inside the data folder. Choose another place with --out.")
    found = [s for own in select(find_sessions(data, study), pool=True) for s in own.sessions]
    kind = min({session.record.kind for session in found}, key=["real", "pilot", "simulated"].index)
    sessions = [s for s in found if s.record.kind == kind and s.csv.exists()]
    # In the order of the random names, since the order of the IDs says something about them.
    sessions.sort(key=lambda session: session.record.session)
    if not sessions:
        raise PercatError(f"{data} holds no trials to share yet.")
    dictionary: dict[str, str] = {}
    with OutputFolder(out) as folder:
        for session in sessions:
            record = session.record
            stem = (
                f"study-{re.sub('[^A-Za-z0-9]', '', record.study) or 'x'}_session-{record.session}"
            )
            folder.write(f"data/{stem}{CSV_SUFFIX}", _trials(session))
            design = record.model_dump_json(
                indent=1, include={"study", "cell", "seed", "design", "stimuli"}
            )
            folder.write(f"materials/{stem}.json", design.encode())
            dictionary |= _dictionary(record)
        folder.write(
            "data_dictionary.csv", csv_bytes([("column", "description"), *dictionary.items()])
        )
        folder.write("participants.csv", _participants(sessions))
        return folder.write("dataset_description.json", _description(sessions, dictionary))


def _trials(session: Session) -> bytes:
    """Only percat's own columns, since one that was added by hand could name someone."""
    names = header(session.record.design, session.record.stimuli)
    table = session.table(names)
    columns = {name: table.texts(name) for name in names}
    columns["participant"] = [session.record.session] * len(table)
    return csv_bytes([names, *zip(*columns.values(), strict=True)])


def _dictionary(record: SessionRecord) -> dict[str, str]:
    design, words = record.design, dict(DESCRIPTIONS)
    words["participant"] = "A random name for the participant."
    for what, factors in (
        ("factor", design.factors),
        ("counterbalanced factor", design.counterbalance),
    ):
        words |= {name: f"A {what}: {', '.join(levels)}." for name, levels in factors.items()}
    for stimuli in record.stimuli.values():
        words |= {
            value: f"The models' coordinate for {name}." for name, value in stimuli.space.items()
        }
        unit = f", in {stimuli.unit}" * bool(stimuli.unit)
        words |= dict.fromkeys(stimuli.dimensions, f"A dimension of the stimulus{unit}.")
    return {name: words[name] for name in header(design, record.stimuli)}


def _participants(sessions: Sequence[Session]) -> bytes:
    rows = []
    for session in sessions:
        record = session.record
        closed = [
            name for name, asked in record.design.questions.items() if asked.choices or asked.number
        ]
        state = session.left_out.split(":")[0] or "complete"
        answers = {name: record.answers.get(name, "") for name in closed}
        rows.append(
            {
                "participant": record.session,
                "study": record.study,
                "state": state,
                **record.cell,
                **answers,
            }
        )
    names = list(dict.fromkeys(name for row in rows for name in row))
    return csv_bytes([names, *([row.get(name) for name in names] for row in rows)])


def _description(sessions: Sequence[Session], dictionary: dict[str, str]) -> bytes:
    records = [session.record for session in sessions]
    title = "; ".join(sorted({record.design.title or record.study for record in records}))
    mark = "" if records[0].kind == "real" else f"{records[0].kind.upper()} DATA. "
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": mark + title,
        "description": f"{mark}Trials of {len(records)} sessions run with percat, one file a "
        "session. participants.csv says which were unfinished or excluded.",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": words}
            for name, words in dictionary.items()
        ],
    }
    return json.dumps(description, indent=1, ensure_ascii=False).encode()
