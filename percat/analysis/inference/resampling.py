"""New data from a fit: the same people and stimuli, with responses drawn afresh."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from percat.analysis.data.counts import Counts, Tally
from percat.analysis.fitting import Fits


def taken(fits: Fits, groups: Sequence[int]) -> Fits:
    """The fits of these groups, in this order. A group may be listed more than once."""
    arrays = {
        field.name: value[list(groups)]
        for field in fields(fits)
        if isinstance(value := getattr(fits, field.name), np.ndarray)
    }
    return replace(fits, data=fits.data.take(groups), **arrays)


def simulated(fits: Fits, rng: np.random.Generator) -> Counts:
    """Each group's responses, drawn from its fit. Counts that are not whole are rounded."""
    data = fits.data
    drawn: list[list[list[Tally]]] = [[[] for _ in data.groups] for _ in data.conditions]
    for group, condition, tally, p in fits.fitted():
        n_trials = tally.counts.sum(axis=1).round().astype(int)
        counts = rng.multinomial(n_trials, p / p.sum(axis=1, keepdims=True))
        drawn[condition][group].append(Tally(tally.structure, counts.astype(float)))
    conditions = [
        replace(condition, tallies=tallies)
        for condition, tallies in zip(data.conditions, drawn, strict=True)
    ]
    return replace(data, conditions=conditions)
