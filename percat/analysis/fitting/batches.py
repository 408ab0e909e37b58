"""Gather groups into batches, each of which is evaluated as one set of arrays."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Counts, Tally
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.preparation import Inputs, joined, prepare, stacked

# Numbers prepared for one batch of groups, which bounds memory and gives threads their share.
_BATCH_SIZE = 300_000
# This many groups with the same structures get batches to themselves, within these sizes.
_SHARED_GROUPS = 8
_FEWEST_GROUPS, _MOST_GROUPS = 150, 500

# A group's structures in each condition.
Design = tuple[tuple[CategoryStructure, ...], ...]


class BatchCondition(NamedTuple):
    """`counts` is (groups, responses, stimuli). `inputs` has one row if all groups share it."""

    condition: int
    inputs: Inputs
    counts: Array


class Batch(NamedTuple):
    """`groups` are indexes in the dataset."""

    groups: Index
    conditions: Sequence[BatchCondition]


class _Member(NamedTuple):
    """A group, and its inputs in each condition in which it has data."""

    group: int
    inputs: dict[int, Inputs]


def batches(layout: Layout, data: Counts) -> Iterator[Batch]:
    """Split the groups so that those with the same structures, or of like size, go together."""
    groups_by_design: dict[Design, list[int]] = {}
    for group in range(len(data.groups)):
        design = tuple(
            tuple(tally.structure for tally in condition.tallies[group])
            for condition in data.conditions
        )
        groups_by_design.setdefault(design, []).append(group)
    waiting: list[_Member] = []
    largest = 0
    for design in sorted(groups_by_design, key=_n_stimuli):
        groups = groups_by_design[design]
        where = f"the data of {data.groups[groups[0]]!r}"
        inputs = {
            condition: joined([prepare(layout, structure, where) for structure in structures])
            for condition, structures in enumerate(design)
            if structures
        }
        members = [_Member(group, inputs) for group in groups]
        if len(members) >= _SHARED_GROUPS:
            # Two halves keep two threads busy, unless they are so small that overhead rules.
            step = min(max(math.ceil(len(members) / 2), _FEWEST_GROUPS), _MOST_GROUPS)
            for start in range(0, len(members), step):
                yield _batch(data, members[start : start + step])
            continue
        size = sum(part.size for part in inputs.values())
        if waiting and max(largest, size) * (len(waiting) + len(members)) > _BATCH_SIZE:
            yield _batch(data, waiting)
            waiting, largest = [], 0
        waiting += members
        largest = max(largest, size)
    if waiting:
        yield _batch(data, waiting)


def _n_stimuli(design: Design) -> int:
    return sum(len(structure.stimuli) for structures in design for structure in structures)


def _batch(data: Counts, members: Sequence[_Member]) -> Batch:
    conditions = []
    for condition in sorted({condition for member in members for condition in member.inputs}):
        # A group with no data here borrows a structure, and has no counts in it.
        spare = next(member.inputs[condition] for member in members if condition in member.inputs)
        parts = [member.inputs.get(condition, spare) for member in members]
        all_share = all(part is spare for part in parts)
        inputs = stacked([spare] if all_share else parts)
        tallies = [data.conditions[condition].tallies[member.group] for member in members]
        conditions.append(BatchCondition(condition, inputs, _counts(tallies, inputs.n_stimuli)))
    return Batch(np.array([member.group for member in members]), conditions)


def _counts(groups: Sequence[Sequence[Tally]], n_stimuli: int) -> Array:
    n_responses = next(tallies[0].counts.shape[1] for tallies in groups if tallies)
    counts = np.zeros((len(groups), n_responses, n_stimuli))
    for row, tallies in zip(counts, groups, strict=True):
        start = 0
        for tally in tallies:
            row[:, start : start + len(tally.counts)] = tally.counts.T
            start += len(tally.counts)
    return counts
