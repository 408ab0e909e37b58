"""What is fixed when a session begins: its plan and its record."""

import zlib
from dataclasses import dataclass
from functools import cached_property

from percat.experiment.ledger import Ledger
from percat.experiment.plan import PLAN, Plan
from percat.records import SessionRecord, header, read_record
from percat.study import Item

_KEPT = 1024


@dataclass(frozen=True)
class Documents:
    plan: Plan
    record: SessionRecord

    @cached_property
    def header(self) -> list[str]:
        return header(self.record.design, self.record.stimuli)

    @cached_property
    def items(self) -> dict[tuple[str, str], Item]:
        stimuli = self.record.stimuli
        return {(part, item.name): item for part in stimuli for item in stimuli[part].items}


class DocumentStore:
    """Documents in the ledger, with the latest kept parsed. They never change once stored."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._parsed: dict[str, Documents] = {}

    def put(self, documents: Documents) -> None:
        plan, record = PLAN.dump_json(documents.plan), documents.record.model_dump_json().encode()
        name = documents.record.session
        self._ledger.insert("documents", name, zlib.compress(plan, 1), zlib.compress(record, 1))
        self._keep(name, documents)

    def get(self, name: str) -> Documents:
        documents = self._parsed.pop(name, None) or Documents(
            PLAN.validate_json(self.stored("plan", name)),
            read_record(self.stored("record", name)),
        )
        self._keep(name, documents)
        return documents

    def stored(self, column: str, name: str) -> bytes:
        """The plan or the record, as JSON."""
        query = f"SELECT {column} FROM documents WHERE session = ?"
        return zlib.decompress(self._ledger.db.execute(query, (name,)).fetchone()[0])

    def _keep(self, name: str, documents: Documents) -> None:
        self._parsed[name] = documents
        if len(self._parsed) > _KEPT:
            del self._parsed[next(iter(self._parsed))]
