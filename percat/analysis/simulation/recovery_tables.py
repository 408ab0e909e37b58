"""Can a design tell models apart, and with how many people?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.simulation.recovery import RecoveredFits
from percat.analysis.statistics.tests import correlation

ENOUGH_POWER = 0.8


@dataclass(frozen=True)
class ModelRecovery:
    """How well the true model is told from the others.

    Attributes
    ----------
    confusion
        The share of each true model's people that each model fits best, by BIC.
    power
        How often a study of each size names the true model, and how often a wrong one.
    sample_sizes
        For each true model, the smallest size tried that has enough power. Blank if none has.
    """

    confusion: pd.DataFrame
    power: pd.DataFrame
    sample_sizes: pd.DataFrame
    enough_power: float = ENOUGH_POWER


@dataclass(frozen=True)
class Recovery:
    """Every table of a recovery study. With one model there is no `models`.

    Attributes
    ----------
    overview
        One row: the people under each model, their median number of responses, and the spread.
    parameter_recovery
        For each parameter, how close the estimates come to the truth.
    correlation_ranges
        For each model, by name: its worst and best recovered parameters' rank correlations.
    """

    fits: pd.DataFrame
    parameters: pd.DataFrame
    overview: pd.DataFrame
    parameter_recovery: pd.DataFrame
    correlation_ranges: pd.DataFrame
    models: ModelRecovery | None


def summarize(found: RecoveredFits, power: pd.DataFrame | None, spread: float) -> Recovery:
    overview = {
        "people": found.fits["person"].max(),
        "median_responses": found.fits["n_trials"].median(),
        "spread": spread,
    }
    models = None
    if power is not None:
        models = ModelRecovery(_confusion(found), power, _sample_sizes(power))
    by_parameter = _parameter_recovery(found.parameters)
    return Recovery(
        found.fits,
        found.parameters,
        pd.DataFrame([overview]),
        by_parameter,
        _correlation_ranges(by_parameter),
        models,
    )


def _bic(found: RecoveredFits, true_model: str) -> Array:
    """(people, models)."""
    fits = found.fits[found.fits["true_model"] == true_model]
    by_model = fits.pivot(index="person", columns="model", values="bic")
    return by_model[list(found.models)].to_numpy(float)


def _confusion(found: RecoveredFits) -> pd.DataFrame:
    rows = []
    for true_model in found.models:
        winners = _bic(found, true_model).argmin(axis=1)
        shares = np.bincount(winners, minlength=len(found.models)) / len(winners)
        rows.append([true_model, *shares])
    return pd.DataFrame(rows, columns=["true_model", *found.models])


def _sample_sizes(power: pd.DataFrame) -> pd.DataFrame:
    sizes = power.assign(enough=power["participants"].where(power["power"] >= ENOUGH_POWER))
    table = sizes.groupby("true_model", sort=False).agg(
        participants=("enough", "min"), largest_tried=("participants", "max")
    )
    return table.astype({"participants": "Int64"}).reset_index()


def _parameter_recovery(parameters: pd.DataFrame) -> pd.DataFrame:
    rows = []
    estimated = parameters.dropna(subset="estimate")
    for (model, name), people in estimated.groupby(["model", "parameter"], sort=False):
        true, estimate = people["true"], people["estimate"]
        rows.append(
            {
                "model": model,
                "parameter": name,
                "median_true": true.median(),
                "median_error": (estimate - true).median(),
                "median_absolute_error": (estimate - true).abs().median(),
                "rank_correlation": correlation(true.rank(), estimate.rank()),
                "share_flagged": people["flagged"].mean(),
            }
        )
    return pd.DataFrame(rows)


def _correlation_ranges(by_parameter: pd.DataFrame) -> pd.DataFrame:
    if by_parameter.empty:
        return pd.DataFrame()
    ranked = by_parameter.dropna(subset="rank_correlation").sort_values("rank_correlation")
    return ranked.groupby("model").agg(
        worst_parameter=("parameter", "first"),
        lowest=("rank_correlation", "first"),
        highest=("rank_correlation", "last"),
    )
