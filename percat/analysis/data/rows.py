"""Rows from one file or many, by the role that each column plays."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Array
from percat.analysis.data.session_files import read_session
from percat.errors import PercatError, listed, suggest
from percat.records import CSV_SUFFIX
from percat.tables import Labels, Source, Table, read_table
from percat.tables.reading import MAX_ROWS
from percat.tables.table import MISSING

PARTICIPANT = "participant"
# percat's own CSVs are known by this column.
OURS = "session_kind"
Wanted = str | float | Sequence[str | float]


@dataclass
class Rows:
    """`left_out` counts rows by the reason. `mark` is "simulated" or "pilot" if the rows are."""

    tables: list[Table]
    headers: Mapping[str, str]
    left_out: Counter[str] = field(default_factory=Counter)
    mark: str = ""

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def __contains__(self, role: str) -> bool:
        return any(self.header(role) in table for table in self.tables)

    @property
    def are_ours(self) -> bool:
        return all(OURS in table for table in self.tables)

    def header(self, role: str) -> str:
        return self.headers.get(role, role)

    def require(self, role: str) -> None:
        for table in self.tables:
            try:
                table.column(self.header(role))
            except PercatError as error:
                raise PercatError(f"{error} To name its column: --column {role}=HEADER") from None

    def labels(self, role: str, *, blanks: Iterable[str] = MISSING) -> Labels:
        """Files with no participant column are each taken to be one person's."""
        by_file = role == PARTICIPANT and role not in self and role not in self.headers
        stems = Counter(Path(table.source).stem for table in self.tables) if by_file else Counter()
        texts: list[str] = []
        codes = []
        for table in self.tables:
            if by_file:
                stem = Path(table.source).stem
                own = Labels(
                    [stem if stems[stem] == 1 else table.source], np.zeros(len(table), np.intp)
                )
            else:
                own = table.labels(self.header(role), blanks=blanks)
            if len(self.tables) == 1:
                return own
            codes.append(own.codes + len(texts))
            texts += own.names
        return Labels.of(texts, np.concatenate(codes))

    def names(self, role: str) -> Labels:
        """Labels that every row must have. Initials such as NA are names like any other."""
        labels = self.labels(role, blanks=[""])
        if "" in labels.names:
            row = (labels.codes == labels.names.index("")).argmax()
            self.refuse(
                row, role, "the cell is empty. Fill it in, or leave the row out with --where."
            )
        return labels

    def numbers(self, role: str, *, filled: bool = True) -> Array:
        read = Table.filled_numbers if filled else Table.numbers
        return np.concatenate([read(table, self.header(role)) for table in self.tables])

    def keep(self, kept: NDArray[np.bool_], reason: str = "") -> None:
        if not kept.all():
            self.left_out[reason] += int((~kept).sum()) if reason else 0
            parts = np.split(kept, np.cumsum([len(table) for table in self.tables])[:-1])
            self.tables = [table.take(own) for table, own in zip(self.tables, parts, strict=True)]

    def refuse(self, row: int | np.integer, role: str, problem: str) -> NoReturn:
        for table in self.tables:
            if row < len(table):
                table.refuse(row, self.header(role), problem)
            row -= len(table)
        raise IndexError(row)


def read_rows(
    sources: "Source | Sequence[Source]",
    roles: Sequence[str],
    others: Sequence[str],
    columns: Mapping[str, str],
    where: Mapping[str, Wanted],
) -> Rows:
    """Read the columns for `roles`, which `columns` may rename, and the `others`.

    `where` keeps rows whose column has one of the values. A name that ends in ! drops them instead.
    """
    for role in columns.keys() - {*roles, *others}:
        raise PercatError(
            f"--column {role}: that is not a role. {suggest(role, [*roles, *others])}"
        )
    filters = [name.removesuffix("!") for name in where]
    wanted = [columns.get(name, name) for name in (*roles, *others, *filters)]
    rows = Rows([], columns)
    for source in _each(sources):
        table = read_table(source, anchors=wanted, only=[*wanted, OURS, "part", "phase"])
        if OURS in table and _excluded(source):
            rows.left_out["excluded by the experimenter"] += len(table)
            continue
        for name, values in where.items():
            allowed = values if isinstance(values, list | tuple) else [values]
            header = rows.header(name.removesuffix("!"))
            selected = table.where(header, map(str, allowed), keep=not name.endswith("!"))
            rows.left_out["not selected by --where"] += len(table) - len(selected)
            table = selected
        rows.tables.append(table)
        if len(rows) > MAX_ROWS:
            raise PercatError(f"The files hold more than {MAX_ROWS:,} rows. Take fewer at a time.")
    if not len(rows):
        cause = (
            "No row matches --where. Check its spelling." if where else "Add data under the header."
        )
        files = listed(table.source for table in rows.tables) or "the data"
        raise PercatError(f"There are no rows to analyse in {files}. {cause}")
    _keep_one_kind(rows)
    return rows


def _each(sources: "Source | Sequence[Source]") -> "list[Source]":
    many = isinstance(sources, list | tuple) and not any(isinstance(s, Mapping) for s in sources)
    found: dict[object, Source] = {}
    for source in sources if many else [sources]:  # type: ignore[union-attr]
        if not isinstance(source, str | os.PathLike):
            found[id(source)] = source  # type: ignore[assignment]
            continue
        path = Path(source)
        if path.is_dir():
            matches = sorted(path.rglob(f"*{CSV_SUFFIX}")) or sorted(path.glob("*.csv"))
        else:
            # Windows' shell leaves * for the program to expand.
            matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        # A file named twice would count its trials twice.
        found |= {match.resolve(): match for match in matches or [path]}
    return list(found.values())


def _excluded(source: Source) -> bool:
    if not isinstance(source, Path) or not source.with_suffix(".json").exists():
        return False
    return bool(read_session(source).record.excluded)


def _keep_one_kind(rows: Rows) -> None:
    """Pilot and simulated sessions never mix with real ones, or with each other."""
    kinds = [
        t.labels(OURS) if OURS in t else Labels(["real"], np.zeros(len(t), np.intp))
        for t in rows.tables
    ]
    present = {kind for own in kinds for kind in own.names}
    best = next((kind for kind in ("real", "pilot", "simulated") if kind in present), "real")
    if len(present) > 1:
        kept = np.concatenate([(np.array(own.names) == best)[own.codes] for own in kinds])
        rows.keep(kept, "pilot or simulated, beside other data")
    rows.mark = "" if best == "real" else best
