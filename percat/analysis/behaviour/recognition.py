"""Old/new answers and their confidence as a receiver operating characteristic."""

import numpy as np
import pandas as pd


def roc(trials: pd.DataFrame) -> pd.DataFrame:
    """Hit and false-alarm rates at each criterion, from the strictest, with the area under them."""
    rated = trials[(trials["recognition"] != "") & trials["confidence"].notna()]
    tables = []
    for condition, own in rated.groupby("condition", sort=False):
        evidence = np.where(own["recognition"] == "old", 1, -1) * own["confidence"].to_numpy()
        old, new = evidence[own["trained"]], evidence[~own["trained"]]
        if not (len(old) and len(new)):
            continue
        criteria = np.array([np.inf, *np.unique(evidence)[::-1]])[:, None]
        hits, false_alarms = (old >= criteria).mean(axis=1), (new >= criteria).mean(axis=1)
        area = np.trapezoid(hits, false_alarms)
        columns = {"false_alarms": false_alarms, "hits": hits, "area": area}
        tables.append(pd.DataFrame({"condition": condition, **columns}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
