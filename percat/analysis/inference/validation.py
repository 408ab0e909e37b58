"""How well each model predicts trials that it was not fitted to."""

from functools import partial

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Counts, Tally
from percat.analysis.inference.comparison import Comparison
from percat.errors import PercatError

MAX_FOLDS = 100


def cross_validate(comparison: Comparison, n_folds: int, seed: int) -> dict[str, Array]:
    """Each group's -ln L summed over held-out trials, which are the same for every model."""
    if not 2 <= n_folds <= MAX_FOLDS:
        raise PercatError(f"--folds is {n_folds}. Use 2 to {MAX_FOLDS}.")
    data, rng = comparison.data, np.random.default_rng(seed)
    data.require_whole_counts("Cross-validation")
    totals = {name: np.zeros(len(data.groups)) for name in comparison.fits}
    remaining = data
    for folds_left in range(n_folds, 0, -1):
        # Each trial not yet held out has an equal chance of every fold that is left.
        held = remaining.recounted(partial(_drawn, rng, 1 / folds_left))
        remaining = _less(remaining, held)
        trained = Comparison(
            _less(data, held),
            list(comparison.candidates.values()),
            comparison.n_starts,
            comparison.seed,
        )
        for name, fits in trained.fits.items():
            totals[name] += fits.score(held)
    return totals


def _drawn(rng: np.random.Generator, chance: float, tally: Tally) -> Array:
    return rng.binomial(tally.counts.astype(int), chance).astype(float)


def _less(whole: Counts, part: Counts) -> Counts:
    taken = (
        tally.counts
        for condition in part.conditions
        for tallies in condition.tallies
        for tally in tallies
    )
    return whole.recounted(lambda tally: tally.counts - next(taken))
