"""Non-metric scaling (Kruskal, 1964) and INDSCAL (Carroll & Chang, 1970), both by stress."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import isotonic_regression

from percat.analysis.arrays import Array, Mask, working_arrays
from percat.analysis.scaling.majorizing import MOST_STARTS, Pairs, best_of_starts, descend, starts
from percat.analysis.scaling.ratings import Ratings
from percat.errors import PercatError

_TINY = 1e-24
# Tolerances for INDSCAL's stages. The last is tight, since stress hardly changes as the axes turn.
_PLACED, _RANKED, _SETTLED = 2e-3, 1e-4, 1e-9


@dataclass(frozen=True)
class Solution:
    """`coordinates` is (items, dimensions). `distances` and `disparities` have a row for each
    participant in INDSCAL, and one in all otherwise. `stress` is Kruskal's formula 1.
    """

    coordinates: Array
    weights: Array | None
    distances: Array
    disparities: Array
    stress: float
    converged: bool

    def rotated_to(self, physical: Array) -> "Solution":
        """The rigid rotation that best matches physical values, which leaves distances alone."""
        target = (physical - physical.mean(axis=0)) / np.where(
            np.ptp(physical, axis=0), physical.std(axis=0), 1
        )
        return replace(
            self, coordinates=self.coordinates @ orthogonal_procrustes(self.coordinates, target)[0]
        )


class Nonmetric:
    def __init__(self, ratings: Ratings) -> None:
        # With pairs from most to least similar, distances should simply rise.
        order = np.argsort(-ratings.mean, kind="stable")
        self.unsort, self.pairs = (
            order.argsort(),
            Pairs(replace(ratings, pairs=ratings.pairs[:, order])),
        )
        falls = np.diff(ratings.mean[order]) < -1e-12 * np.abs(ratings.mean).max()
        self.ranks = None if falls.all() else np.append(0.0, falls.cumsum())
        self.inverse = np.linalg.inv(self.pairs.laplacian(np.ones(len(order))) + 1)

    def measure(self, points: Array) -> tuple[Array, Array]:
        differences = self.pairs.differences(points)
        distances = np.sqrt(np.einsum("sdp,sdp->sp", differences, differences) + _TINY)
        # Lifting each start above the one before lets one regression serve them all.
        span = 2 * distances.max()
        lift = np.arange(len(points))[:, None] * span
        lifted = (distances + lift).ravel()
        if self.ranks is None:
            fitted = isotonic_regression(lifted).x
        else:
            # Tied ratings may differ, so within a tie the distances are taken in their own order.
            order = (distances + self.ranks * span).argsort(axis=1)
            order = (order + np.arange(len(points))[:, None] * order.shape[1]).ravel()
            fitted = np.empty_like(lifted)
            fitted[order] = isotonic_regression(lifted[order]).x
        return distances, fitted.reshape(distances.shape) - lift

    def improve(self, states: Array) -> tuple[Array, Array]:
        distances, disparities = self.measure(states)
        kept = np.vecdot(disparities, disparities)
        stress = 1 - kept / np.vecdot(distances, distances)
        ratios = disparities / distances * np.sqrt(distances.shape[1] / kept)[:, None]
        return stress, states @ self.pairs.laplacian(ratios) @ self.inverse


def nonmetric(
    ratings: Ratings, n_dimensions: int, n_starts: int | None = None, seed: int = 0
) -> Solution:
    """Of the raters' plain mean, on principal axes, at a root mean square radius of 1."""
    ratings.require_scalable(n_dimensions)
    problem = Nonmetric(ratings)
    first = starts(ratings, Pairs(ratings), n_dimensions, n_starts or MOST_STARTS, seed)
    search = partial(descend, problem.improve, size=first[0].size * len(ratings.items))
    best, converged = best_of_starts(search, first, n_starts or 10)
    points = best.T / np.sqrt(best.var(axis=1).sum())
    points = _oriented(points @ np.linalg.svd(points, full_matrices=False)[2].T)
    distances, disparities = (array[:, problem.unsort] for array in problem.measure(points.T[None]))
    return Solution(
        points, None, distances, disparities, _stress(distances, disparities), converged
    )


class Indscal:
    """A state is the configuration followed by the roots of the weights, along the last axis."""

    def __init__(self, ratings: Ratings) -> None:
        self.pairs, self.rated = Pairs(ratings), np.isfinite(ratings.values).astype(float)
        self.n_rated = self.rated.sum(axis=1)
        self.gaps = np.nan_to_num(np.nanmax(ratings.values, axis=1, keepdims=True) - ratings.values)
        self.sums, self.squares = self.gaps.sum(axis=1), np.vecdot(self.gaps, self.gaps)
        self.terms, self.raters = np.stack([self.rated, self.gaps], axis=1), self.rated.sum(axis=0)
        self.inverse = np.linalg.inv(self.pairs.laplacian(self.raters) + 1)

    def measure(
        self, differences: Array, weights: Array, out: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Distances (starts, people, pairs), each person's line for disparities, and its fit."""
        distances = np.matmul(weights.swapaxes(1, 2), differences**2 + _TINY, out=out)
        np.sqrt(distances, out=distances)
        total, product = np.vecdot(distances, self.rated), np.vecdot(distances, self.gaps)
        n, sums, squares = self.n_rated, self.sums, self.squares
        slope = ((product - sums * total / n) / (squares - sums**2 / n)).clip(0)
        # No disparity may be negative, so a line that would begin below 0 begins at 0.
        slope = np.where(total < slope * sums, product / squares, slope)
        level = ((total - slope * sums) / n).clip(0)
        return distances, np.stack([level, slope], axis=-1), level * total + slope * product

    def improve(self, states: Array) -> tuple[Array, Array]:
        points, roots = states[..., : self.pairs.n], states[..., self.pairs.n :]
        differences, weights = self.pairs.differences(points), roots**2
        distances, ratios = working_arrays(2, (len(states), *self.gaps.shape))
        distances, lines, kept = self.measure(differences, weights, out=distances)
        sizes = np.einsum("sdk,sdk->sk", weights, differences**2 @ self.rated.T)
        stress = (1 - kept / sizes) @ self.n_rated / self.n_rated.sum()
        scaled = lines * np.sqrt(self.n_rated / kept)[..., None]
        np.matmul(scaled[:, :, None], self.terms, out=np.expand_dims(ratios, 2))
        np.divide(ratios, distances, out=ratios)
        stiffness = weights @ self.rated
        pull = self.pairs.laplacian(weights @ ratios - stiffness) @ points[..., None]
        # Taking every pair to be as stiff, per rater, as the stiffest lets one inverse serve each
        # step. With no ratings missing, that is exact.
        stiffest = (stiffness / self.raters).max(axis=2, keepdims=True) + _TINY
        points = points + pull[..., 0] @ self.inverse / stiffest
        moved = self.pairs.differences(points)
        roots = (
            roots
            * ((moved * differences) @ ratios.swapaxes(1, 2))
            / (moved**2 @ self.rated.T + _TINY)
        )
        return stress, np.concatenate([points, roots], axis=2)


def indscal(
    ratings: Ratings, n_dimensions: int, n_starts: int | None = None, seed: int = 0
) -> Solution:
    """Each person's ratings are a straight-line function of their own weighted distances.

    Weights average 1 on each dimension, so the coordinates are the average person's.
    """
    ratings.require_scalable(n_dimensions)
    if len(ratings.participants) < 2:
        raise PercatError("INDSCAL needs at least two participants. Use --model nonmetric.")
    if (flat := ~ratings.varied()).any():
        who = ratings.participants[flat.argmax()]
        raise PercatError(f"{who} gave every pair the same rating. Leave them out.")
    problem, by_mean = Indscal(ratings), Nonmetric(ratings)

    def search(points: Array) -> tuple[Array, Array, Mask]:
        # A random start hardly correlates with anyone's ratings, and there this stress is flat. So
        # the items are first placed by the mean ratings.
        points, _, _ = descend(
            by_mean.improve, points, points[0].size * len(ratings.items), _PLACED
        )
        roots = np.ones((len(points), n_dimensions, len(problem.gaps)))
        states = np.concatenate([points, roots], axis=2)
        return descend(problem.improve, states, problem.gaps.size, _RANKED)

    first = starts(ratings, problem.pairs, n_dimensions, n_starts or MOST_STARTS, seed)
    leader = best_of_starts(search, first, n_starts or 5)[0][None]
    (best,), _, (converged,) = descend(problem.improve, leader, problem.gaps.size, _SETTLED)
    points, weights = best[:, : problem.pairs.n], best[:, problem.pairs.n :] ** 2
    points, weights = (
        points * np.sqrt(weights.mean(axis=1))[:, None],
        weights / weights.mean(axis=1)[:, None],
    )
    order = np.argsort(-points.var(axis=1))
    points, weights = points[order] / np.sqrt(points.var(axis=1).sum()), weights[order]
    distances, lines, _ = problem.measure(problem.pairs.differences(points[None]), weights[None])
    disparities = (lines[0, :, None] @ problem.terms)[:, 0]
    distances, disparities = (
        np.where(problem.rated, a, np.nan) for a in (distances[0], disparities)
    )
    return Solution(
        _oriented(points.T),
        weights.T,
        distances,
        disparities,
        _stress(distances, disparities),
        bool(converged),
    )


def _stress(distances: Array, disparities: Array) -> float:
    """The root mean square of each row's stress, with rows weighted by their number of pairs."""
    each = np.nansum((distances - disparities) ** 2, axis=1) / np.nansum(distances**2, axis=1)
    return float(np.sqrt(np.average(each, weights=np.isfinite(distances).sum(axis=1))))


def _oriented(points: Array) -> Array:
    """Which way a dimension runs is arbitrary, so it is fixed: its long tail is positive."""
    return np.where((points**3).sum(axis=0) < 0, -points, points)
