"""How well each model fits, and its estimates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from percat.analysis.inference.comparison import Comparison
from percat.analysis.inference.predictions import ResponseMap, observed_and_predicted, response_maps

# Unless everyone is asked for, about this many maps are made.
_SAMPLED_MAPS = 12


@dataclass(frozen=True)
class FitQuality:
    """What only a reader needs, so that a call from Python with no report can skip it."""

    estimates: pd.DataFrame
    observed_predicted: pd.DataFrame
    binned: bool
    dimensions: Sequence[str]
    categories: Sequence[str]
    maps: list[ResponseMap]
    n_mapped: int
    n_groups: int


def fit_quality(comparison: Comparison, fits: pd.DataFrame, *, maps: str) -> FitQuality:
    """`maps` is "none", "sample" or "all"."""
    data = comparison.data
    found = [observed_and_predicted(model_fits) for model_fits in comparison.fits.values()]
    n_mapped = n_groups = len(data.groups)
    if maps == "none" or not data.space.dimensions:
        n_mapped = 0
    elif maps == "sample":
        n_mapped = min(n_groups, max(1, _SAMPLED_MAPS // len(data.conditions)))
    mapped = np.linspace(0, n_groups - 1, n_mapped).round().astype(int).tolist()
    return FitQuality(
        _estimates(comparison, fits),
        pd.concat([table for table, _ in found], ignore_index=True),
        found[0][1],
        data.space.dimensions,
        data.space.categories,
        response_maps(comparison, mapped),
        n_mapped,
        n_groups,
    )


def _estimates(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, fits in comparison.fits.items():
        of_model = table[table["model"] == model]
        for name in (fits.layout.names[i] for i in fits.layout.free):
            if len(of_model) == 1:
                columns = {"estimate": name} | {k: f"{k}_{name}" for k in ("se", "lower", "upper")}
                values = {k: of_model[c].iloc[0] for k, c in columns.items() if c in of_model}
            else:
                keys = ("lower_quartile", "median", "upper_quartile")
                values = dict(zip(keys, of_model[name].quantile([0.25, 0.5, 0.75]), strict=True))
            rows.append({"model": model, "parameter": name, **values})
    return pd.DataFrame(rows)
