"""Whether each refitted number is the printed one and, if not, why."""

import numpy as np
import pandas as pd

# A number agrees with print if it is within either of these.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 0.05, 0.015
_UNKNOWN = "Not known."
_PROTOTYPE_SIGMA = (
    "The printed σ is the SD of the decision variable, √2 times the σ of Appendix C that is given "
    "here. It also trades off with c along a nearly flat ridge, and the criteria move with them."
)
_FIT_CAUSES = {
    3: _PROTOTYPE_SIGMA,
    6: _PROTOTYPE_SIGMA,
    8: _PROTOTYPE_SIGMA,
    12: "The likelihood keeps rising as c and σ go to 0 together, so neither can be estimated.",
    17: "No reading of Appendix D that was tried gives the printed row. Its stated rule, used "
    "here, fits worse than printed.",
    18: "Only the strength in classification differs. The refit's 2.356 has the digits of the "
    "printed 2.536, which may be a misprint.",
}
_Z_SCORES = (
    "The refit has only the rounded proportions, and z magnifies small differences near 0 and 1. "
    "The paper does not say how it treated those, so the cause cannot be confirmed."
)
_TEXT_CAUSES = {
    ("difference", "1B-all", "recognition t"): "It is printed with a minus sign, though the "
    "printed means make the difference positive.",
    ("z_difference", "1B-all", "classification other"): _Z_SCORES,
    ("z_difference", "1B-all", "classification t"): _Z_SCORES,
}


def _agree(refitted: pd.DataFrame, printed: pd.DataFrame) -> "pd.Series[bool]":
    """For each row, whether all of its numbers do."""
    allowed = np.maximum(RELATIVE_TOLERANCE * printed.abs().to_numpy(), ABSOLUTE_TOLERANCE)
    close = np.abs(refitted.to_numpy() - printed.to_numpy()) <= allowed
    return pd.Series(close.all(axis=1), index=printed.index)


def fit_verdicts(refitted: pd.DataFrame, printed: pd.DataFrame) -> pd.DataFrame:
    """A row for each fit, from tables with a row for each of its tasks."""
    numbers = printed.select_dtypes(float).columns
    agrees = _agree(refitted[numbers], printed[numbers]).groupby(printed["fit"]).all()
    rows = [
        (fit, "agrees", "") if same else (fit, "differs", _FIT_CAUSES.get(fit, _UNKNOWN))
        for fit, same in zip(agrees.index, agrees, strict=True)
    ]
    return pd.DataFrame(rows, columns=["fit", "verdict", "cause"])


def with_text_verdicts(figures: pd.DataFrame) -> pd.DataFrame:
    agrees = _agree(figures[["refitted"]], figures[["printed"]])
    keys = figures[["analysis", "group", "quantity"]].itertuples(index=False, name=None)
    causes = [_TEXT_CAUSES.get(key, _UNKNOWN) for key in keys]
    return figures.assign(
        verdict=np.where(agrees, "agrees", "differs"), cause=np.where(agrees, "", causes)
    )
