"""What both kinds of scaling share: starts, and an accelerated descent for many at once.

Configurations are (starts, dimensions, items).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import shortest_path

from percat.analysis.arrays import Array, Index, Mask
from percat.analysis.scaling.ratings import Ratings

MAX_STEPS = 3000
# A start has converged when a step lowers its squared stress by less than this share.
TOLERANCE = 1e-7
# Numbers in the largest array of one batch of starts.
_BATCH_SIZE = 150_000
# By default starts are doubled, up to the most, until several end within this ratio of the best.
MOST_STARTS, _AGREEING, _SAME = 80, 3, 1.005


class Pairs:
    def __init__(self, ratings: Ratings) -> None:
        self.n = len(ratings.items)
        self.first, self.second = ratings.pairs
        n_pairs = len(self.first)
        # Each cell of the square matrix names its pair, or one past the last, which stands for 0.
        self._square: Index = np.full((self.n, self.n), n_pairs)
        self._square[self.first, self.second] = self._square[self.second, self.first] = np.arange(
            n_pairs
        )

    def differences(self, points: Array) -> Array:
        return np.asarray(points.take(self.first, axis=-1) - points.take(self.second, axis=-1))

    def square(self, values: Array) -> Array:
        """From (..., pairs) to symmetric (..., items, items)."""
        padded = np.concatenate([values, np.zeros_like(values[..., :1])], axis=-1)
        return np.asarray(padded.take(self._square, axis=-1))

    def laplacian(self, values: Array) -> Array:
        matrix = self.square(-values)
        np.einsum("...ii->...i", matrix)[:] = -matrix.sum(axis=-1)
        return matrix


def starts(ratings: Ratings, pairs: Pairs, n_dimensions: int, n_starts: int, seed: int) -> Array:
    """Classical scaling of the mean ratings, and then random configurations."""
    mean = ratings.mean
    gaps = pairs.square(mean.max() - mean + 0.1 * np.ptp(mean))
    if (unrated := gaps == 0).sum() > pairs.n:
        gaps = np.where(unrated, np.minimum(shortest_path(gaps), gaps.max()), gaps)
    products = gaps**2 - (gaps**2).mean(axis=0)
    sizes, axes = np.linalg.eigh((products.mean(axis=1, keepdims=True) - products) / 2)
    points = np.random.default_rng(seed).normal(size=(n_starts, n_dimensions, pairs.n))
    points[0] = (axes * np.sqrt(sizes.clip(1e-6 * sizes[-1])))[:, ::-1][:, :n_dimensions].T
    points -= points.mean(axis=2, keepdims=True)
    return np.asarray(points / np.sqrt(points.var(axis=2).sum(axis=1))[:, None, None])


Improve = Callable[[Array], tuple[Array, Array]]


def best_of_starts(
    search: Callable[[Array], tuple[Array, Array, Mask]], points: Array, n_first: int
) -> tuple[Array, bool]:
    """The state of least stress, and whether it converged.

    After the first of `points`, the rest are tried only for as long as few reach that stress.
    """
    states, stress, converged = search(points[:n_first])
    while len(states) < len(points) and (stress < _SAME * stress.min() + 1e-9).sum() < _AGREEING:
        further = search(points[len(states) : 2 * len(states)])
        states = np.concatenate([states, further[0]])
        stress, converged = np.append(stress, further[1]), np.append(converged, further[2])
    return states[stress.argmin()], bool(converged[stress.argmin()])


def descend(
    improve: Improve, states: Array, size: int, tolerance: float = TOLERANCE
) -> tuple[Array, Array, Mask]:
    """Iterate a map that never raises stress, with Nesterov's momentum.

    `improve` gives each state's squared stress and the state that follows it, and `size` is the
    largest array that it needs for one. Returns the final states, their squared stress and which
    converged.
    """
    batches = np.array_split(states, min(len(states), math.ceil(len(states) * size / _BATCH_SIZE)))
    found = zip(*(_descend(improve, batch, tolerance) for batch in batches), strict=True)
    states, stress, converged = map(np.concatenate, found)
    return states, stress, converged


def _descend(improve: Improve, states: Array, tolerance: float) -> tuple[Array, Array, Mask]:
    n = len(states)
    found, found_stress, converged = states.copy(), np.zeros(n), np.zeros(n, dtype=bool)
    rows, age, best = np.arange(n), np.zeros(n), np.full(n, np.inf)
    previous = ahead = states
    for n_steps in range(MAX_STEPS + 1):
        stress, following = improve(ahead)
        fall = best - stress
        # Momentum is dropped whenever it raises the stress.
        overshot = (fall < 0) & (age > 1)
        settled = ~overshot & ((fall < tolerance * stress) | (stress < 1e-12))
        following[overshot] = previous[overshot]
        age, best = np.where(overshot, 0, age) + 1, np.minimum(stress, best)
        if (ended := settled | (n_steps == MAX_STEPS)).any():
            done, going = rows[ended], ~ended
            found[done], found_stress[done], converged[done] = (
                following[ended],
                best[ended],
                settled[ended],
            )
            if ended.all():
                break
            rows, age, best, following, previous = (
                a[going] for a in (rows, age, best, following, previous)
            )
        ahead = following + ((age - 1) / (age + 2))[:, None, None] * (following - previous)
        previous = following
    return found, found_stress, converged
