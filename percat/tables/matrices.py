"""A square or triangular matrix, as a row for each of its cells."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from percat.errors import PercatError
from percat.tables.rows import NUMBER, TITLE_LINES
from percat.tables.table import MISSING, Column, ColumnBuilder, Table, label

_NOTHING = MISSING | {"-", "--", "–", "—", ".", "*", "x", "X"}
_FEWEST_ITEMS = 3


class _Matrix(NamedTuple):
    row_names: list[str]
    column_names: list[str]
    values: list[list[str]]


def matrix_table(
    source: str, cells: Sequence[Sequence[str]], headers: Sequence[str], *, semicolons: bool
) -> Table | None:
    """None if the cells are no matrix. `headers` name the row, the column and the value."""
    numbered = {n: row for n, raw in enumerate(cells, 1) if (row := _trimmed(raw))}
    rows = list(numbered.values())
    margin = min((next(i for i, cell in enumerate(row) if cell) for row in rows), default=0)
    rows = [row[margin:] for row in rows]
    for n_titles, title in enumerate(rows[:TITLE_LINES]):
        below = rows[n_titles:]
        if matrix := _named_on_both_sides(below) or _named_on_one_side(below):
            numbers = list(numbered)[-len(matrix.values) :]
            return _long_form(source, matrix, numbers, headers, semicolons=semicolons)
        if all(map(_is_value, title[1:] or title)):
            break
    return None


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_value(cell: str) -> bool:
    return cell in _NOTHING or bool(NUMBER.fullmatch(cell))


def _named_on_both_sides(rows: list[list[str]]) -> _Matrix | None:
    top, *body = rows
    names = [label(row[0]) for row in body]
    across = list(map(label, top))
    # R, and columns aligned with spaces, leave out the corner.
    if across != names:
        if NUMBER.fullmatch(top[0]):
            return None
        across = across[1:]
    # A triangle with no diagonal needs no row for its first item, and no column for its last.
    agree = len(set(names) - set(across)) <= 1 and len(set(across) - set(names)) <= 1
    if not agree or len({*names, *across}) < _FEWEST_ITEMS or not {*names} & {*across}:
        return None
    values = _aligned([row[1:] for row in body], len(across))
    return _Matrix(names, across, values) if max(map(len, values)) <= len(across) else None


def _named_on_one_side(rows: list[list[str]]) -> _Matrix | None:
    """Or on neither. With so little to go by, it must be symmetric or a triangle."""
    if sum(not _is_value(row[0]) for row in rows) > 1:
        names, values = [label(row[0]) for row in rows], [row[1:] for row in rows]
    elif len(rows[0]) == len(rows) - 1:
        names, values = list(map(label, rows[0])), rows[1:]
    else:
        names, values = [str(n) for n in range(1, len(rows) + 1)], rows
    n_items = len(names)
    if n_items < _FEWEST_ITEMS or not n_items - 1 <= max(map(len, values)) <= n_items:
        return None
    values = _aligned(values, n_items)
    if not all(_is_value(cell) for row in values for cell in row):
        return None
    square = [[label(cell) for cell in row] + [""] * (n_items - len(row)) for row in values]
    mirrored = ((square[i][j], square[j][i]) for i in range(n_items) for j in range(i))
    # Without this, a triangle that lacks its diagonal would be read with its items shifted.
    has_diagonal = len({square[i][i] for i in range(n_items)}) == 1
    if has_diagonal and all(a == b or a in _NOTHING or b in _NOTHING for a, b in mirrored):
        return _Matrix(names, names, values)
    return None


def _aligned(values: list[list[str]], width: int) -> list[list[str]]:
    """Rows that grow shorter are an upper triangle whose leading blanks were not written."""
    if all(len(above) == len(row) + 1 for above, row in pairwise(values)):
        return [[""] * (width - len(row)) + row for row in values]
    return values


def _long_form(
    source: str, matrix: _Matrix, numbers: list[int], headers: Sequence[str], *, semicolons: bool
) -> Table:
    for names in (matrix.row_names, matrix.column_names):
        if "" in names or len(set(names)) < len(names):
            raise PercatError(f"{source}: give each row and column of the matrix its own name.")
    builder, row_of_cell, column_of_cell = ColumnBuilder(), [], []
    for row, values in enumerate(matrix.values):
        filled = [column for column, cell in enumerate(values) if cell not in _NOTHING]
        builder.extend(values[column] for column in filled)
        row_of_cell += [row] * len(filled)
        column_of_cell += filled
    rows, columns = np.array(row_of_cell, np.intp), np.array(column_of_cell, np.intp)
    if odd := set(matrix.row_names) ^ set(matrix.column_names):
        # Only a triangle with no diagonal has cause to name an item on one side alone.
        across = matrix.column_names
        cells = zip(row_of_cell, column_of_cell, strict=True)
        pairs = {frozenset((matrix.row_names[row], across[column])) for row, column in cells}
        if len(pairs) < len(rows) or any(len(pair) == 1 for pair in pairs):
            raise PercatError(
                f"{source}: the matrix has {min(odd)} on one side only. Give each item a row and "
                "a column of the same name, and remove totals and notes."
            )
    first, second, value = headers
    long_form = {
        first: Column(first, np.array(matrix.row_names, dtype=object), rows),
        second: Column(second, np.array(matrix.column_names, dtype=object), columns),
        value: builder.column("of values"),
    }
    return Table.of(source, long_form, headers, np.array(numbers)[rows], semicolons=semicolons)
