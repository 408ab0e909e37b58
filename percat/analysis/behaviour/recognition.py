"""Old/new answers and their confidence as a receiver operating characteristic."""

import numpy as np
import pandas as pd


def roc(table: pd.DataFrame) -> pd.DataFrame:
    """Hit and false-alarm rates at each criterion, from the strictest, with the area under them."""
    rated = table[(table["recognition"] != "") & table["confidence"].notna()]
    curves = []
    for condition, trials in rated.groupby("condition", sort=False):
        evidence = np.where(trials["recognition"] == "old", 1, -1) * trials["confidence"].to_numpy()
        old, new = evidence[trials["trained"] == 1], evidence[trials["trained"] == 0]
        if not (len(old) and len(new)):
            continue
        criteria = np.array([np.inf, *np.unique(evidence)[::-1]])[:, None]
        hits, false_alarms = (old >= criteria).mean(axis=1), (new >= criteria).mean(axis=1)
        area = np.trapezoid(hits, false_alarms)
        columns = {"false_alarms": false_alarms, "hits": hits, "area": area}
        curves.append(pd.DataFrame({"condition": condition, **columns}))
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()
