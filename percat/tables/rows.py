"""Rows of cells as a `Table`, whatever kind of file they came from."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter

import numpy as np

from percat.errors import PercatError
from percat.tables.table import ColumnBuilder, Table, header_key, no_column
from percat.tables.text import NotDataError

MAX_FILE_BYTES = 500_000_000
MAX_ROWS = 5_000_000
TITLE_LINES = 30
ROWS_AT_ONCE = 500
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


class MisalignedError(PercatError):
    """A row's cells do not stand under the headers."""


class NoRowsError(NotDataError):
    """A file holds nothing, as when a run is given up at once."""


class NoColumnError(NotDataError):
    """A table lacks the column that would make it the kind asked for."""


class NoHeaderError(NotDataError):
    """A table begins with its data."""


@dataclass(frozen=True)
class Expected:
    """What a caller asks of a table: see `read_table`. The sets hold `header_key`s."""

    anchors: frozenset[str]
    only: frozenset[str] | None = None
    header: Sequence[str] = ()
    required: str = ""

    def hits(self, cells: Iterable[object]) -> int:
        return len(self.anchors.intersection(header_key(cell) for cell in cells if cell))

    def keeps(self, key: str) -> bool:
        return bool(key) and (self.only is None or key in self.only)

    def first_line(self, lines: Sequence[Sequence[str]]) -> int:
        """Where the table starts, below any titles."""
        widths = [sum(1 for cell in line if cell.strip()) for line in lines]
        hits = [self.hits(line) for line in lines]
        if self.header:
            return next((i for i, width in enumerate(widths) if width), 0)
        return hits.index(max(hits)) if any(hits) else widths.index(max(widths))

    def positions(self, source: str, headers: Sequence[str]) -> dict[str, int]:
        """Where each column to keep is."""
        keys = [header_key(header) for header in headers]
        if self.required and header_key(self.required) not in keys:
            raise NoColumnError(no_column(source, self.required, headers))
        positions: dict[str, int] = {}
        for position, key in enumerate(keys):
            if key in positions:
                raise PercatError(f"{source}: two columns are called {key}. Rename or remove one.")
            if self.keeps(key):
                positions[key] = position
        return positions


def too_long(source: str) -> PercatError:
    return PercatError(f"{source}: more than {MAX_ROWS:,} rows. Split it by participant.")


def empty(source: str) -> NoRowsError:
    return NoRowsError(f"{source}: the file is empty. It needs a header row and data.")


def table_of_rows(
    source: str,
    rows: Iterator[list[str]],
    first_number: int,
    expected: Expected,
    *,
    semicolons: bool = False,
    whole_rows: bool = False,
) -> Table:
    """`whole_rows` refuses a short row, for files in which a gap would shift the cells after it."""
    first = next(rows, [])
    if not "".join(first).strip():
        raise empty(source)
    headers = _headers(source, first, expected)
    header_row = first
    if expected.header and list(map(header_key, first)) != list(map(header_key, headers)):
        rows, first_number, header_row = chain([first], rows), first_number - 1, []
    positions = expected.positions(source, headers)
    width = len(headers)
    builders, numbers = {key: ColumnBuilder() for key in positions}, array("q")
    next_number = first_number + 1
    while data := list(islice(rows, ROWS_AT_ONCE)):
        row_numbers = list(range(next_number, next_number + len(data)))
        next_number += len(data)
        # Joined files repeat their header.
        if header_row in data or not all(map(str.strip, map("".join, data))):
            kept = [row != header_row and bool("".join(row).strip()) for row in data]
            data, row_numbers = list(compress(data, kept)), list(compress(row_numbers, kept))
        if set(map(len, data)) != {width}:
            data = [
                _fitted(row, headers, f"{source}, row {number}", whole_rows=whole_rows)
                for number, row in zip(row_numbers, data, strict=True)
            ]
        numbers.fromlist(row_numbers)
        if len(numbers) > MAX_ROWS:
            raise too_long(source)
        for key, position in positions.items():
            builders[key].extend(map(itemgetter(position), data))
    columns = {key: builders.pop(key).column(headers[at]) for key, at in positions.items()}
    return Table.of(source, columns, headers, np.asarray(numbers, np.intp), semicolons=semicolons)


def _headers(source: str, first: Sequence[str], expected: Expected) -> list[str]:
    cells = [cell.strip() for cell in first]
    if not expected.header:
        has_numbers = any(map(NUMBER.fullmatch, cells))
        if expected.anchors and has_numbers and not expected.hits(cells):
            raise NoHeaderError(
                f"{source}: it seems to have no header row. Add one or, for trials and ratings, "
                "name the columns in order, as in --header trial,size,response."
            )
        return cells
    names = [name.strip() for name in expected.header]
    if expected.hits(cells) and list(map(header_key, cells)) != list(map(header_key, names)):
        raise PercatError(
            f"{source}: it has a header row of its own. Leave out --header, and use --column."
        )
    if len(cells) < len(names) or any(cells[len(names) :]):
        raise NotDataError(
            f"{source}: --header names {len(names)} columns, and its first row has {len(cells)}. "
            "Name every column, and remove any title above the rows."
        )
    return names


def _fitted(row: list[str], headers: Sequence[str], place: str, *, whole_rows: bool) -> list[str]:
    """The row, cut or padded to the width of the headers if that moves nothing."""
    width = len(headers)
    if len(row) == width:
        return row
    # PsychoPy ends every line with a comma, so one cell too many lands under a blank header.
    spare = row[width:] if headers[-1] else row[width - 1 :]
    if whole_rows or (len(row) > width and "".join(spare).strip()):
        raise MisalignedError(
            f"{place}: {len(row)} cells under {width} headers. Put quotation marks around a cell "
            "that holds the separator, such as a comma or a space, and type NA in an empty one."
        )
    return row[:width] + [""] * (width - len(row))
