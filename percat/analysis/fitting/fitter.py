"""Fit a model to every group from several starts, and say how sure each estimate is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Array, Index, Mask
from percat.analysis.data.counts import Counts
from percat.analysis.fitting.fits import PERFECT, Fits
from percat.analysis.fitting.objectives import Objective, Objectives, choice_likelihoods
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.parameters.settings import Settings
from percat.analysis.fitting.parameters.starts import draw_starts, usual_starts
from percat.analysis.fitting.parameters.transforms import LEAST_SHARE
from percat.analysis.fitting.search import Points, scaled_system, search
from percat.analysis.models.base import Model
from percat.errors import PercatError
from percat.parallel import on_threads

MAX_STARTS = 1000
# Fields of `Fits` by name, each with a row for each group.
_Arrays = dict[str, NDArray[Any]]
# A standard error this many times a parameter's natural range means a flat likelihood.
_FLAT = 100


def fit_model(
    model: Model,
    data: Counts,
    settings: Settings | None = None,
    *,
    n_starts: int | None = None,
    seed: int = 0,
    also_from: Sequence[Fits] = (),
) -> Fits:
    """Maximum likelihood fits of one model to each group.

    Parameters
    ----------
    also_from
        Fits to the same data of models nested in this one. Each is one more start, so this
        model cannot fit worse than they do.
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
        found = []
        for variant, layout in enumerate(variants if len(groups) else [], len(layouts)):
            starts = draw_starts(layout, n_starts or usual_starts(layout), seed)
            starts = starts[None].repeat(len(groups), axis=0)
            nested = [embedded(smaller, layout)[groups, None] for smaller in also_from]
            fits = fit_from(layout, alike, np.concatenate([starts, *nested], axis=1))
            cost = np.full(len(groups), np.log(len(variants)))
            found.append(_arrays(fits) | {"variant": fits.variant + variant, "choice_cost": cost})
        layouts += variants
        if found:
            parts.append((groups, reduce(_better, found)))
    return Fits(data, layouts, **_in_order(parts))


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
    n_groups, n_starts, size = starts.shape
    base = layout.repeated_base(n_groups) if base is None else base

    def fit_batch(objective: Objective) -> tuple[Index, _Arrays]:
        groups = objective.groups
        n, members = len(groups), np.repeat(np.arange(len(groups)), n_starts)
        theta = starts[groups].reshape(n * n_starts, size)
        optima, converged, informed = search(
            objective, layout.transform, theta, base[groups[members]], members
        )
        losses = np.fmin(optima.loss, np.inf).reshape(n, n_starts)
        # One start that crawled a hair further does not undo another's convergence.
        close = losses < losses.min(axis=1, keepdims=True) + 1e-4
        judged = _judged(
            layout,
            optima[np.arange(n) * n_starts + losses.argmin(axis=1)],
            base[groups],
            np.asarray(informed.reshape(n, n_starts, size).any(axis=1)),
        )
        judged["converged"] = np.any(converged.reshape(n, n_starts) & close, axis=1)
        return groups, judged | {"n_trials": objective.n_trials}

    arrays = _in_order(on_threads(fit_batch, objectives(layout, data)))
    variant, no_cost = np.zeros(n_groups, dtype=np.intp), np.zeros(n_groups)
    return Fits(data, [layout], variant, choice_cost=no_cost, **arrays)


def _in_order(parts: Sequence[tuple[Index, _Arrays]]) -> dict[str, Any]:
    """The arrays of all the groups, from those of some at a time."""
    order = np.argsort(np.concatenate([groups for groups, _ in parts]))
    return {name: np.concatenate([part[name] for _, part in parts])[order] for name in parts[0][1]}


def _judged(layout: Layout, best: Points, base: Array, informed: Mask) -> _Arrays:
    """Standard errors from the information, with parameters on a bound taken as known."""
    theta, transform = best.theta, layout.transform
    at_bound = ((theta <= transform.lower) | (theta >= transform.upper)) & informed
    held = at_bound | transform.largest_shares(theta) | ~informed
    system, scale = scaled_system(best.information, held, 1e-13)
    covariance = np.linalg.inv(system) * scale[:, :, None] * scale[:, None]

    def errors_through(jacobian: Array) -> Array:
        return np.asarray(np.sqrt(np.abs(np.vecdot(jacobian @ covariance, jacobian))))

    sizes = np.where(transform.positive, theta, transform.width) * transform.units
    too_wide = errors_through(transform.values(theta, base)[1]) > _FLAT * sizes
    flat = (too_wide | (~held & (scale == 0))) & ~at_bound & informed
    values, jacobian = transform.reported(theta, base)
    errors = errors_through(jacobian)
    errors[at_bound | flat | ~informed | (errors == 0)] = np.nan
    errors[best.loss < PERFECT] = np.nan
    n_parameters = informed.sum(axis=1)
    for places, _ in transform.simplexes:
        n_parameters -= informed[:, places].any(axis=1)

    def by_slot(array: NDArray[Any], otherwise: float | bool) -> NDArray[Any]:
        full = np.full(values.shape, otherwise)
        full[:, layout.free] = array
        return full

    informed_slots = by_slot(informed, True) & ~layout.is_idle
    # The least share that a search or a setting allows stands for 0.
    exact = np.where((transform.lower == LEAST_SHARE) & (theta <= LEAST_SHARE), 0.0, theta)
    estimates, _ = transform.reported(exact, np.where(base == LEAST_SHARE, 0.0, base))
    return {
        "values": values,
        "estimates": np.where(informed_slots, estimates, np.nan),
        "errors": by_slot(errors, np.nan),
        "neg_log_likelihood": best.loss,
        "n_parameters": n_parameters,
        "at_bound": by_slot(at_bound, False),
        "informed": informed_slots,
        "undetermined": by_slot(flat, False),
    }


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


def _arrays(fits: Fits) -> _Arrays:
    return {name: value for name, value in vars(fits).items() if isinstance(value, np.ndarray)}


def _better(first: _Arrays, second: _Arrays) -> _Arrays:
    """`first`, overwritten for the groups that `second` fits better."""
    wins = second["neg_log_likelihood"] < first["neg_log_likelihood"]
    for name, array in first.items():
        array[wins] = second[name][wins]
    return first
