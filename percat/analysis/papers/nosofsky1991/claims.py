"""The paper's claims that rest on nested models."""

import pandas as pd

from percat.analysis.fitting import Fits
from percat.analysis.papers.nosofsky1991.names import NESTED
from percat.analysis.statistics.tests import likelihood_ratio


def claim_tests(all_fits: dict[str, dict[str, Fits]]) -> pd.DataFrame:
    rows = [
        {"group": data, "restricted": small, "full": large, "claim": claim}
        | {key: value[0] for key, value in likelihood_ratio(fits[small], fits[large]).items()}
        for data, fits in all_fits.items()
        for small, large, claim in NESTED
        if small in fits and large in fits
    ]
    return pd.DataFrame(rows)
