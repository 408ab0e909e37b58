"""Tests of a model against one that is nested in it."""

import pandas as pd

from percat.analysis.inference.comparison import Comparison
from percat.analysis.statistics.tests import likelihood_ratio

# Pairs for which the likelihood ratio is χ², or errs on the safe side.
_TESTABLE = (("guessing", "linear"), ("unidimensional", "linear"), ("linear", "quadratic"))


def likelihood_ratio_tests(comparison: Comparison, labels: pd.DataFrame) -> pd.DataFrame:
    pairs = [
        (f"{name}, restricted", comparison.restricted[name], name)
        for name in comparison.fits
        if name in comparison.restricted
    ]
    for smaller, larger in _TESTABLE:
        if {smaller, larger} <= comparison.fits.keys():
            # Other settings could make the two no longer nested.
            both = [comparison.candidates[name].settings for name in (smaller, larger)]
            if not any(each.vary or each.values.keys() - {"lapse"} for each in both):
                pairs.append((smaller, comparison.fits[smaller], larger))
    tables = [
        labels.assign(
            restricted=name, full=larger, **likelihood_ratio(fits, comparison.fits[larger])
        )
        for name, fits, larger in pairs
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
