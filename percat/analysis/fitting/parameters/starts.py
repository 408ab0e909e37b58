"""Where searches begin."""

import math
from functools import lru_cache

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.fitting.parameters.layout import Layout

_MOST_USUAL_STARTS = 20


def usual_starts(layout: Layout) -> int:
    """How many starts a fit gets unless the user says otherwise."""
    if layout.model.convex and not layout.has_lapses:
        return 1
    return max(layout.model.n_starts(layout.space), min(len(layout.free) - 1, _MOST_USUAL_STARTS))


def draw_starts(layout: Layout, n_starts: int, seed: int) -> Array:
    """(starts, θ): the typical values, then Latin hypercubes of four over each parameter's range.

    Asking for more adds to the same starts, so it can never give a worse fit.
    """
    transform = layout.transform
    along = _hypercubes(n_starts, len(layout.free), seed)
    low, high = transform.start_range
    ratio = np.divide(high, low, out=np.ones_like(low), where=~transform.real)
    scattered = np.where(transform.real, low + (high - low) * along, low * ratio**along)
    base = layout.repeated_base(n_starts)
    values, _ = transform.values(np.concatenate([transform.typical(base[:1]), scattered]), base)
    adjusted = [
        layout.model.adjust_starts(named, layout.space) for named in layout.all_by_name(values)
    ]
    return transform.theta(layout.filled(adjusted, n_starts))


@lru_cache(maxsize=32)
def _hypercubes(n_starts: int, size: int, seed: int) -> Array:
    """For each start but the first, how far along its range each parameter lies, from 0 to 1."""
    draws = np.random.default_rng(seed).random((math.ceil(n_starts / 4), 2, 4, size))
    quarters, within = draws[:, 0].argsort(axis=1), draws[:, 1]
    return np.asarray(np.concatenate((quarters + within) / 4)[: n_starts - 1])
