"""Trials or counts, arranged for fitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from percat.analysis.arrays import Index
from percat.analysis.data.blocks import Answers, in_place, looked_up
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.responses import filled, indexes, read_responses, settle_categories
from percat.analysis.data.rows import PARTICIPANT, Rows, Wanted, read_rows
from percat.analysis.data.stimuli import Stimuli, numeric_columns, read_stimuli
from percat.analysis.data.structure import Space
from percat.errors import PercatError
from percat.tables import Labels, Source
from percat.tables.table import label

ROLES = ("response", PARTICIPANT, "stimulus", "category", "count", "rt")
MAX_DIMENSIONS, MAX_GROUPS, MAX_CONDITIONS = 30, 100_000, 200


@dataclass(frozen=True)
class Request:
    """How to read the files. The fields are the arguments of `percat.fit`."""

    stimuli: "Source | None" = None
    dims: Sequence[str] = ()
    by: Sequence[str] = ()
    vary: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, Wanted] = field(default_factory=dict)
    responses: Mapping[str, str] = field(default_factory=dict)
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Trials:
    """`people` has a group for each person within each of the groups that are fitted.

    `members` lists each fitted group's people, and `labels` has its values of the --by columns.
    """

    people: Counts
    members: Sequence[Sequence[int]]
    labels: pd.DataFrame
    left_out: Mapping[str, int]
    mark: str
    median_rt: float | None

    def grouped(self) -> Counts:
        names = [", ".join(row) or "all" for row in self.labels.to_numpy().tolist()]
        return self.people.merged(self.members, names)


def read_trials(sources: "Source | Sequence[Source]", request: Request) -> Trials:
    in_rows = request.dims if request.stimuli is None else ()
    others = [*request.by, *request.vary, *in_rows]
    rows = read_rows(sources, ROLES, others, request.columns, request.where)
    # Several files can stand in for a participant column, but one file cannot.
    by_file = len(rows.tables) > 1 and PARTICIPANT not in rows
    needed = ["response", *request.columns, *(n for n in others if n != PARTICIPANT or not by_file)]
    for role in needed + ["stimulus"] * (request.stimuli is not None):
        rows.require(role)
    # Each part of one of our own studies has its own exemplars.
    parts = ["part"] if rows.are_ours and "part" in rows else []
    identity = list(dict.fromkeys([*request.by, PARTICIPANT, *request.vary, *parts]))
    stimuli = None if request.stimuli is None else _stimuli(request.stimuli, request, identity)
    dimensions = stimuli.dimensions if stimuli else request.dims
    if len(dimensions) > MAX_DIMENSIONS:
        raise PercatError(
            f"There are {len(dimensions)} dimensions. Choose up to {MAX_DIMENSIONS} with --dims."
        )

    responses, source = read_responses(rows, request.responses), stimuli.table if stimuli else rows
    written = source.labels("category").names if "category" in source else []
    categories = settle_categories(rows, responses, list(map(label, request.categories)) or written)
    response = indexes(responses, categories)
    if (response < 0).any():
        kept = (response >= 0) | _describes_exemplar(rows, in_rows, identity)
        rows.keep(kept)
        response = response[kept]
    weights = rows.numbers("count") if "count" in rows else np.ones(len(rows))
    if (weights < 0).any():
        rows.refuse(weights.argmin(), "count", "the count is negative. Use 0 or more.")

    labels = {name: rows.names(name) for name in identity + list(stimuli.keys if stimuli else ())}
    cell, examples = _combinations(list(labels.values()), len(rows))
    levels = (Labels(own.names, own.codes[examples]).each() for own in labels.values())
    cells = [dict(zip(labels, row, strict=True)) for row in zip(*levels, strict=True)]
    answers = Answers(
        cell, len(cells), response.clip(0), weights * (response >= 0), len(categories)
    )
    if stimuli:
        tallies = list(looked_up(rows, answers, stimuli, cells, categories))
    else:
        tallies = list(in_place(rows, answers, dimensions, categories))
    people, members, groups = _arranged(cells, tallies, request, dimensions, categories)
    rts = (
        rows.numbers("rt", filled=False)[response >= 0] if "rt" in request.columns else np.empty(0)
    )
    median_rt = float(np.nanmedian(rts)) if np.isfinite(rts).any() else None
    return Trials(people, members, groups, dict(+rows.left_out), rows.mark, median_rt)


def _stimuli(source: Source, request: Request, identity: Sequence[str]) -> Stimuli:
    table, header = read_stimuli(source, request.columns)
    keys = [name for name in identity if name in table]
    if len(table.labels(header).names) < len(table):
        keys += [name for name in request.where if name in table and name not in (*ROLES, *keys)]
    return Stimuli(table, header, request.dims or numeric_columns(table, [header, *keys]), keys)


def _describes_exemplar(
    rows: Rows, dimensions: Sequence[str], identity: Sequence[str]
) -> NDArray[np.bool_]:
    """A stimulus that went unanswered was still seen, so its row is kept with a count of 0."""
    if not dimensions or "category" not in rows:
        return np.zeros(len(rows), dtype=bool)
    whole = filled(rows.labels("category"))
    for name in identity:
        whole &= filled(rows.labels(name, blanks=[""]))
    for name in [*dimensions, *["count"] * ("count" in rows)]:
        whole &= np.isfinite(rows.numbers(name, filled=False))
    return whole


def _combinations(columns: Sequence[Labels], n_rows: int) -> tuple[Index, Index]:
    """Each row's combination of the columns, in sorted order, and a row that has each."""
    codes = np.zeros(n_rows, dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * len(column.names) + column.codes, sort=True)[0]
    examples = np.zeros(codes.max() + 1, dtype=np.intp)
    examples[codes] = np.arange(n_rows)
    if len(examples) > MAX_GROUPS:
        raise PercatError(
            f"The participants and --by columns make {len(examples):,} groups. The limit is "
            f"{MAX_GROUPS:,}. Check that those columns hold what you think."
        )
    return codes, examples


def _arranged(
    cells: Sequence[Mapping[str, str]],
    tallies: Sequence[Tally],
    request: Request,
    dimensions: Sequence[str],
    categories: Sequence[str],
) -> tuple[Counts, list[list[int]], pd.DataFrame]:
    people: dict[tuple[str, ...], int] = {}
    groups: dict[tuple[str, ...], list[int]] = {}
    placed: dict[tuple[str, ...], list[tuple[int, Tally]]] = {}
    for cell, tally in zip(cells, tallies, strict=True):
        if tally.counts.any():
            group = tuple(cell[name] for name in request.by)
            if (person := (*group, cell[PARTICIPANT])) not in people:
                groups.setdefault(group, []).append(people.setdefault(person, len(people)))
            placed.setdefault(tuple(cell[name] for name in request.vary), []).append(
                (people[person], tally)
            )
    if not 1 <= len(placed) <= MAX_CONDITIONS:
        raise PercatError(
            f"The trials fall into {len(placed)} conditions. Use 1 to {MAX_CONDITIONS}."
        )
    conditions = []
    for levels in sorted(placed):
        own: list[list[Tally]] = [[] for _ in people]
        for person_index, tally in placed[levels]:
            own[person_index].append(tally)
        conditions.append(Condition(own, dict(zip(request.vary, levels, strict=True))))
    space = Space.of(dimensions, categories, [tally.structure for tally in tallies])
    labels = pd.DataFrame([list(group) for group in groups], columns=list(request.by))
    return (
        Counts(space, [person[-1] for person in people], conditions),
        list(groups.values()),
        labels,
    )
