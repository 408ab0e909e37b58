"""What a scaling solution shows, as tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.data.rating_files import DISSIMILARITY
from percat.analysis.scaling.ratings import Ratings
from percat.analysis.scaling.solutions import Solution
from percat.analysis.statistics.tests import correlation


@dataclass(frozen=True)
class Raters:
    """`kept` holds the ratings of those who agree with the mean by at least `least_agreement`."""

    table: pd.DataFrame
    least_agreement: float | None
    n_items: int
    n_pairs: int
    n_pairs_rated: int
    kept: Ratings


@dataclass(frozen=True)
class Scaling:
    """`matches` has each dimension's correlation with the physical one that it was turned to.

    `shepard` holds the ratings, the distances and the disparities.
    """

    items: list[str]
    coordinates: Mapping[str, Array]
    fit: Mapping[str, Any]
    matches: Mapping[str, float]
    few_ratings: bool
    weights: pd.DataFrame | None
    shepard: tuple[Array, Array, Array]
    rated_dissimilarity: bool


def raters(ratings: Ratings, least_agreement: float | None) -> Raters:
    agreement, n_items = ratings.agreement(), len(ratings.items)
    kept = np.ones(len(agreement), dtype=bool)
    if least_agreement is not None:
        kept = agreement >= least_agreement
    columns = {
        "participant": ratings.participants,
        "pairs": np.isfinite(ratings.values).sum(axis=1),
        "r": agreement,
        "included": kept,
    }
    n_pairs, n_rated = n_items * (n_items - 1) // 2, ratings.pairs.shape[1]
    table = pd.DataFrame(columns)
    return Raters(table, least_agreement, n_items, n_pairs, n_rated, ratings.keeping(kept))


def stress_by_dimensions(solve: Callable[[int], Solution], most: int) -> pd.DataFrame:
    sizes = range(1, most + 1)
    return pd.DataFrame({"dimensions": sizes, "stress": [solve(size).stress for size in sizes]})


def scaling(
    ratings: Ratings, solution: Solution, physical: Mapping[str, Array] | None = None
) -> Scaling:
    """`physical` values name the dimensions, and the solution is rotated to match them."""
    n_items, n_dimensions = solution.coordinates.shape
    names = list(physical or (f"dim{m + 1}" for m in range(n_dimensions)))
    if physical:
        solution = solution.rotated_to(np.column_stack(list(physical.values())))
    coordinates = dict(zip(names, solution.coordinates.T, strict=True))
    distances, disparities = solution.distances.ravel(), solution.disparities.ravel()
    rated, weights = ratings.mean, None
    if solution.weights is not None:
        by_dimension = dict(zip(names, solution.weights.T, strict=True))
        weights = pd.DataFrame({"participant": ratings.participants, **by_dimension})
        rated = ratings.values.ravel()
    fit = {
        "model": "non-metric" if weights is None else "INDSCAL",
        "dimensions": n_dimensions,
        "raters": len(ratings.participants),
        "stress": solution.stress,
        "r_squared": correlation(distances, disparities) ** 2,
        "converged": solution.converged,
    }
    return Scaling(
        ratings.items,
        coordinates,
        fit,
        {name: correlation(coordinates[name], values) for name, values in (physical or {}).items()},
        few_ratings=ratings.pairs.shape[1] < 2 * n_items * n_dimensions,
        weights=weights,
        shepard=(-rated if ratings.kind == DISSIMILARITY else rated, distances, disparities),
        rated_dissimilarity=ratings.kind == DISSIMILARITY,
    )
