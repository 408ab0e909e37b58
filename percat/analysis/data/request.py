"""What the user says about how to read their data, and which trials to score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from percat.analysis.arrays import Mask
from percat.options import several
from percat.tables import Labels, Source, Table

Wanted = str | float | Sequence[str | float]


@dataclass(frozen=True)
class RowFilter:
    """One --where or --taught: the rows whose `column` has one of `values`, or else has none."""

    column: str
    values: tuple[str, ...]
    negated: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Wanted] | None) -> "list[RowFilter]":
        """A name that ends in ! is negated, so that `block!=1` splits at its equals sign."""
        filters = []
        for name, wanted in (given or {}).items():
            values = wanted if isinstance(wanted, list | tuple) else [wanted]
            filters.append(cls(name.removesuffix("!"), tuple(map(str, values)), name.endswith("!")))
        return filters

    def rows(self, table: Table) -> Mask:
        matching = table.matches(self.column, self.values)
        return ~matching if self.negated else matching


def rows_passing(table: Table, filters: Sequence[RowFilter]) -> Mask:
    passing = np.ones(len(table), dtype=bool)
    for row_filter in filters:
        passing &= row_filter.rows(table)
    return passing


@dataclass(frozen=True)
class Request:
    """The fields are the reading options of `percat.fit`, but `vary` lists only the columns."""

    stimuli: "Source | None" = None
    dims: Sequence[str] = ()
    by: Sequence[str] = ()
    vary: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    where: Sequence[RowFilter] = ()
    taught: Sequence[RowFilter] = ()
    responses: Mapping[str, str] = field(default_factory=dict)
    categories: Sequence[str] = ()
    study: str | None = None
    pool: bool = False
    more_columns: Sequence[str] = ()
    header: Sequence[str] = ()
    ratings: str | None = None

    @classmethod
    def of(
        cls,
        *,
        dims: str | Sequence[str] = (),
        by: str | Sequence[str] = (),
        vary: Mapping[str, str | Sequence[str]] | None = None,
        columns: Mapping[str, str] | None = None,
        where: Mapping[str, Wanted] | None = None,
        taught: Mapping[str, Wanted] | None = None,
        responses: Mapping[str, str] | None = None,
        categories: str | Sequence[str] = (),
        header: str | Sequence[str] = (),
        **others: Any,
    ) -> "Request":
        """From the options in any of the forms that a user may give them."""
        varied = [column for columns in (vary or {}).values() for column in several(columns)]
        return cls(
            dims=several(dims),
            by=several(by),
            vary=list(dict.fromkeys(varied)),
            columns=columns or {},
            where=RowFilter.parse(where),
            taught=RowFilter.parse(taught),
            responses=responses or {},
            categories=several(categories),
            header=header.split(",") if header and isinstance(header, str) else list(header),
            **others,
        )

    @property
    def grouping(self) -> list[str]:
        return list(dict.fromkeys([*self.by, *self.vary]))

    @property
    def filtered(self) -> list[str]:
        return [row_filter.column for row_filter in (*self.where, *self.taught)]

    @property
    def picks_phases(self) -> bool:
        named = [*self.grouping, *(row_filter.column for row_filter in self.where)]
        return "phase" in (name.casefold() for name in named)


class Scoring:
    """Which rows are still to be scored, and why each of the others is not."""

    def __init__(self, n_rows: int) -> None:
        self.rows: Mask = np.ones(n_rows, dtype=bool)
        self.left_out: Counter[str] = Counter()

    def keep(self, rows: Mask, reason: str) -> None:
        if n_dropped := int(np.count_nonzero(self.rows & ~rows)):
            self.left_out[reason] += n_dropped
            self.rows = self.rows & rows

    def keep_first_phase(self, phase: Labels, answered: Mask, phases: Sequence[str]) -> None:
        """Keep the first of `phases` in which anyone answered."""
        chosen = next((name for name in phases if (answered & phase.equals(name)).any()), phases[0])
        self.keep(phase.equals(chosen), f"not in the {chosen} phase")
