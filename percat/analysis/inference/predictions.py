"""Fitted probabilities beside the responses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Tally
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting import Fits
from percat.analysis.inference.comparison import Comparison

_BINS = 10
_MOST_POINTS = 600
_CURVE_POINTS, _GRID_POINTS = 150, 45


def observed_and_predicted(fits: Fits) -> tuple[pd.DataFrame, bool]:
    """Over all groups, by stimulus or, if stimuli seldom repeat, by bins of the prediction."""
    sums: dict[tuple[int, CategoryStructure], Array] = {}
    for _, condition, (structure, counts), p in fits.fitted():
        both = np.array([counts, p * counts.sum(axis=1, keepdims=True)])
        sums[condition, structure] = sums.get((condition, structure), 0) + both
    observed, expected = np.concatenate(list(sums.values()), axis=1)
    n = observed.sum(axis=1)
    shown = 1 if observed.shape[1] == 2 else observed.shape[1]
    table = pd.DataFrame(
        {
            "model": fits.name,
            "stimulus": np.repeat(
                [name for _, s in sums for name in s.names or [""] * len(s.stimuli)], shown
            ),
            "response": np.tile(fits.data.space.categories[:shown], len(n)),
            "n": np.repeat(n, shown),
            "observed": observed[:, :shown].ravel(),
            "predicted": expected[:, :shown].ravel(),
        }
    ).query("n > 0")
    if binned := len(table) > _MOST_POINTS or table["n"].median() < 5:
        bins = (table["predicted"] / table["n"] * _BINS).astype(int).clip(upper=_BINS - 1)
        # In the study's order, so that a category has the same color in every figure.
        response = table["response"].astype(pd.CategoricalDtype(list(fits.data.space.categories)))
        totals = table.groupby(["model", response, bins.rename("bin")], observed=True)
        table = totals[["n", "observed", "predicted"]].sum().reset_index().astype({"response": str})
    table[["observed", "predicted"]] = table[["observed", "predicted"]].div(table["n"], axis=0)
    return table, bool(binned)


def predictions(comparison: Comparison, labels: pd.DataFrame) -> pd.DataFrame:
    """Each group's counts and each model's probabilities, for every stimulus that was answered."""
    space, parts = comparison.data.space, []
    for name, fits in comparison.fits.items():
        found: list[tuple[int, int, Tally, Array]] = sorted(fits.fitted(), key=lambda row: row[:2])
        groups, conditions, tallies, p = zip(*found, strict=True)
        sizes = [len(tally.counts) for tally in tallies]
        levels = pd.DataFrame([condition.labels for condition in comparison.data.conditions])
        table = labels.iloc[np.repeat(groups, sizes)].reset_index(drop=True).assign(model=name)
        for key in levels:
            table[key] = levels[key].to_numpy()[np.repeat(conditions, sizes)]
        table["stimulus"] = [
            stimulus
            for structure, counts in tallies
            for stimulus in structure.names or [""] * len(counts)
        ]
        table[list(space.dimensions)] = np.concatenate(
            [tally.structure.stimuli for tally in tallies]
        )
        counts = np.concatenate([tally.counts for tally in tallies])
        table[[f"n_{category}" for category in space.categories]] = counts
        table[[f"p_{category}" for category in space.categories]] = np.concatenate(p)
        parts.append(table.iloc[np.flatnonzero(counts.any(axis=1))])
    return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class ResponseMap:
    """One group's responses in one condition, with its best model's probabilities.

    `axes` spans the stimuli on each dimension, and `surface` has the probabilities along or across
    them. With more than two dimensions there are no axes, and it has those of `points`.
    """

    title: str
    model: str
    points: Array
    observed: Array
    axes: list[Array]
    surface: Array


def response_maps(comparison: Comparison, groups: list[int]) -> list[ResponseMap]:
    """For each of these groups' conditions that has one set of stimuli."""
    data, all_fits = comparison.data, list(comparison.fits.values())
    best, maps = comparison.criterion().argmin(axis=1), []
    for group in groups:
        for number, condition in enumerate(data.conditions):
            if len(condition.tallies[group]) != 1:
                continue
            ((structure, counts),), fits = condition.tallies[group], all_fits[best[group]]
            n_answers = counts.sum(axis=1)
            seen, axes = n_answers > 0, _axes(structure.stimuli)
            if axes:
                grid = np.stack(np.meshgrid(*axes), axis=-1)
                everywhere = structure.asking(grid.reshape(-1, len(axes)))
                surface = fits.predict(everywhere, number, group).reshape(*grid.shape[:-1], -1)
            else:
                surface = fits.predict(structure, number, group)[seen]
            title = ", ".join([data.groups[group], *condition.labels.values()])
            observed = counts[seen] / n_answers[seen, None]
            maps.append(
                ResponseMap(title, fits.name, structure.stimuli[seen], observed, axes, surface)
            )
    return maps


def _axes(stimuli: Array) -> list[Array]:
    if stimuli.shape[1] > 2:
        return []
    n_points, axes = _CURVE_POINTS if stimuli.shape[1] == 1 else _GRID_POINTS, []
    for values in stimuli.T:
        margin = 0.08 * np.ptp(values) or 1.0
        axes.append(np.linspace(values.min() - margin, values.max() + margin, n_points))
    return axes
