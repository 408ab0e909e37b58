"""Find the files that the user means, and read them as one table whose columns go by role."""

import glob
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from percat.analysis.data.request import Request
from percat.analysis.data.trials import PARTICIPANT, FileRead
from percat.errors import PercatError, suggest
from percat.records import CSV_SUFFIX
from percat.tables import Source, Table, read_table
from percat.tables.reading import MAX_ROWS
from percat.tables.table import Column

# If only some files had one of these, the rest would be taken to have it blank.
_NEVER_PARTLY = (PARTICIPANT, "category", "count")


def each_source(sources: "Source | Sequence[Source]") -> "list[Source]":
    """Paths, with patterns expanded, and tables that are already in memory."""
    many = isinstance(sources, list | tuple) and not any(isinstance(s, Mapping) for s in sources)
    found: list[Source] = []
    for source in sources if many else [sources]:  # type: ignore[union-attr]
        if not isinstance(source, str | os.PathLike):
            found.append(source)  # type: ignore[arg-type]
        elif Path(source).exists():
            found.append(Path(source))
        else:
            # Windows' shell leaves * for the program to expand.
            found += sorted(map(Path, glob.glob(str(source)))) or [Path(source)]  # noqa: PTH207
    return found


def _files_and_frames(sources: "Sequence[Source]") -> "list[Source]":
    # A file named twice would count its trials twice.
    found: dict[object, Source] = {}
    for source in sources:
        if not isinstance(source, Path):
            found[id(source)] = source
        elif source.is_dir():
            files = sorted(source.rglob(f"*{CSV_SUFFIX}")) or sorted(source.glob("*.csv"))
            found |= {file.resolve(): file for file in files or [source]}
        else:
            found[source.resolve()] = source
    return list(found.values())


def read_columns(
    sources: "Sequence[Source]",
    needed: Sequence[str],
    optional: Sequence[str],
    request: Request,
) -> tuple[Table, list[FileRead]]:
    """The `needed` columns, and the `optional` ones that the files have.

    `headers` gives the files' own name for a column, or "" to say that they have none.
    """
    headers = request.columns
    roles = list(dict.fromkeys([*needed, *optional]))
    if unknown := [role for role in headers if role not in roles]:
        raise PercatError(
            f"--column {unknown[0]}: that is not a role. {suggest(unknown[0], roles)}"
        )
    wanted = [headers.get(role, role) for role in roles]
    renamed = {role: header for role, header in headers.items() if header}
    tables, n_rows = [], 0
    for source in _files_and_frames(sources):
        table = read_table(source, anchors=wanted, only=wanted)
        if (n_rows := n_rows + len(table)) > MAX_ROWS:
            raise PercatError(f"The files hold more than {MAX_ROWS:,} rows. Take fewer at a time.")
        columns = {role: _required(table, role, header) for role, header in renamed.items()}
        tables.append(table.with_columns(dict.fromkeys(headers) | columns))
    # Several files can stand in for a participant column, but one file cannot.
    by_file = not any(PARTICIPANT in table for table in tables)
    if by_file and (len(tables) > 1 or PARTICIPANT not in needed):
        tables = _named_by_file(tables)
    for role in roles:
        if role in needed or (role in _NEVER_PARTLY and any(role in table for table in tables)):
            for table in tables:
                _required(table, role, role)
    if not n_rows:
        files = Table.stacked(tables).source if tables else "the data"
        raise PercatError(f"There are no rows to analyse in {files}. Add data under the header.")
    return Table.stacked(tables), []


def _required(table: Table, role: str, header: str) -> Column:
    try:
        return table.column(header)
    except PercatError as error:
        raise PercatError(f"{error} To name its column: --column {role}=HEADER") from None


def _named_by_file(tables: Sequence[Table]) -> list[Table]:
    """Each file is taken to be one person's."""
    stems = [Path(table.source).stem for table in tables]
    uses, named = Counter(stems), []
    for table, stem in zip(tables, stems, strict=True):
        name = np.array([stem if uses[stem] == 1 else table.source], dtype=object)
        column = Column(PARTICIPANT, name, np.zeros(len(table), np.intp))
        named.append(table.with_columns({PARTICIPANT: column}))
    return named
