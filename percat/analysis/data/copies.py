"""Find files whose trials another file holds too, so that no trial is counted twice."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from percat.analysis.arrays import Index
from percat.analysis.data.trials import PARTICIPANT
from percat.errors import PercatError, listed
from percat.tables import Table, match_key

_RESPONSE_TIME = re.compile(r"(^|[._])(rt|response_time|reaction_time)($|[._])")
_MOST_COMPARED = 3


class _File:
    """Answers are compared first, since that is quick. Files that agree on them are read whole."""

    def __init__(
        self, path: Path, table: Table, answer: str, read_whole: Callable[[Path], Table]
    ) -> None:
        self.path, self._table, self._read_whole = path, table, read_whole
        answers = table.labels(answer)
        answered = np.flatnonzero(answers.filled())
        self.rows: dict[str, Index] = {"": answered}
        if PARTICIPANT in table:
            names, codes = table.labels(PARTICIPANT, blanks=[""])
            in_order = answered[np.argsort(codes[answered], kind="stable")]
            ends = np.cumsum(np.bincount(codes[answered], minlength=len(names)))
            # Saving a copy from a spreadsheet turns 007 into 7.
            keys = list(map(match_key, names))
            people = keys if len(set(keys)) == len(names) else names
            each = zip(people, np.split(in_order, ends[:-1]), strict=True)
            self.rows = {person: rows for person, rows in each if len(rows)}
        hashes = _hashes(answers.names)[answers.codes]
        self.answers = {person: hashes[rows].tobytes() for person, rows in self.rows.items()}

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        table = self._table
        with suppress(PercatError):  # such as two columns of one name that are not needed
            whole = self._read_whole(self.path)
            table = whole if len(whole) == len(table) else table
        labels = {key: table.labels(key) for key in table.columns}
        return {key: _hashes(names)[codes] for key, (names, codes) in labels.items()}

    def holds(self, other: "_File", person: str) -> bool:
        """Whether the person's rows in `other` are a run of those here, in all shared columns."""
        if other.answers[person] not in self.answers.get(person, b""):
            return False
        shared = sorted(self.columns.keys() & other.columns.keys())
        here, there = (
            np.column_stack([file.columns[key][file.rows[person]] for key in shared]).tobytes()
            for file in (self, other)
        )
        return there in here

    def has_response_times(self) -> bool:
        timed = (cells for key, cells in self.columns.items() if _RESPONSE_TIME.search(key))
        return any(len(np.unique(cells)) > 2 for cells in timed)


def find_copies(
    tables: Mapping[Path, Table], answer: str, read_whole: Callable[[Path], Table]
) -> dict[Path, Path]:
    """Each file that adds nothing, and the file that holds its trials."""
    if len(tables) < 2:
        return {}
    copies: dict[Path, Path] = {}
    by_answers: dict[tuple[str, bytes], list[_File]] = {}
    by_name: dict[tuple[Path, str], _File] = {}
    for path in sorted(tables, key=lambda path: (-len(tables[path]), len(path.name))):
        file = _File(path, tables[path], answer, read_whole)
        folder = path.parent
        namesakes = [by_name[folder, stem] for stem in _stems(path) if (folder, stem) in by_name]
        originals = {}
        for person, answers in file.answers.items():
            alike = by_answers.get((person, answers), [])[:_MOST_COMPARED]
            # Two people can give the same answers, but not at the same speeds.
            if alike and not person and not file.has_response_times():
                alike = []
            if holder := next((one for one in namesakes + alike if one.holds(file, person)), None):
                originals[person] = holder.path
        if originals and len(originals) == len(file.answers):
            copies[path] = next(iter(originals.values()))
            continue
        if originals:
            raise PercatError(
                f"{path} and {next(iter(originals.values()))} both hold the trials of "
                f"{listed(originals)}, and of others. Keep each person's trials in one file."
            )
        twin = by_name.setdefault((folder, path.stem), file)
        if twin is not file and twin.answers.keys() & file.answers.keys():
            raise PercatError(
                f"{twin.path} and {path} look like two versions of one table, but they differ. "
                "Move one away or, if they hold different trials, rename it."
            )
        for person, answers in file.answers.items():
            by_answers.setdefault((person, answers), []).append(file)
    return copies


def _stems(path: Path) -> Iterator[str]:
    """The names that this one may have grown from, as `p1 (2)` and `p1_trials` from `p1`."""
    stem = path.stem
    return (stem[:end] for end in range(1, len(stem) + 1) if not stem[end : end + 1].isdigit())


def _hashes(names: list[str]) -> np.ndarray:
    return np.array([hash(_however_saved(name)) for name in names], dtype=np.int64)


def _however_saved(cell: str) -> str:
    """A spreadsheet changes decimal marks, last digits and the letter case of TRUE."""
    if cell.startswith(("[", "{")):  # a list is spaced and quoted differently in CSV and JSON
        return "".join(filter(str.isalnum, cell.casefold().replace("none", "null")))
    try:
        return f"{float(cell.replace(',', '.')):.8g}"
    except ValueError:
        return cell.casefold()
