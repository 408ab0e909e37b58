"""Did one person respond differently in two blocked conditions? Successive trials may be alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from percat.analysis.arrays import Array, Index


class DeflatedTest(NamedTuple):
    chi_square: float
    autocorrelation: float
    p: float


def stratified_test(responses: Sequence[Array], strata: Sequence[Index]) -> DeflatedTest:
    """Mantel-Haenszel's χ², with no continuity correction, deflated for serial dependence.

    Each argument holds two arrays, one for each condition, in trial order. Responses are 0 or 1.
    """
    n, ones, autocorrelation = _tally(responses, strata)
    used = (n > 0).all(axis=0)
    n, ones = n[:, used], ones[:, used]
    total = n.sum(axis=0)
    rate = ones.sum(axis=0) / total
    variance = (n[0] * n[1] * rate * (1 - rate) / (total - 1)).sum()
    return _deflated((ones[0] - n[0] * rate).sum(), variance, autocorrelation)


def pooled_test(responses: Sequence[Array]) -> DeflatedTest:
    """Pearson's χ² on the 2 × 2 table, as in Stewart and Chater (2002), deflated likewise."""
    n, ones, autocorrelation = _tally(
        responses, [np.zeros(len(in_condition), dtype=np.intp) for in_condition in responses]
    )
    rate = ones.sum() / n.sum()
    variance = n.prod() * rate * (1 - rate) / n.sum()
    return _deflated(ones[0, 0] - n[0, 0] * rate, variance, autocorrelation)


def _tally(responses: Sequence[Array], strata: Sequence[Index]) -> tuple[Array, Array, float]:
    """Trials and 1s by (condition, stratum), and the lag-1 autocorrelation about their means."""
    size = max(int(in_condition.max(initial=0)) for in_condition in strata) + 1
    n = np.array(
        [np.bincount(in_condition, minlength=size) for in_condition in strata], dtype=float
    )
    ones = np.array(
        [np.bincount(s, y, size) for s, y in zip(strata, responses, strict=True)], float
    )
    means = ones / np.maximum(n, 1)
    residuals = [y - mean[s] for y, s, mean in zip(responses, strata, means, strict=True)]
    spread = sum(e @ e for e in residuals)
    lagged = sum(e[1:] @ e[:-1] for e in residuals)
    # A negative estimate would inflate the statistic.
    return n, ones, max(float(lagged / spread), 0.0) if spread else 0.0


def _deflated(excess: float, variance: float, autocorrelation: float) -> DeflatedTest:
    """Tavaré and Altham's (1983) factor, when the conditions come in blocks."""
    if not variance:
        return DeflatedTest(math.nan, autocorrelation, math.nan)
    statistic = float(excess**2 / variance * (1 - autocorrelation) / (1 + autocorrelation))
    return DeflatedTest(statistic, autocorrelation, float(chdtrc(1, statistic)))
