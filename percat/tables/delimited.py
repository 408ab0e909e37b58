"""Text whose columns are parted by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from percat.errors import PercatError
from percat.tables.quoting import REPAIRS
from percat.tables.rows import (
    NUMBER,
    TITLE_LINES,
    Expected,
    MisalignedError,
    empty,
    table_of_rows,
)
from percat.tables.table import Table

# Commas come late, since in a row of data they may be decimal marks.
_DELIMITERS = "\t;|,"
_SPACES = " "
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_QUOTED = re.compile(r""""[^"]*"|['"]""")
_MAX_CELL_CHARACTERS = 50_000_000
_MAX_REPAIRED_CHARACTERS = 100_000_000


def read_delimited(source: str, file: TextIO, expected: Expected) -> Table:
    head = list(islice(file, TITLE_LINES))
    if not "".join(head).strip():
        raise empty(source)
    start, delimiter = _layout(head, expected)

    def read(lines: Iterable[str], *, whole_rows: bool) -> Table:
        rows = _rows(lines, delimiter)
        if _has_row_names(head[start:], delimiter) and not expected.header:
            rows = chain([["", *next(rows)]], rows)
        return table_of_rows(
            source, rows, start + 1, expected, semicolons=delimiter == ";", whole_rows=whole_rows
        )

    try:
        return read(chain(head[start:], file), whole_rows=delimiter == _SPACES)
    except csv.Error as error:
        problem = _unreadable(source, error)
    except MisalignedError as error:
        problem = error
    file.seek(0)
    text = file.read(_MAX_REPAIRED_CHARACTERS).removeprefix("".join(head[:start]))
    if '"' in text and not file.read(1):
        for repair in REPAIRS:
            # A repair is trusted only if it leaves every row with a cell for each header.
            with suppress(csv.Error, MisalignedError):
                return read(io.StringIO(repair(text, delimiter), newline=""), whole_rows=True)
    raise problem


def delimited_cells(source: str, file: TextIO, n_rows: int) -> tuple[list[list[str]], bool]:
    """The first rows as they stand, and whether semicolons part them."""
    lines = list(islice(file, n_rows))
    fullest = max(lines[:TITLE_LINES], key=lambda line: len(NUMBER.findall(line)), default="")
    delimiter = _delimiter(fullest, _DELIMITERS)
    try:
        return list(_rows(lines, delimiter)), delimiter == ";"
    except csv.Error as error:
        raise _unreadable(source, error) from error


def _layout(head: Sequence[str], expected: Expected) -> tuple[int, str]:
    """The line on which the table starts, and its delimiter."""
    bare = [_QUOTED.sub(lambda cell: _ANY_DELIMITER.sub(" ", cell[0]), line) for line in head]
    bare = [line.replace('"', "") for line in bare]
    parted = [_ANY_DELIMITER.split(line) for line in bare]
    start = expected.first_line(parted)
    if expected.header:
        # A quoted cell may carry the first row over several lines.
        first_row = _QUOTED.sub("x", "".join(head[start:])).splitlines()[0]
        return start, _delimiter(first_row, _DELIMITERS) if len(expected.header) > 1 else ";"
    if not expected.hits(parted[start]):
        spaced = [line.split() for line in bare]
        spaced_start = expected.first_line(spaced)
        if len(parted[spaced_start]) == 1 and expected.hits(spaced[spaced_start]):
            return spaced_start, _SPACES
        if len(parted[start]) == 1:
            return spaced_start, _SPACES
    if len(parted[start]) == 1:
        return start, ";"  # one column, whose cells may hold spaces and decimal commas
    # Sniffing the header alone keeps titles and decimal commas from misleading the sniffer.
    commonest_first = sorted(",\t;|", key=_QUOTED.sub("", head[start]).count, reverse=True)
    return start, _delimiter(head[start], commonest_first)


def _delimiter(line: str, preferred: Iterable[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(preferred)
    unquoted = _QUOTED.sub("x", line)
    if not _ANY_DELIMITER.search(unquoted):
        return _SPACES
    return sniffer.sniff(unquoted, _DELIMITERS).delimiter


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    if delimiter == _SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _has_row_names(lines: Sequence[str], delimiter: str) -> bool:
    """R's write.table starts each row with its quoted name, and gives that column no header."""
    if delimiter not in " \t" or not all(line.startswith('"') for line in lines):
        return False
    header, *rows = (next(csv.reader([line.strip()], delimiter=delimiter)) for line in lines)
    return bool(rows) and all(len(row) == len(header) + 1 for row in rows)


def _unreadable(source: str, error: csv.Error) -> PercatError:
    return PercatError(
        f"{source}: cannot be read as a table ({error}). Look for an unclosed quotation mark."
    )
