"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from percat.errors import PercatError
from percat.tables.rows import MAX_FILE_BYTES, TITLE_LINES, Expected, table_of_rows
from percat.tables.table import Table


def read_workbook(path: Path, expected: Expected) -> Table:
    """From the one sheet that holds most of the expected headers."""
    with _sheets(path) as sheets:
        found = []
        for sheet in sheets:
            head = list(islice(_rows(sheet), TITLE_LINES))
            if any(map(any, head)):
                start = expected.first_line(head)
                found.append((expected.hits(head[start]), sheet, start))
        hits, sheet, start = max(found, key=lambda one: one[0], default=(0, sheets[0], 0))
        if hits or expected.header:
            _refuse_rivals(path, [other for n, other, _ in found if n == hits])
        rows: Iterator[list[str]] = islice(_rows(sheet), start, None)
        if width := len(expected.header):
            # A workbook does not store the empty cells at the end of a row.
            rows = (row + [""] * (width - len(row)) for row in rows)
        return table_of_rows(str(path), rows, start + 1, expected)


def workbook_cells(path: Path, n_rows: int) -> list[list[str]]:
    """The first rows, as they stand, of the one sheet that has several."""
    with _sheets(path) as sheets:
        cells = {sheet: list(islice(_rows(sheet), n_rows)) for sheet in sheets}
    filled = [sheet for sheet, rows in cells.items() if sum(len(row) > 1 for row in rows) > 1]
    _refuse_rivals(path, filled)
    return cells[filled[0]] if filled else []


@contextmanager
def _sheets(path: Path) -> Iterator[list[Any]]:
    from openpyxl import load_workbook

    content = io.BytesIO(path.read_bytes())
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise PercatError(
                f"{path}: unpacked, the workbook is over {MAX_FILE_BYTES // 10**6} MB. "
                "Save it as CSV."
            )
        # openpyxl warns of styles and drawings that it skips, which are no concern here.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield list(load_workbook(content, read_only=True, data_only=True).worksheets)
    except PercatError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise PercatError(
            f"{path}: this is not a whole xlsx workbook. Copy it again, or save it again."
        ) from error


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell) for cell in row]


def _refuse_rivals(path: Path, sheets: list[Any]) -> None:
    if len(sheets) > 1:
        raise PercatError(
            f"{path}: sheets {' and '.join(sheet.title for sheet in sheets)} each look like the "
            "data. Save each as a file of its own."
        )
