"""The trials of sessions that are analysed together, as one table."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from percat.analysis.data.session_files import Session
from percat.errors import listed
from percat.study import Design
from percat.tables import Table, match_key

_WORDS = ("part", "phase", "stimulus", "response", "recognition", "key", "calibration", "input")
_NUMBERS = ("block", "rt_ms", "confidence", "timing_error_ms", "frame_ms", "interrupted")
_PAIR = ("item1", "item2", "similarity")


@dataclass(frozen=True)
class Cohort:
    """The sessions that are analysed together, by a name that is unique to each."""

    sessions: Mapping[str, Session]

    @classmethod
    def of(cls, sessions: Sequence[Session]) -> "Cohort":
        # Two computers may each have had a P1.
        uses = Counter(session.record.participant for session in sessions)
        return cls(
            {
                s.record.participant
                + f" ({s.record.session})" * (uses[s.record.participant] > 1): s
                for s in sessions
            }
        )

    @property
    def design(self) -> Design:
        return next(iter(self.sessions.values())).record.design

    @cached_property
    def people(self) -> pd.DataFrame:
        """A row for each participant, with their condition and each factor's level."""
        factors = self.design.factors

        def place(name: str) -> list[int]:
            cell = self.sessions[name].record.cell
            return [levels.index(cell[factor]) for factor, levels in factors.items()]

        ordered = {name: self.sessions[name] for name in sorted(self.sessions, key=place)}
        return pd.DataFrame(
            {"participant": name, **session.record.cell, "condition": session.condition}
            for name, session in ordered.items()
        )

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every trial. What the design fixes is taken from the record, not from the CSV."""
        parts = [_trials(name, self.sessions[name]) for name in self.people["participant"]]
        return pd.DataFrame(
            {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        )


def _known(table: Table, column: str, allowed: Iterable[str]) -> NDArray[Any]:
    """A column of names, spelled as the study spells them."""
    spellings = {match_key(name): name for name in allowed}
    names, codes = table.labels(column)
    for code, name in enumerate(names):
        if match_key(name) not in spellings:
            choices = listed(filter(None, spellings.values()))
            table.refuse(
                (codes == code).argmax(), column, f"found {name!r}. It should be one of {choices}."
            )
    return np.array([spellings[match_key(name)] for name in names], dtype=object)[codes]


def _trials(name: str, session: Session) -> dict[str, NDArray[Any]]:
    record, table = session.record, session.table([*_WORDS, *_NUMBERS, *_PAIR])
    n = len(table)
    items = {(part, item.name): item for part, own in record.stimuli.items() for item in own.items}
    names = [item for _, item in items]
    columns: dict[str, NDArray[Any]] = {
        "participant": np.full(n, name, dtype=object),
        "condition": np.full(n, session.condition, dtype=object),
        "trial": np.arange(1, n + 1),
        "part": _known(table, "part", record.stimuli),
        "phase": _known(table, "phase", ("training", "transfer", "practice", "rating")),
        "recognition": _known(table, "recognition", ("", "old", "new")),
        "similarity": table.numbers("similarity") if "similarity" in table else np.full(n, np.nan),
    }
    columns |= {key: table.numbers(key) for key in _NUMBERS}
    columns |= {
        k: np.array(table.labels(k).each(), dtype=object) for k in ("key", "calibration", "input")
    }
    for key in ("item1", "item2", "stimulus", "response"):
        columns[key] = np.full(n, "", dtype=object)
    for key in ("item1", "item2") if "item1" in table else ():
        columns[key] = _known(table, key, ["", *names])
    for part in record.design.parts:
        rows = (columns["part"] == part.name) & (columns["item1"] == "")
        own = [item.name for item in record.stimuli[part.name].items]
        columns["stimulus"][rows] = _known(table.take(rows), "stimulus", own)
        columns["response"][rows] = _known(table.take(rows), "response", ["", *part.categories])
    shown = [items.get(key) for key in zip(columns["part"], columns["stimulus"], strict=True)]
    columns["category"] = np.array([item.category if item else "" for item in shown], dtype=object)
    columns["role"] = np.array([item.role if item else "" for item in shown], dtype=object)
    columns["set"] = np.array([item.set if item else None for item in shown], dtype=float)
    columns["trained"] = np.array([bool(item and item.frequency) for item in shown])
    right = columns["response"] == columns["category"]
    columns["correct"] = np.where(columns["category"] == "", np.nan, right)
    return columns
