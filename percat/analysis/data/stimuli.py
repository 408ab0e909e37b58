"""A table of stimuli: their coordinates, and the categories of those that were trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from percat.analysis.data.structure import CategoryStructure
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
            found += [column.header] * (sum(numeric) > len(numeric) / 2)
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


@dataclass(frozen=True)
class Stimuli:
    """`keys` are columns, such as a condition, by which the table holds several sets."""

    table: Table
    header: str
    dimensions: Sequence[str]
    keys: Sequence[str]

    def structure(
        self, levels: Sequence[str], categories: Sequence[str]
    ) -> tuple[CategoryStructure, dict[str, int]]:
        table = self.table
        for key, level in zip(self.keys, levels, strict=True):
            table = table.where(key, [level])
        if not len(table):
            raise PercatError(
                f"{table.source} has no stimuli for {listed(levels) or 'these trials'}. Add them."
            )
        points = np.array([table.filled_numbers(name) for name in self.dimensions]).reshape(
            -1, len(table)
        )
        own = np.full(len(table), -1)
        if "category" in table:
            index = {match_key(name): i for i, name in enumerate(categories)} | {"": -1}
            written = table.labels("category").each()
            for row, name in enumerate(written):
                if match_key(name) not in index:
                    table.refuse(row, "category", f"{name} is not one of {listed(categories)}.")
                own[row] = index[match_key(name)]
        frequencies = None
        if "frequency" in table:
            frequencies = np.nan_to_num(table.numbers("frequency"), nan=1)
            if (frequencies < 0).any():
                table.refuse(frequencies.argmin(), "frequency", "it is negative. Use 0 or more.")
        names = table.labels(self.header, blanks=[""]).each()
        return CategoryStructure.of(points.T.copy(), own, frequencies, names), rows_by_name(
            table, self.header
        )
