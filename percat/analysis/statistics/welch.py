"""Tests between groups that need not be equally variable.

A proportion varies most near .5, so groups with different means have different variances. If their
sizes differ too, a test that pools the variances can reject a fifth of true null hypotheses.
Welch's test does not, but errs in turn when a small group happens to be all alike. Reports give
whichever of the two has the larger p.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from percat.analysis.arrays import Array, Index
from percat.analysis.statistics.anova import arranged_scores, effect_contrasts
from percat.analysis.statistics.tests import TTest, t_test

_MANY_GROUPS = 8


def welch_anova(
    data: pd.DataFrame, dv: str, subject: str, within: Sequence[str], between: Sequence[str]
) -> pd.DataFrame:
    """`welch_F` and its degrees of freedom, for the rows of `mixed_anova`.

    Each group's variance counts as much as its mean does in the effect. Every group needs two
    people.
    """
    scores, group, between_sizes, within_sizes = arranged_scores(
        data, dv, subject, list(within), list(between)
    )
    sizes = np.bincount(group)
    means = np.eye(len(sizes))[group].T @ scores / sizes[:, None]
    hypotheses = [
        (names, contrast.T @ np.linalg.solve(contrast / sizes @ contrast.T, contrast))
        for names, contrast in effect_contrasts(between, between_sizes)
    ]
    rows = []
    for within_names, transform in effect_contrasts(within, within_sizes):
        squares = (((scores - means[group]) @ transform.T) ** 2).sum(axis=1)
        variance_of_means = np.bincount(group, squares) / (sizes - 1) / sizes
        transformed = means @ transform.T
        for between_names, hypothesis in hypotheses:
            if not (between_names or within_names):
                continue
            weighted = hypothesis * variance_of_means
            expected = np.trace(weighted)
            if not expected:
                rows.append((math.nan, math.nan, math.nan))
                continue
            df1 = expected**2 / (weighted * weighted.T).sum()
            df2 = _error_df(np.diag(weighted), sizes, len(transform))
            ss = (transformed * (hypothesis @ transformed)).sum()
            rows.append((ss / expected, df1 * len(transform), df2))
    return pd.DataFrame(rows, columns=["welch_F", "welch_df1", "welch_df2"])


def _error_df(shares: Array, sizes: Index, n_contrasts: int) -> float:
    """Of a sum of groups' variances.

    Satterthwaite's formula gives too few when groups are small, which would cost a counterbalanced
    design much of its power. Welch's (1947) corrects that, but gives too many unless the groups
    are many and of nearly one size.
    """
    correction = 2 if len(sizes) >= _MANY_GROUPS and np.ptp(sizes) <= 1 else 0
    group_df = (sizes - 1) * n_contrasts
    return float(shares.sum() ** 2 / (shares**2 / (group_df + correction)).sum() - correction)


def two_group_test(first: ArrayLike, second: ArrayLike) -> tuple[str, TTest]:
    """Student's or Welch's t test, whichever has the larger p, with its name."""
    groups = [np.asarray(scores, dtype=float) for scores in (first, second)]
    student = t_test(*groups)
    if min(map(len, groups)) < 2 or math.isnan(student.t):
        return "", TTest(math.nan, math.nan, math.nan)
    sizes = np.array([len(scores) for scores in groups])
    variances = np.array([scores.var(ddof=1) for scores in groups]) / sizes
    t = float((groups[0].mean() - groups[1].mean()) / np.sqrt(variances.sum()))
    df = float(variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum())
    welch = TTest(t, df, float(2 * stdtr(df, -abs(t))))
    return ("Welch", welch) if welch.p > student.p + 1e-12 else ("Student", student)
