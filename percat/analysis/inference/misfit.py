"""How far each group's responses are from its fit."""

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting import Fits

# One or two answers say little about a probability, so such stimuli are pooled into regions.
_FEW_ANSWERS, _HALVINGS = 3, 4


def misfit(fits: Fits) -> Array:
    """Pearson's χ², with half a response added to each expected count to keep it steady."""
    totals = np.zeros(len(fits.data.groups))
    regions: dict[CategoryStructure, Array] = {}
    for group, _, (structure, counts), p in fits.fitted():
        n_answers = counts.sum(axis=1)
        expected = n_answers[:, None] * p
        if n_answers.max() < _FEW_ANSWERS and len(counts) > 4 * 2**_HALVINGS:
            if structure not in regions:
                regions[structure] = np.eye(2**_HALVINGS)[:, _regions(structure.stimuli)]
            counts, expected = regions[structure] @ counts, regions[structure] @ expected
        totals[group] += ((counts - expected) ** 2 / (expected + 0.5)).sum()
    return totals


def _regions(points: Array) -> Index:
    """Halve the stimuli at the median of each dimension in turn."""
    region = np.zeros(len(points), np.intp)
    for halving in range(_HALVINGS):
        values = points[:, halving % points.shape[1]]
        medians = np.zeros(2**halving)
        for number in np.unique(region):
            medians[number] = np.median(values[region == number])
        region = 2 * region + (values > medians[region])
    return region
