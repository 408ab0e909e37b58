"""Read CSV, TSV, xlsx, jsPsych JSON, a DataFrame or a list of rows into a `Table`."""

import csv
import io
import json
import os
import re
import zipfile
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from percat.errors import PercatError
from percat.tables.table import Column, ColumnBuilder, Table, header_key

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | list[Mapping[str, Any]]"

MAX_FILE_BYTES = 500_000_000
MAX_ROWS = 5_000_000
_TITLE_LINES = 30
_DELIMITERS = ",;\t|"
_ROWS_AT_ONCE = 500


def read_table(
    source: Source,
    *,
    anchors: Collection[str],
    only: Collection[str] | None = None,
    name: str = "the table",
) -> Table:
    """Read one table.

    Parameters
    ----------
    anchors
        Expected headers. The header row is the line that holds most of them, so titles may
        stand above it.
    only
        The columns to keep, which saves memory on wide files. All by default.
    name
        What messages call a table that is not a file.
    """
    kept = None if only is None else {header_key(header) for header in only}
    wanted = {header_key(header) for header in anchors}
    if isinstance(source, list):
        return _from_records(name, source, kept)
    if not isinstance(source, str | os.PathLike):
        return _from_frame(name, source, kept)
    path = Path(source)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PercatError(
                f"{path}: the file is over {MAX_FILE_BYTES // 10**6} MB. "
                "Save only the columns that are needed, or split it."
            )
        if path.suffix.lower() in {".xlsx", ".xlsm"}:
            return _from_workbook(path, wanted, kept)
        text = decode(path)
    except OSError as error:
        raise PercatError(f"{path}: {error.strerror}. Check the file's name and place.") from error
    if path.suffix.lower() == ".json":
        return _from_json(path, text, kept)
    return _from_delimited(path, text, wanted, kept)


def decode(path: Path) -> str:
    """A text file's content, saved as UTF-8, UTF-16 or in the Western Windows code page."""
    from charset_normalizer import from_path

    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    best = from_path(path, cp_isolation=encodings, threshold=1, preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        raise PercatError(f"{path}: this is not a text file. Save it as UTF-8 text, CSV or xlsx.")
    return str(best)


def _header_line(lines: Sequence[Iterable[object]], wanted: set[str]) -> int:
    def score(i: int) -> tuple[int, int]:
        keys = [header_key(cell) for cell in lines[i] if cell]
        hits = len(wanted.intersection(keys))
        return hits, 0 if hits else len(keys)

    return max(range(len(lines)), key=score)


def _from_delimited(path: Path, text: str, wanted: set[str], kept: set[str] | None) -> Table:
    if not text.strip():
        raise PercatError(f"{path}: the file is empty. It needs a header row and data.")
    if text.count("\n") > MAX_ROWS:
        raise _too_long(str(path))
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    head = list(islice(stream, _TITLE_LINES))
    split = [re.split(f"[{_DELIMITERS}]", line.replace('"', "").strip()) for line in head]
    start = _header_line(split, wanted)
    # Sniffing the header alone keeps titles and decimal commas from misleading the sniffer.
    single = len(split[start]) == 1
    try:
        delimiter = ";" if single else csv.Sniffer().sniff(head[start], _DELIMITERS).delimiter
        stream.seek(0)
        rows = csv.reader(
            islice(stream, start, None), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        return _from_rows(str(path), rows, start + 1, kept, semicolons=delimiter == ";")
    except csv.Error as error:
        raise PercatError(
            f"{path}: cannot be read as a table ({error}). Look for an unclosed quotation mark."
        ) from error


def _from_workbook(path: Path, wanted: set[str], kept: set[str] | None) -> Table:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise PercatError(f"{path}: this is not an xlsx workbook. Save it again.") from error
    found = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
        head = list(sheet.iter_rows(max_row=_TITLE_LINES, values_only=True)) or [()]
        start = _header_line(head, wanted)
        found.append((len(wanted & {header_key(str(cell)) for cell in head[start]}), sheet, start))
    hits, sheet, start = max(found, key=itemgetter(0))
    if hits and len(rivals := [other.title for n, other, _ in found if n == hits]) > 1:
        raise PercatError(
            f"{path}: sheets {' and '.join(rivals)} each look like the data. "
            "Save each as a file of its own."
        )
    rows = sheet.iter_rows(min_row=start + 1, values_only=True)
    cells = (["" if cell is None else str(cell) for cell in row] for row in rows)
    return _from_rows(str(path), cells, start + 1, kept)


def _from_json(path: Path, text: str, kept: set[str] | None) -> Table:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise PercatError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Export the data again."
        ) from error
    records = content.get("trials") if isinstance(content, dict) else content
    if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
        raise PercatError(f"{path}: expected a list of trials, as jsPsych's data.json() writes.")
    return _from_records(str(path), records, kept)


def _from_records(name: str, records: list[Mapping[str, Any]], kept: set[str] | None) -> Table:
    headers = list(dict.fromkeys(key for record in records for key in record))
    rows = [["" if row.get(key) is None else str(row[key]) for key in headers] for row in records]
    return _from_rows(name, iter([headers, *rows]), 0, kept)


def _from_frame(name: str, frame: "pd.DataFrame", kept: set[str] | None) -> Table:
    if len(frame) > MAX_ROWS:
        raise _too_long(name)
    headers = [str(header) for header in frame.columns]
    columns, every_series = {}, [series for _, series in frame.items()]
    for key, position in _positions(name, headers, kept).items():
        series = every_series[position]
        if series.dtype == float:
            cells, codes = series.to_numpy(), np.arange(len(frame))
        else:
            codes, distinct = series.array.factorize()
            cells = np.array([*distinct.tolist(), ""], dtype=object)
            codes = np.where(codes < 0, len(distinct), codes)  # pandas codes a missing value as -1
        columns[key] = Column(headers[position], cells, codes)
    return Table.of(name, columns, headers, np.arange(1, len(frame) + 1))


def _positions(source: str, headers: list[str], kept: set[str] | None) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, key in enumerate(map(header_key, headers)):
        if key in positions:
            raise PercatError(f"{source}: two columns are called {key}. Rename or remove one.")
        if key and (kept is None or key in kept):
            positions[key] = position
    return positions


def _too_long(source: str) -> PercatError:
    return PercatError(f"{source}: more than {MAX_ROWS:,} rows. Split it by participant.")


def _from_rows(
    source: str,
    rows: Iterator[list[str]],
    header_number: int,
    kept: set[str] | None,
    *,
    semicolons: bool = False,
) -> Table:
    first = next(rows, [])
    headers = [header.strip() for header in first]
    positions = _positions(source, headers, kept)
    width = len(headers)
    builders, numbers = {key: ColumnBuilder() for key in positions}, array("q")
    numbered = enumerate(rows, header_number + 1)
    while batch := list(islice(numbered, _ROWS_AT_ONCE)):
        data = []
        for number, row in batch:
            # Joined files repeat their header.
            if row == first or not "".join(row).strip():
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise PercatError(
                        f"{source}, row {number}: {len(row)} cells under {width} headers. "
                        "Put quotation marks around a cell that holds a comma."
                    )
                row = row + [""] * (width - len(row))
            data.append(row)
            numbers.append(number)
        if len(numbers) > MAX_ROWS:
            raise _too_long(source)
        for key, position in positions.items():
            builders[key].extend(map(itemgetter(position), data))
    columns = {key: builders.pop(key).column(headers[at]) for key, at in positions.items()}
    return Table.of(source, columns, headers, np.array(numbers, np.intp), semicolons=semicolons)
