"""The likelihood of counts under a model, with its gradient and Fisher information."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Counts, Tally
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting.layout import Layout
from percat.analysis.fitting.predictions import log_odds, log_probabilities
from percat.analysis.fitting.preparation import Inputs, joined, prepare, stacked
from percat.analysis.models.base import Values

# Numbers in the largest array of one evaluation: few enough to stay in the processor's cache.
_CHUNK_SIZE = 160_000
# Numbers prepared for one batch of groups, which bounds memory and gives threads their share.
_BATCH_SIZE = 300_000
_BATCH_GROUPS = 150, 500
_SHARED_GROUPS = 8


def _multinomial(odds: Array, slopes: Array, counts: Array) -> tuple[Array, Array, Array]:
    """-ln L, its gradient and the information, from slopes (B, P, C-1, S), counts (B, C, S)."""
    if odds.shape[1] == 1:
        # Two responses, the usual case, need a third of the arithmetic.
        odds, slopes, first, second = odds[:, 0], slopes[:, :, 0], counts[:, 0], counts[:, 1]
        n, above = first + second, odds > 0
        size, unlikely = np.abs(odds), np.where(above, second, first)
        ratio = np.exp(-size)
        loss = np.vecdot(n, np.log1p(ratio)) + np.vecdot(unlikely, size)
        rare = ratio / (1 + ratio)
        expected = n * rare
        residual = np.where(above, unlikely - expected, expected - unlikely)
        weighted = slopes * (expected * (1 - rare))[:, None]
    else:
        log_p = log_probabilities(odds)
        loss, p = -(counts * log_p).sum(axis=(1, 2)), np.exp(log_p[:, :-1])
        expected = counts.sum(axis=1, keepdims=True) * p
        residual = (expected - counts[:, :-1]).reshape(len(odds), -1)
        centred = slopes - (slopes * p[:, None]).sum(axis=2, keepdims=True)
        flat = (*slopes.shape[:2], residual.shape[1])
        weighted, slopes = (centred * expected[:, None]).reshape(flat), slopes.reshape(flat)
    return loss, (slopes @ residual[..., None])[..., 0], weighted @ slopes.transpose(0, 2, 1)


@dataclass(frozen=True)
class _Stage:
    """One condition of a batch. `prepared` has one row if all groups share their structures."""

    condition: int
    inputs: Inputs
    counts: Array


class Likelihood:
    """For a batch of groups, whose indexes in the dataset are `groups`."""

    def __init__(self, layout: Layout, groups: Sequence[int], stages: list[_Stage]) -> None:
        self.layout, self.groups, self.stages = layout, np.array(groups), stages
        self._lapses = layout.fixed.get("lapse") != 0
        n_free = len(layout.free)
        sizes = [array[0].size for stage in stages for array in stage.inputs.arrays.values()]
        sizes += [stage.counts[0].size * (n_free + 4) for stage in stages]
        self._chunk = max(1, _CHUNK_SIZE // max(sizes))
        self._wanted = []
        for stage in stages:
            slots = layout.conditions[stage.condition]
            free = {name: np.flatnonzero(layout.is_free[s]) for name, s in slots.items()}
            self._wanted.append(
                [(name, e, layout.place[slots[name]][e]) for name, e in free.items() if len(e)]
            )

    @property
    def n_trials(self) -> Array:
        total: Array = np.sum([stage.counts.sum(axis=(1, 2)) for stage in self.stages], axis=0)
        return total

    def __call__(self, theta: Array, base: Array, groups: Index) -> tuple[Array, Array, Array]:
        """-ln L, gradient and information by θ. `groups` index this batch, and must be sorted."""
        values, jacobian = self.layout.values(theta, base)
        n, size = theta.shape
        loss, gradient, information = np.zeros(n), np.zeros((n, size)), np.zeros((n, size, size))
        for start in range(0, n, self._chunk):
            rows = slice(start, start + self._chunk)
            for stage, wanted in zip(self.stages, self._wanted, strict=True):
                terms = self._evaluate(stage, wanted, values[rows], groups[rows])
                loss[rows] += terms[0]
                gradient[rows] += terms[1]
                information[rows] += terms[2]
        gradient = (gradient[:, None] @ jacobian)[:, 0]
        return loss, gradient, jacobian.transpose(0, 2, 1) @ information @ jacobian

    def probabilities(self, values: Array) -> Iterator[tuple[int, int, Array]]:
        """Given each group's slot values: (group, condition, (S, C) over all its tallies)."""
        layout = self.layout
        for stage in self.stages:
            for start in range(0, len(values), self._chunk):
                rows = np.arange(start, min(start + self._chunk, len(values)))
                named, task = (
                    layout.by_name(values[rows], stage.condition),
                    layout.tasks[stage.condition],
                )
                odds, _ = log_odds(
                    layout.model, named, stage.inputs.of_groups(rows), task, lapses=self._lapses
                )
                for group, p in zip(
                    self.groups[rows].tolist(), np.exp(log_probabilities(odds)), strict=True
                ):
                    yield group, stage.condition, p.T

    def _evaluate(
        self, stage: _Stage, wanted: list[tuple[str, Index, Index]], values: Array, groups: Index
    ) -> tuple[Array, Array, Array]:
        layout, prepared = self.layout, stage.inputs.of_groups(groups)
        named, task = layout.by_name(values, stage.condition), layout.tasks[stage.condition]
        evaluate = partial(log_odds, layout.model, inputs=prepared, task=task, lapses=self._lapses)
        odds, derivatives = evaluate(named)
        slopes = np.zeros((len(values), len(layout.free), *odds.shape[1:]))
        for name, elements, places in wanted:
            if name in derivatives:
                slope = derivatives[name]()
                whole = len(elements) == slope.shape[1]
                slopes[:, places[0] : places[-1] + 1] = slope if whole else slope[:, elements]
                continue
            for element, place in zip(elements, places, strict=True):
                low, high = self._either_side(named, name, element, place)
                change = evaluate({**named, name: high})[0] - evaluate({**named, name: low})[0]
                slopes[:, place] = change / (high - low)[:, element, None, None]
        return _multinomial(odds, slopes, stage.counts[groups])

    def _either_side(
        self, named: Values, name: str, element: int, place: int
    ) -> tuple[Array, Array]:
        layout, value = self.layout, named[name][:, element]
        low, high = named[name].copy(), named[name].copy()
        step = 1e-6 * (layout.width[place] + np.abs(value))
        low[:, element] = np.maximum(value - step, layout.lower[place])
        high[:, element] = np.minimum(value + step, layout.upper[place])
        return low, high


def batches(layout: Layout, data: Counts) -> Iterator[Likelihood]:
    """Split the groups so that those with the same structures, or of like size, go together."""
    designs: dict[tuple[tuple[CategoryStructure, ...], ...], list[int]] = {}
    for group in range(len(data.groups)):
        structures = tuple(
            tuple(tally.structure for tally in p.tallies[group]) for p in data.conditions
        )
        designs.setdefault(structures, []).append(group)
    waiting: list[tuple[int, dict[int, Inputs]]] = []
    largest = 0
    for structures in sorted(designs, key=lambda d: sum(len(s.stimuli) for own in d for s in own)):
        where = f"the data of {data.groups[designs[structures][0]]!r}"
        prepared = {
            condition: joined([prepare(layout, structure, where) for structure in own])
            for condition, own in enumerate(structures)
            if own
        }
        members = [(group, prepared) for group in designs[structures]]
        if len(members) >= _SHARED_GROUPS:
            # Two halves keep two threads busy, unless they are so small that overhead rules.
            step = int(np.clip(math.ceil(len(members) / 2), *_BATCH_GROUPS))
            for start in range(0, len(members), step):
                yield _batch(layout, data, members[start : start + step])
            continue
        size = sum(inputs.size for inputs in prepared.values())
        if waiting and max(largest, size) * (len(waiting) + len(members)) > _BATCH_SIZE:
            yield _batch(layout, data, waiting)
            waiting, largest = [], 0
        waiting += members
        largest = max(largest, size)
    if waiting:
        yield _batch(layout, data, waiting)


def _batch(
    layout: Layout, data: Counts, members: Sequence[tuple[int, dict[int, Inputs]]]
) -> Likelihood:
    stages = []
    for condition in sorted({condition for _, prepared in members for condition in prepared}):
        # A group with no data here borrows a structure, and has no counts in it.
        spare = next(prepared[condition] for _, prepared in members if condition in prepared)
        own = [prepared.get(condition, spare) for _, prepared in members]
        inputs = stacked(own[:1] if all(one is spare for one in own) else own)
        tallies = [data.conditions[condition].tallies[group] for group, _ in members]
        stages.append(_Stage(condition, inputs, _counts(tallies, inputs.n_stimuli)))
    return Likelihood(layout, [group for group, _ in members], stages)


def _counts(groups: Sequence[Sequence[Tally]], n_stimuli: int) -> Array:
    n_responses = next(tallies[0].counts.shape[1] for tallies in groups if tallies)
    counts = np.zeros((len(groups), n_stimuli, n_responses))
    for row, tallies in zip(counts, groups, strict=True):
        start = 0
        for tally in tallies:
            row[start : start + len(tally.counts)] = tally.counts
            start += len(tally.counts)
    return np.ascontiguousarray(counts.transpose(0, 2, 1))
