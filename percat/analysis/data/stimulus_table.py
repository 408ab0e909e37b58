"""A table of stimuli: their coordinates, and the categories of those that were trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from percat.analysis.data.request import Request
from percat.analysis.data.responses import category_indexes
from percat.analysis.data.trials import NONE, StimulusList
from percat.errors import PercatError, listed
from percat.tables import Source, Table, match_key, read_table
from percat.tables.table import MISSING, header_key

_NOT_DIMENSIONS = {
    "stimulus",
    "item",
    "category",
    "frequency",
    "role",
    "set",
    "image",
    "unnamed:_0",
}


def read_stimuli(source: Source, columns: Mapping[str, str]) -> tuple[Table, str]:
    """The table, and the header of its names."""
    headers = ["stimulus", columns.get("stimulus", "stimulus"), "item"]
    table = read_table(source, anchors=[*headers, "category"], name="the table of stimuli")
    return table, next((header for header in headers if header in table), "stimulus")


def numeric_columns(table: Table, besides: Sequence[str]) -> list[str]:
    """Mostly numeric is enough, so that a typing error is reported rather than hiding a column."""
    skipped = _NOT_DIMENSIONS | set(map(header_key, besides))
    found = []
    for key, column in table.columns.items():
        if key not in skipped:
            cells = (str(cell).strip() for cell in column.cells[column.codes[:200]].tolist())
            numeric = [cell.lstrip("+-−.,")[:1].isdigit() for cell in cells if cell not in MISSING]
            if sum(numeric) > len(numeric) / 2:
                found.append(column.header)
    return found


def rows_by_name(table: Table, header: str) -> dict[str, int]:
    """Keyed by each name and, where that is not ambiguous, by what a spreadsheet leaves of it."""
    names = table.labels(header, blanks=[""]).each()
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name or rows.setdefault(name, row) != row:
            problem = f"{name} is listed twice" if name else "the name is missing"
            remedy = "If the stimuli differ by condition, name that column in --by or --where."
            table.refuse(row, header, f"{problem}. Give each stimulus one row. {remedy}")
    loose = {match_key(name): row for name, row in rows.items()}
    return loose | rows if len(loose) == len(rows) else rows


def row_named(rows: Mapping[str, int], name: str) -> int:
    """From `rows_by_name`, or NONE."""
    return rows.get(name, rows.get(match_key(name), NONE))


@dataclass(frozen=True)
class StimulusTable:
    """`keys` are columns, such as a condition, by which the table holds several lists."""

    table: Table
    header: str
    dimensions: tuple[str, ...]
    keys: Sequence[str]

    @classmethod
    def read(cls, source: Source, request: Request, identity: Sequence[str]) -> "StimulusTable":
        """`identity` names the columns of the trials that may pick a list."""
        table, header = read_stimuli(source, request.columns)
        keys = [name for name in identity if name in table]
        if len(table.labels(header).names) < len(table):
            filtered = (row_filter.column for row_filter in request.where)
            keys += [name for name in filtered if name in table and name not in _NOT_DIMENSIONS]
        keys = list(dict.fromkeys(keys))
        dimensions = request.dims or numeric_columns(table, [header, *keys])
        return cls(table, header, tuple(dimensions), keys)

    def category_names(self) -> list[str]:
        if "category" not in self.table:
            return []
        return list(filter(None, self.table.labels("category").names))

    def stimulus_list(
        self, levels: Sequence[str], categories: Sequence[str]
    ) -> tuple[StimulusList, dict[str, int]]:
        """The stimuli at these levels of the keys, and each one's place by its name."""
        table = self.table
        for key, level in zip(self.keys, levels, strict=True):
            table = table.where(key, [level])
        if not len(table):
            raise PercatError(
                f"{table.source} has no stimuli for {listed(levels) or 'these trials'}. Add them."
            )
        columns = [table.filled_numbers(name) for name in self.dimensions]
        coordinates = np.array(columns).reshape(-1, len(table)).T.copy()
        studied, frequencies = np.full(len(table), NONE), np.ones(len(table))
        if "category" in table:
            written = table.labels("category")
            studied = category_indexes(written, categories)
            if (unknown := written.filled() & (studied == NONE)).any():
                name = written.each()[unknown.argmax()]
                problem = f"{name} is not one of {listed(categories)}."
                table.refuse(unknown.argmax(), "category", problem)
        if "frequency" in table:
            frequencies = np.nan_to_num(table.numbers("frequency"), nan=1)
            if (frequencies < 0).any():
                table.refuse(frequencies.argmin(), "frequency", "it is negative. Use 0 or more.")
            held_back = frequencies == 0
            studied[held_back], frequencies[held_back] = NONE, 1
        names = table.labels(self.header, blanks=[""]).each()
        stimuli = StimulusList(
            self.dimensions, tuple(categories), coordinates, frequencies, studied, names
        )
        return stimuli, rows_by_name(table, self.header)
