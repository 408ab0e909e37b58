"""Distance and similarity, for every model that compares a stimulus with what is remembered.

d = (Σ_m w_m |x_m - y_m|^r)^(1/r)        similarity = exp(-(c·d)^q)
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Array, Index
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import (
    Derivatives,
    Preparation,
    Prepared,
    Values,
    ZeroPadded,
)
from percat.analysis.models.parameter import Parameter, Scale

# Pairs grow with the square of the dimensions. This keeps the usual starts to 20.
_MOST_IGNORED = 19
# Keeps a distance of 0 from being divided by, and is too small to change any other.
TINY = 1e-100


def similarity_parameters(space: Space, by: tuple[str, ...] = ()) -> list[Parameter]:
    # Starts weigh dimensions inversely to their spread, so the units of measure do not matter.
    weights = space.spread**-2.0
    unit = float(np.sqrt(weights.mean()))
    bounds = (5e-3 / space.spread.max(), 1e3 / space.spread.min())
    return [
        Parameter("c", unit, (0.4 * unit, 8 * unit), bounds, Scale.POSITIVE),
        Parameter(
            "w",
            weights,
            (0.01 * weights, weights),
            scale=Scale.SIMPLEX,
            elements=space.dimensions,
            by=by,
        ),
        Parameter("r", 2.0, (1.0, 2.5), (0.5, 8.0), Scale.POSITIVE, free=False),
        Parameter("q", 1.0, (1.0, 2.0), (0.25, 4.0), Scale.POSITIVE, free=False),
    ]


def ignorable(space: Space) -> list[tuple[int, ...]]:
    """Each dimension, and then each pair, that can be ignored with something left to attend to."""
    n = len(space.dimensions)
    sizes = range(1, min(n, 3))
    return [ignored for size in sizes for ignored in combinations(range(n), size)][:_MOST_IGNORED]


def ignoring_starts(values: Values, space: Space) -> Values:
    """Make the starts after the first each ignore a dimension or two.

    Stimuli that differ on those alone then coincide, which puts a cusp, and often an optimum,
    where their weights are 0. Searches from the interior seldom find it.
    """
    c, weights = values["c"].copy(), values["w"].copy()
    for row, ignored in zip(range(1, len(c)), ignorable(space), strict=False):
        c[row], weights[row] = 2 * c[0], weights[0]
        weights[row, list(ignored)] = 0
    return {**values, "c": c, "w": weights}


def strength_parameters(space: Space, *, free: bool) -> list[Parameter]:
    """One memory strength for each training frequency above the lowest, whose strength is 1."""
    levels = np.array(space.frequencies)
    if not len(levels):
        return []
    names = tuple(f"x{level:g}" for level in levels) if len(levels) > 1 else ("",)
    typical = np.sqrt(np.sqrt(levels)) if free else levels
    return [
        Parameter(
            "strength", typical, (1.0, np.sqrt(levels)), (1.0, 1e3), Scale.POSITIVE, names, free
        )
    ]


def by_category(categories: Index, weights: Array, n_categories: int) -> tuple[Index, Array]:
    """Arrange points, whose `weights` are (points, S or 1), in a grid: (C, E, S or 1).

    Returns the index and the weight of the point in each place. A place that is empty, because its
    category is small or its point is not known on that row, has weight 0 and repeats a known point
    of the category. So the nearest point in the grid is always one that counts.
    """
    sizes = np.bincount(categories, minlength=n_categories)
    place = np.arange(sizes.max())
    starts = np.cumsum(sizes) - sizes
    ranks = starts[:, None] + np.minimum(place, sizes[:, None] - 1)
    grid = np.argsort(categories, kind="stable")[ranks]
    placed = weights[grid] * (place < sizes[:, None])[..., None]
    if weights.shape[1] == 1 and weights.all():
        return grid[..., None], placed
    known = np.take_along_axis(grid, placed.argmax(axis=1), axis=1)
    return np.where(placed > 0, grid[..., None], known[:, None]), placed


def exemplar_grid(structure: CategoryStructure, space: Space) -> tuple[Index, Array]:
    return by_category(structure.categories, structure.shares_by_row, len(space.categories))


def offsets(stimuli: Array, points: Array, space: Space) -> Array:
    """From points (C, E, S or 1, D) to stimuli (S, D), the short way round: (D, C, E, S)."""
    differences = np.ascontiguousarray(stimuli.T)[:, None, None] - points.transpose(3, 0, 1, 2)
    for dimension in np.flatnonzero(np.isfinite(space.periods)):
        period = space.periods[dimension]
        differences[dimension] = (differences[dimension] + period / 2) % period - period / 2
    return np.ascontiguousarray(differences)


def for_each_stimulus(array: NDArray[Any], structure: CategoryStructure) -> NDArray[Any]:
    """With a last axis of S, where it may have been 1."""
    return np.broadcast_to(array, (*array.shape[:-1], len(structure.stimuli)))


def prepare_gaps(differences: Array, fixed: Mapping[str, float]) -> dict[str, Array]:
    gaps = np.abs(differences)
    return {"powers": gaps ** fixed["r"]} if "r" in fixed else {"gaps": gaps}


def prepare_exemplars(
    structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
) -> Preparation:
    grid, shares = exemplar_grid(structure, space)
    differences = offsets(structure.stimuli, structure.exemplars[grid], space)
    prepared: dict[str, Array | ZeroPadded] = {
        **prepare_gaps(differences, fixed),
        "shares": ZeroPadded(for_each_stimulus(shares, structure)),
        "n_traces": for_each_stimulus(structure.shares_by_row.sum(axis=0)[None], structure),
    }
    if space.frequencies:
        levels = structure.frequencies[grid] == np.array(space.frequencies)[:, None, None, None]
        prepared["levels"] = for_each_stimulus(levels.astype(float), structure)
    return prepared


def weighted_sum(weights: Array, terms: Array) -> Array:
    """Σ_p weights (B, P) · terms (B, P, ...), as one matrix product if the terms are shared."""
    flat = terms.reshape(len(terms), terms.shape[1], -1)
    product = weights @ flat[0] if len(terms) == 1 else weights[:, None] @ flat
    return product.reshape(len(weights), *terms.shape[2:])


def over_exemplars(weights: Array, terms: Array) -> Array:
    """Σ_e weights (B, C, E, S) · terms (B, P, C, E, S), giving (B, P, C, S)."""
    total: Array = np.einsum("bces,bpces->bpcs", weights, terms)
    return total


def strengths(values: Values, prepared: Prepared) -> Array:
    """Each exemplar's memory strength M, (B, C, E, S)."""
    if "levels" not in prepared:
        return prepared["shares"]
    return prepared["shares"] * (1 + weighted_sum(values["strength"] - 1, prepared["levels"]))


def _power(base: Array, exponent: Array) -> Array:
    # NumPy takes a square or a root many times faster when the exponent is a plain number.
    first = float(exponent.flat[0])
    if (exponent == first).all():
        return base if first == 1 else base**first
    return base ** exponent.reshape(-1, *[1] * (base.ndim - 1))


class Separation:
    """(c·d)^q between each stimulus and each remembered point, as `amount`, (B, C, E, S)."""

    def __init__(self, values: Values, prepared: Prepared) -> None:
        self.values, self.prepared = values, prepared
        self.c, self.r, self.q = (values[name][..., None, None] for name in "crq")
        self.powers = (
            prepared["powers"] if "powers" in prepared else _power(prepared["gaps"], self.r)
        )
        self.sums = weighted_sum(values["w"], self.powers)
        self.sums += TINY
        self.amount = _power(self.sums, self.q / self.r) * self.c**self.q

    def derivatives(
        self, shares: Array, total: Array, moves: Mapping[str, Callable[[], Array]]
    ) -> Derivatives:
        """Of -Σ_e shares · amount / total, with the shares held still.

        `moves` gives the derivative of `sums`, (B, P, C, E, S), for parameters that move points.
        """
        c, r, q = self.c, self.r, self.q
        scale = (-1 / total)[:, None]

        @cache
        def weighted() -> Array:
            return shares * self.amount

        def through_sums(slopes: Array) -> Array:
            return over_exemplars(weighted() / self.sums, slopes) * (scale * (q / r))

        def through_log(slope: Array) -> Array:
            return over_exemplars(weighted(), slope[:, None]) * scale

        def of_r() -> Array:
            logs = np.log(self.prepared["gaps"] + TINY)
            stretch = weighted_sum(self.values["w"], self.powers * logs) / self.sums
            return through_log(q / r * (stretch - np.log(self.sums) / r))

        derivatives: Derivatives = {
            "c": lambda: weighted().sum(axis=2)[:, None] * (scale * (q / c)),
            "w": lambda: through_sums(self.powers),
            "r": of_r,
            "q": lambda: through_log(np.log(c) + np.log(self.sums) / r),
        }
        for name, move in moves.items():
            derivatives[name] = lambda move=move: through_sums(move())  # type: ignore[misc]
        return derivatives


def moved_gaps(
    values: Values, differences: Array, slopes: Callable[[], Sequence[Array]]
) -> tuple[dict[str, Array], Callable[[], Array]]:
    """For differences (B, D, C, E, S) that depend on a parameter: the gaps, and their `move`."""
    gaps = np.abs(differences)

    def move() -> Array:
        r = values["r"][..., None, None, None]
        rate = r * _power(gaps + TINY, r - 1) * np.sign(differences)
        return np.stack([weighted_sum(values["w"], rate * slope) for slope in slopes()], axis=1)

    return {"gaps": gaps}, move


def log_sum(amount: Array, weights: Array) -> tuple[Array, Array, Array]:
    """ln Σ_e weights · exp(-amount), with the terms and their total on a common scale."""
    # Relative to the nearest exemplar, the terms cannot all underflow however large c is.
    nearest = amount.min(axis=2)
    shares = nearest[:, :, None] - amount
    np.exp(shares, out=shares)
    shares *= weights
    total = shares.sum(axis=2)
    return np.log(total) - nearest, shares, total


def strength_slopes(terms: Array, total: Array, values: Values, prepared: Prepared) -> Array:
    """The derivative by each strength of Σ_e terms / total, where terms are proportional to M."""
    by_level = over_exemplars(terms, prepared["levels"])
    return by_level / (total[:, None] * values["strength"][..., None, None])


def summed_similarity(
    values: Values, prepared: Prepared, moves: Mapping[str, Callable[[], Array]] | None = None
) -> tuple[Array, Derivatives]:
    """ln Σ_j M_j s_ij over each category's exemplars, (B, C, S)."""
    separation = Separation(values, prepared)
    evidence, shares, total = log_sum(separation.amount, strengths(values, prepared))
    derivatives = separation.derivatives(shares, total, moves or {})
    derivatives["strength"] = lambda: strength_slopes(shares, total, values, prepared)
    return evidence, derivatives
