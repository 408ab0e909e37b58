"""The average-distance model (Reed, 1972)."""

from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.models.base import Derivatives, Prepared, Values
from percat.analysis.models.static import decision_rules, similarity
from percat.analysis.models.static.gcm import Gcm


@dataclass(frozen=True)
class AverageDistance(Gcm):
    """P(k) ∝ bias_k · exp(-γ · mean of (c·d)^q over the exemplars of category k)."""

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
