"""New data from a fit: the same people and stimuli, with responses drawn afresh."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Counts, Tally
from percat.analysis.fitting import Fits


def taken(fits: Fits, groups: Sequence[int]) -> Fits:
    """The fits of these groups, in this order. A group may be listed more than once."""
    arrays: dict[str, Any] = {
        field.name: value[list(groups)]
        for field in fields(fits)
        if isinstance(value := getattr(fits, field.name), np.ndarray)
    }
    return replace(fits, data=fits.data.take(groups), **arrays)


def simulated(fits: Fits, rng: np.random.Generator) -> Counts:
    """Each group's responses, drawn from its fit. Counts that are not whole are rounded."""

    def draw(n_trials: Array, p: Array) -> Array:
        counts = rng.multinomial(n_trials.round().astype(int), p / p.sum(axis=1, keepdims=True))
        return counts.astype(float)

    return _recounted(fits, draw)


def expected(fits: Fits) -> Counts:
    """Each group's responses as its fit expects them, with no noise."""
    return _recounted(fits, lambda n_trials, p: n_trials[:, None] * p)


def _recounted(fits: Fits, counts: Callable[[Array, Array], Array]) -> Counts:
    data = fits.data
    found: list[list[list[Tally]]] = [[[] for _ in data.groups] for _ in data.conditions]
    for group, condition, tally, p in fits.fitted():
        found[condition][group].append(Tally(tally.structure, counts(tally.counts.sum(axis=1), p)))
    conditions = [
        replace(condition, tallies=tallies)
        for condition, tallies in zip(data.conditions, found, strict=True)
    ]
    return replace(data, conditions=conditions)
