"""From where a search ended to estimates, how sure they are, and how many parameters count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Array, Mask
from percat.analysis.fitting.fits import PERFECT
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.parameters.transforms import LEAST_SHARE
from percat.analysis.fitting.search import Points, scaled_system

# Fields of `Fits` by name, each with a row for each group.
FitArrays = dict[str, NDArray[Any]]
# A standard error this many times a parameter's natural range means a flat likelihood.
_FLAT = 100


def judged(layout: Layout, best: Points, base: Array, informed: Mask) -> FitArrays:
    """Standard errors from the information, with parameters on a bound taken as known."""
    theta, transform = best.theta, layout.transform
    at_bound = ((theta <= transform.lower) | (theta >= transform.upper)) & informed
    held = at_bound | transform.largest_shares(theta) | ~informed
    system, scale = scaled_system(best.information, held, 1e-13)
    covariance = np.linalg.inv(system) * scale[:, :, None] * scale[:, None]

    def errors_through(jacobian: Array) -> Array:
        return np.asarray(np.sqrt(np.abs(np.vecdot(jacobian @ covariance, jacobian))))

    sizes = np.where(transform.positive, theta, transform.width) * transform.units
    too_wide = errors_through(transform.values(theta, base)[1]) > _FLAT * sizes
    flat = (too_wide | (~held & (scale == 0))) & ~at_bound & informed
    values, jacobian = transform.reported(theta, base)
    errors = errors_through(jacobian)
    errors[at_bound | flat | ~informed | (errors == 0)] = np.nan
    errors[best.loss < PERFECT] = np.nan
    n_parameters = informed.sum(axis=1)
    for places, _ in transform.simplexes:
        n_parameters -= informed[:, places].any(axis=1)

    def by_slot(array: NDArray[Any], otherwise: float | bool) -> NDArray[Any]:
        full = np.full(values.shape, otherwise)
        full[:, layout.free] = array
        return full

    informed_slots = by_slot(informed, True) & ~layout.is_idle
    # The least share that a search or a setting allows stands for 0.
    exact = np.where((transform.lower == LEAST_SHARE) & (theta <= LEAST_SHARE), 0.0, theta)
    estimates, _ = transform.reported(exact, np.where(base == LEAST_SHARE, 0.0, base))
    return {
        "values": values,
        "estimates": np.where(informed_slots, estimates, np.nan),
        "errors": by_slot(errors, np.nan),
        "neg_log_likelihood": best.loss,
        "n_parameters": n_parameters,
        "at_bound": by_slot(at_bound, False),
        "informed": informed_slots,
        "undetermined": by_slot(flat, False),
    }
