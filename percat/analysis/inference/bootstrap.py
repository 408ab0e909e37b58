"""Confidence intervals by refitting resampled data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Counts, Tally
from percat.analysis.fitting import Fits, predict
from percat.analysis.fitting.fitter import fit_from
from percat.analysis.fitting.layout import Layout
from percat.analysis.inference.profile import profile_intervals
from percat.errors import PercatError
from percat.parallel import Workers

MAX_REPLICATES = 100_000
# Fits in one task. The split is fixed, so that results do not depend on who runs the tasks.
_TASK_FITS = 1000
_TASK_COUNTS = 2_000_000


def bootstrap_intervals(
    fits: Fits,
    people: Counts,
    members: Sequence[Sequence[int]],
    level: float,
    n_replicates: int,
    seed: int,
    workers: Workers,
) -> Array:
    """Bias-corrected percentile intervals (Efron, 1987), (lower and upper, groups, slots).

    A group of several people is resampled by person. One person's responses are drawn anew from
    their fit, which also works where no stimulus is repeated.
    """
    if not 50 <= n_replicates <= MAX_REPLICATES:
        raise PercatError(f"--replicates is {n_replicates}. Use 50 to {MAX_REPLICATES:,}.")
    if any(len(own) == 1 for own in members):
        people.require_whole_counts("The bootstrap")
    tasks, owners = [], []
    for group, own in enumerate(members):
        data, layout = people.take(own), fits.layouts[fits.variant[group]]
        size = sum(tally.counts.size for tally in fits.data.tallies(group))
        step = max(1, min(_TASK_FITS, _TASK_COUNTS // size))
        for start in range(0, n_replicates, step):
            tasks.append(
                (
                    layout,
                    fits.values[group],
                    data,
                    min(step, n_replicates - start),
                    [seed, group, start],
                )
            )
            owners.append(group)
    estimates: list[list[Array]] = [[] for _ in members]
    n_at_bound = np.zeros(len(members))
    limits, centres = np.full((2, *fits.values.shape), np.nan), fits.estimates
    for group, (found, at_bound) in zip(
        owners, workers.map(_replicates, tasks, f"Bootstrap of {fits.name}"), strict=True
    ):
        estimates[group].append(found)
        n_at_bound[group] += at_bound
        if sum(map(len, estimates[group])) == n_replicates:
            free = fits.layout.is_free & fits.informed[group]
            draws = np.concatenate(estimates[group])[:, free]
            limits[:, group, free] = _limits(
                draws, centres[group, free], level, len(members[group])
            )
            estimates[group] = []
    # Beside a bound the bootstrap covers too seldom, so there the profile widens it.
    lower, upper = profile_intervals(fits, level, n_at_bound > n_replicates * (1 - level) / 2)
    return np.array([np.fmin(limits[0], lower), np.fmax(limits[1], upper)])


def _limits(draws: Array, estimates: Array, level: float, n_people: int) -> Array:
    z = ndtri((1 + level) / 2)
    if n_people > 1:
        # Plain percentiles are too narrow for few people (Hesterberg, 2015).
        z = np.sqrt(n_people / (n_people - 1)) * stdtrit(n_people - 1, (1 + level) / 2)
    limits = np.empty((2, len(estimates)))
    for i, (own, estimate) in enumerate(zip(draws.T, estimates, strict=True)):
        own = own[np.isfinite(own)]
        below = ((own < estimate).sum() + (own == estimate).sum() / 2 + 0.5) / (len(own) + 1)
        limits[:, i] = np.quantile(own, ndtr(2 * ndtri(below) + np.array([-z, z])))
    return limits


def _replicates(
    layout: Layout, values: Array, people: Counts, n: int, seed: list[int]
) -> tuple[Array, int]:
    """The estimates of `n` resamples, and how many of them reached a bound."""
    rng, n_people = np.random.default_rng(seed), len(people.groups)
    if n_people > 1:
        data = people.merged(rng.integers(n_people, size=(n, n_people)).tolist(), [""] * n)
    else:
        conditions = []
        for i, condition in enumerate(people.conditions):
            draws = []
            for structure, counts in condition.tallies[0]:
                p, trials = (
                    predict(layout, values[None], structure, i)[0],
                    counts.sum(axis=1).astype(int),
                )
                draws.append(
                    [Tally(structure, own) for own in rng.multinomial(trials, p, (n, len(p)))]
                )
            conditions.append(
                replace(condition, tallies=[[own[k] for own in draws] for k in range(n)])
            )
        data = Counts(people.space, [""] * n, conditions)
    # From the estimate and, where there may be other optima, from the typical values too.
    starts = np.vstack(
        [layout.theta(values[None]), layout.starts(1, 0)][: 1 if layout.model.convex else 2]
    )
    fits = fit_from(layout, data, np.tile(starts, (n, 1, 1)))
    return fits.estimates, int(fits.at_bound.any(axis=1).sum())
