"""A lab's own scaling solution, in place of the coordinates that a study came with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from percat.analysis.arrays import Array
from percat.analysis.data.inclusion import Cohort
from percat.analysis.data.stimulus_table import (
    numeric_columns,
    read_coordinates,
    read_stimuli,
    row_named,
    rows_by_name,
)
from percat.analysis.data.trials import NONE
from percat.errors import PercatError
from percat.study import StimulusSet
from percat.tables import Source


@dataclass(frozen=True)
class Coordinates:
    source: str
    columns: Mapping[str, Array]
    rows: Mapping[str, int]

    @classmethod
    def read(cls, source: Source, dims: Sequence[str] = ()) -> "Coordinates":
        table, header = read_stimuli(source, {})
        names = dims or numeric_columns(table, [header])
        columns = {name: read_coordinates(table, name) for name in names}
        if not columns:
            raise PercatError(f"{table.source} has no columns of numbers. Give a coordinates.csv.")
        return cls(table.source, columns, rows_by_name(table, header))

    def applied_to(self, cohort: Cohort) -> Cohort:
        included, sessions = set(cohort.included.values()), []
        for session in cohort.sessions:
            if session in included:
                stimuli = {part: self._placed(s) for part, s in session.record.stimuli.items()}
                record = session.record.model_copy(update={"stimuli": stimuli})
                session = replace(session, record=record)
            sessions.append(session)
        return replace(cohort, sessions=sessions)

    def _placed(self, stimuli: StimulusSet) -> StimulusSet:
        items = stimuli.items
        looks = [
            item.picture or tuple(item.values[d] for d in stimuli.dimensions) for item in items
        ]
        found = [row_named(self.rows, item.name) for item in items]
        # A picture that has two names is rated, and so scaled, under only one of them.
        by_look = {look: row for look, row in zip(looks, found, strict=True) if row != NONE}
        rows = []
        for item, look, row in zip(items, looks, found, strict=True):
            if look not in by_look:
                raise PercatError(
                    f"{self.source} has no row for {item.name}. It needs every stimulus of the "
                    "study."
                )
            rows.append(by_look[look] if row == NONE else row)
        return stimuli.in_space(
            {name: values[rows].tolist() for name, values in self.columns.items()}
        )
