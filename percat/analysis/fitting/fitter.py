"""Fit a model to every group from several starts, and keep the best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Counts
from percat.analysis.fitting.fits import Fits
from percat.analysis.fitting.judging import FitArrays, judged
from percat.analysis.fitting.objectives import Objective, Objectives, choice_likelihoods
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.parameters.settings import Settings
from percat.analysis.fitting.parameters.starts import (
    MORE_STARTS,
    needs_more_starts,
    starts_of_groups,
    usual_starts,
)
from percat.analysis.fitting.search import TOLERANCE, search
from percat.analysis.models.base import Model
from percat.errors import PercatError
from percat.parallel import on_threads

MAX_STARTS = 1000


def fit_model(
    model: Model,
    data: Counts,
    settings: Settings | None = None,
    *,
    n_starts: int | None = None,
    seed: int = 0,
    also_from: Sequence[Fits] = (),
    tolerance: float = TOLERANCE,
) -> Fits:
    """Maximum likelihood fits of one model to each group.

    Parameters
    ----------
    n_starts
        A fixed number of starts. By default, a group gets more for as long as they disagree.
    also_from
        Fits to the same data of models nested in this one. Each is one more start, so this
        model cannot fit worse than they do.
    tolerance
        The gain in ln L that is worth another step of the first searches.
    """
    if n_starts is not None and not 1 <= n_starts <= MAX_STARTS:
        raise PercatError(f"--starts is {n_starts}. Use 1 to {MAX_STARTS}.")
    model.require_applicable(data.space)
    layouts: list[Layout] = []
    parts = []
    for groups, alike in _by_varying_dimensions(model, data):
        variants = [
            Layout(each, alike, settings or Settings()) for each in model.variants(alike.space)
        ]
        if len(groups):
            nested = [
                [embedded(smaller, layout)[groups] for smaller in also_from] for layout in variants
            ]
            best = _best_variant(variants, alike, nested, n_starts, seed, tolerance)
            parts.append((groups, best | {"variant": best["variant"] + len(layouts)}))
        layouts += variants
    return Fits(data, layouts, **_in_order(parts))


def _best_variant(
    variants: Sequence[Layout],
    data: Counts,
    nested: Sequence[Sequence[Array]],
    n_starts: int | None,
    seed: int,
    tolerance: float,
) -> FitArrays:
    """`nested` has further starts, (groups, θ), for each variant."""
    found, ends = [], []
    for layout, further in zip(variants, nested, strict=True):
        n_first = n_starts or usual_starts(layout)
        starts = [starts_of_groups(layout, data, n_first, seed), *(s[:, None] for s in further)]
        arrays, losses = _searched(
            layout, data, np.concatenate(starts, axis=1), tolerance=tolerance
        )
        found.append(arrays)
        ends.append(losses[:, :n_first])
    best = np.fmin.reduce([arrays["neg_log_likelihood"] for arrays in found])
    for variant, (layout, arrays) in enumerate(zip(variants, found, strict=True)):
        if n_starts is None and not layout.has_one_optimum:
            _search_on(layout, data, arrays, ends[variant], best, seed)
        arrays["variant"] += variant
        arrays["choice_cost"] += np.log(len(variants))
    return reduce(_better, found)


def _search_on(
    layout: Layout, data: Counts, found: FitArrays, ends: Array, best: Array, seed: int
) -> None:
    """Improve `found`, and the `best` -ln L of any variant, where the starts' `ends` disagree."""
    groups = np.arange(len(ends))
    for n_starts in MORE_STARTS:
        unsure = needs_more_starts(ends, best[groups])
        if not unsure.any() or n_starts <= ends.shape[1]:
            continue
        groups, ends = groups[unsure], ends[unsure]
        theirs = data.take(groups.tolist())
        fresh = starts_of_groups(layout, theirs, n_starts, seed)[:, ends.shape[1] :]
        # The best so far is a start too, so that nothing is lost.
        so_far = layout.transform.theta(found["values"][groups])[:, None]
        arrays, losses = _searched(layout, theirs, np.concatenate([so_far, fresh], axis=1))
        for name, array in arrays.items():
            found[name][groups] = array
        ends = np.concatenate([ends, losses[:, 1:]], axis=1)
        np.fmin(best, found["neg_log_likelihood"], out=best)


def _by_varying_dimensions(model: Model, data: Counts) -> Iterator[tuple[Index, Counts]]:
    """Groups whose stimuli vary on the same dimensions, with their data in a space that says so.

    Those that have all of the dataset's come first, even if there are none.
    """
    if not model.needs_coordinates:
        yield np.arange(len(data.groups)), data
        return
    varying = data.varying_dimensions(against_exemplars=not model.is_bound) & data.space.varying
    has_all = (varying == data.space.varying).all(axis=1)
    for pattern in (data.space.varying, *np.unique(varying[~has_all], axis=0)):
        groups = np.flatnonzero((varying == pattern).all(axis=1))
        alike = data if len(groups) == len(varying) else data.take(groups.tolist())
        yield groups, replace(alike, space=replace(data.space, varying=pattern))


def fit_from(
    layout: Layout,
    data: Counts,
    starts: Array,
    base: Array | None = None,
    objectives: Objectives = choice_likelihoods,
) -> Fits:
    """The best of `starts`, (groups, starts, θ). `base` can fix other values for each group."""
    arrays: dict[str, Any] = _searched(layout, data, starts, base, objectives)[0]
    return Fits(data, [layout], **arrays)


def _searched(
    layout: Layout,
    data: Counts,
    starts: Array,
    base: Array | None = None,
    objectives: Objectives = choice_likelihoods,
    tolerance: float = TOLERANCE,
) -> tuple[FitArrays, Array]:
    """The fits, and the -ln L at which each start ended, (groups, starts)."""
    n_groups, n_starts, size = starts.shape
    base = layout.repeated_base(n_groups) if base is None else base

    def fit_batch(objective: Objective) -> tuple[Index, FitArrays]:
        groups = objective.groups
        n, members = len(groups), np.repeat(np.arange(len(groups)), n_starts)
        theta = starts[groups].reshape(n * n_starts, size)
        optima, converged, informed = search(
            objective, layout.transform, theta, base[groups[members]], members, tolerance
        )
        losses = np.fmin(optima.loss, np.inf).reshape(n, n_starts)
        # One start that crawled a hair further does not undo another's convergence.
        close = losses < losses.min(axis=1, keepdims=True) + 1e-4
        found = judged(
            layout,
            optima[np.arange(n) * n_starts + losses.argmin(axis=1)],
            base[groups],
            np.asarray(informed.reshape(n, n_starts, size).any(axis=1)),
        )
        found["converged"] = np.any(converged.reshape(n, n_starts) & close, axis=1)
        return groups, found | {"n_trials": objective.n_trials, "ends": losses}

    arrays = _in_order(on_threads(fit_batch, objectives(layout, data)))
    ends = arrays.pop("ends")
    return arrays | {
        "variant": np.zeros(n_groups, np.intp),
        "choice_cost": np.zeros(n_groups),
    }, ends


def _in_order(parts: Sequence[tuple[Index, FitArrays]]) -> dict[str, Any]:
    """The arrays of all the groups, from those of some at a time."""
    order = np.argsort(np.concatenate([groups for groups, _ in parts]))
    return {name: np.concatenate([part[name] for _, part in parts])[order] for name in parts[0][1]}


def embedded(smaller: Fits, layout: Layout) -> Array:
    """For each group, the θ at which this layout predicts what the `smaller` fit does."""
    theta = np.zeros((len(smaller.values), len(layout.free)))
    for variant, inner in enumerate(smaller.layouts):
        rows = smaller.variant == variant
        conditions = inner.all_by_name(smaller.values[rows])
        if inner.model.name != layout.model.name:
            conditions = [
                {**layout.model.embed(inner.model, named, inner.space), "lapse": named["lapse"]}
                for named in conditions
            ]
        theta[rows] = layout.transform.theta(layout.filled(conditions, rows.sum()))
    return theta


def _better(first: FitArrays, second: FitArrays) -> FitArrays:
    """`first`, overwritten for the groups that `second` fits better."""
    wins = second["neg_log_likelihood"] < first["neg_log_likelihood"]
    for name, array in first.items():
        array[wins] = second[name][wins]
    return first
