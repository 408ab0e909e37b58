"""The statistics of Stewart and Chater (2002) that follow from other numbers in print."""

from itertools import product

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.papers.stewart2002.gradients import as_lopsided, more_than_chance

# Table 1: sequential and simultaneous with the hint, and then without it. Each n is 16.
_MEANS, _ERRORS = np.array([0.37, 0.74, 0.25, 0.51]), np.array([0.09, 0.07, 0.06, 0.08])
_ROUNDING = 0.005
_FROM_TABLE_1 = {
    "F, presentation": "18.56",
    "F, hint": "5.96",
    "F, interaction": "0.52",
    "t against .5, simultaneous with hint": "3.61",
    "t against .5, simultaneous without": "0.13",
}
_AGAINST_ONE = "The printed t is that of a test against 1, not against .5."


def _from_table_1(means: Array, errors: Array) -> Array:
    contrasts = np.array([[-1, 1, -1, 1], [1, 1, -1, -1], [1, -1, -1, 1]])
    f = (contrasts @ means) ** 2 / (errors**2).sum()
    return np.concatenate([f, (np.abs(means - 0.5) / errors)[[1, 3]]])


def _row(name: str, printed: str, found: float, agrees: bool, cause: str = "") -> dict[str, str]:
    return {
        "statistic": name,
        "printed": printed,
        "recomputed": f"{found:.3g}",
        "verdict": "agrees" if agrees else "differs",
        "cause": cause or ("" if agrees else "Not known."),
    }


def printed_statistics() -> pd.DataFrame:
    rows = [
        _row(name, printed, found, float(f"{found:.3g}") == float(printed))
        for name, printed, found in (
            ("P(13 or more of 32 significant)", "1.72e-09", more_than_chance(13, 32)),
            ("P(19 or more of 32 significant)", "3.52e-17", more_than_chance(19, 32)),
            ("P(8 or fewer of 32 increase)", "0.0035", as_lopsided(8, 32)),
        )
    ]
    possible = np.array(
        [
            _from_table_1(_MEANS + shifts[:4], _ERRORS + shifts[4:])
            for shifts in np.array(list(product((-_ROUNDING, _ROUNDING), repeat=8)))
        ]
    )
    recomputed = _from_table_1(_MEANS, _ERRORS)
    for i, (name, printed) in enumerate(_FROM_TABLE_1.items()):
        agrees = possible[:, i].min() <= float(printed) <= possible[:, i].max()
        cause = "The gap is within the rounding of Table 1." if agrees else ""
        rows.append(_row(name, printed, recomputed[i], agrees, cause))
    # The printed t gives the standard error more exactly than Table 1 does.
    for name, printed, n_of_48 in (("with hint", "7.31", 18), ("without", "13.17", 12)):
        mean = n_of_48 / 48
        error = (1 - mean) / float(printed)
        name = f"t against .5, sequential {name}"
        rows.append(_row(name, printed, (0.5 - mean) / error, False, _AGAINST_ONE))
    return pd.DataFrame(rows)
