"""A test of people's mean against chance that holds for scores of only a few trials."""

import numpy as np
from numpy.typing import ArrayLike

from percat.analysis.statistics.tests import TTest, t_test

N_FLIPS = 9999


def sign_flip_test(scores: ArrayLike, chance: float, n_flips: int = N_FLIPS) -> TTest:
    """Student's t, with a two-sided p from reflecting each person's score about `chance`.

    Where people answer all one way or all the other, the t distribution's own p rejects 7.7% of
    true null hypotheses with 16 people.
    """
    offsets = np.asarray(scores, dtype=float) - chance
    # People who are equally far from chance flip together, as one binomial draw.
    distances, n_people = np.unique(np.abs(offsets), return_counts=True)
    n_above = np.random.default_rng(0).binomial(n_people, 0.5, (n_flips, len(distances)))
    sums = (2 * n_above - n_people) @ distances
    n_as_extreme = np.count_nonzero(np.abs(sums) >= abs(offsets.sum()) - 1e-9)
    return t_test(offsets, 0.0)._replace(p=float(n_as_extreme + 1) / (n_flips + 1))
