"""Write DataFrames as CSV. The server never needs this, so it alone here imports pandas."""

from typing import Any

import numpy as np
import pandas as pd

from percat.tables.writing import csv_bytes, safe_cell, safe_rows_bytes


def frame_bytes(frame: pd.DataFrame) -> bytes:
    columns = [safe_cells(column) for _, column in frame.items()]
    return csv_bytes([frame.columns]) + safe_rows_bytes(zip(*columns, strict=True))


def safe_cells(column: "pd.Series[Any]") -> list[str]:
    """Each distinct value is turned into text once, since a table of trials has few."""
    codes, distinct = pd.factorize(column)
    texts = [str(safe_cell(value)) for value in distinct.tolist()]
    # pandas codes a missing value as -1, which picks the blank at the end.
    cells: list[str] = np.array([*texts, ""], dtype=object)[codes].tolist()
    return cells
