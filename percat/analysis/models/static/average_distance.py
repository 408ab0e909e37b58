"""The average-distance model (Reed, 1972)."""

from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.models.base import Derivatives, Prepared, Values
from percat.analysis.models.static import decision_rules, similarity
from percat.analysis.models.static.gcm import Gcm


@dataclass(frozen=True)
class AverageDistance(Gcm):
    """P(k) ∝ bias_k · exp(-γ · mean of (c·d)^q over the exemplars of category k).

    Parameters
    ----------
    c, w, r, q, bias, gamma
        As in `Gcm`.
    strength
        How many times a frequent exemplar counts in the mean. Fixed at its relative frequency.

    Examples
    --------
    From 1, the mean distances are 1 and 3.

    >>> from percat.analysis.fitting import probabilities
    >>> exemplars = {"A": [[0], [2]], "B": [[4]]}
    >>> probabilities(AverageDistance(), [[1]], exemplars, c=1).round(3)
    array([[0.881, 0.119]])
    """

    name = "average-distance"

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        separation = similarity.Separation(values, prepared)
        strengths = similarity.strengths(values, prepared)
        total = strengths.sum(axis=2)
        mean = np.einsum("bces,bces->bcs", strengths, separation.amount) / total
        inner = separation.derivatives(strengths, total, {})
        inner["strength"] = lambda: similarity.strength_slopes(
            strengths * (mean[:, :, None] - separation.amount), total, values, prepared
        )
        return decision_rules.choice_rule(values, -mean, inner)
