"""CSV that a spreadsheet shows as it is, and never runs."""

import csv
import io
import re
from collections.abc import Iterable

FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if isinstance(value, str):
        runs = value.startswith(FORMULA_START) and not _NEGATIVE_NUMBER.fullmatch(value)
        return f"'{value}" if runs else value
    return None if value != value else value  # NaN is a blank cell


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 lines."""
    return safe_rows_bytes(map(safe_cell, row) for row in rows)


def safe_rows_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """For rows whose cells have been through `safe_cell`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
