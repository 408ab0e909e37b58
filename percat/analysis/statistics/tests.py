"""Small tests that say so, rather than fail, when the data are too few."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class TTest(NamedTuple):
    t: float
    df: float
    p: float


def t_test(first: ArrayLike, against: ArrayLike) -> TTest:
    """Student's two-sided test, against a number or against an independent sample."""
    from scipy import stats

    a, b = np.asarray(first, dtype=float), np.asarray(against, dtype=float)
    if not (a.size and b.size) or max(np.ptp(a), np.ptp(b)) < 1e-12:
        return TTest(math.nan, math.nan, math.nan)
    if b.ndim == 0:
        t, p = stats.ttest_1samp(a, float(b))
        return TTest(float(t), a.size - 1, float(p))
    summaries = [(x.mean(), x.std(ddof=1) if x.size > 1 else 0.0, x.size) for x in (a, b)]
    t, p = stats.ttest_ind_from_stats(*summaries[0], *summaries[1])
    return TTest(float(t), a.size + b.size - 2, float(p))


def correlation(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's r over the pairs that are complete, or NaN if it has no meaning."""
    pairs = np.array([x, y], dtype=float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.shape[1] < 3 or np.ptp(pairs, axis=1).min() < 1e-12:
        return math.nan
    return float(np.corrcoef(pairs)[0, 1])
