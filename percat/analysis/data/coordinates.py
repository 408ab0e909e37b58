"""A lab's own scaling solution, in place of the coordinates that a study came with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from percat.analysis.arrays import Array
from percat.analysis.data.session_files import Session
from percat.analysis.data.stimuli import numeric_columns, read_stimuli, rows_by_name
from percat.errors import PercatError
from percat.study import StimulusSet
from percat.tables import Source, match_key


def with_coordinates(sessions: Sequence[Session], source: Source) -> list[Session]:
    table, header = read_stimuli(source, {})
    columns = {name: table.filled_numbers(name) for name in numeric_columns(table, [header])}
    if not columns:
        raise PercatError(f"{table.source} has no columns of numbers. Give a coordinates.csv.")
    rows = rows_by_name(table, header)
    changed = []
    for session in sessions:
        stimuli = {
            part: _placed(own, columns, rows, table.source)
            for part, own in session.record.stimuli.items()
        }
        changed.append(
            replace(session, record=session.record.model_copy(update={"stimuli": stimuli}))
        )
    return changed


def _placed(
    stimuli: StimulusSet, columns: Mapping[str, Array], rows: Mapping[str, int], source: str
) -> StimulusSet:
    looks = [
        item.picture or tuple(item.values[d] for d in stimuli.dimensions) for item in stimuli.items
    ]
    found = [rows.get(item.name, rows.get(match_key(item.name))) for item in stimuli.items]
    # A picture that has two names is rated, and so scaled, under only one of them.
    by_look = {look: row for look, row in zip(looks, found, strict=True) if row is not None}
    if missing := [
        item.name for item, look in zip(stimuli.items, looks, strict=True) if look not in by_look
    ]:
        raise PercatError(
            f"{source} has no row for {missing[0]}. It needs every stimulus of the study."
        )
    own = [by_look[look] if row is None else row for look, row in zip(looks, found, strict=True)]
    return stimuli.in_space({name: column[own].tolist() for name, column in columns.items()})
