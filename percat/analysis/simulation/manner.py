"""How a simulated person does what no model here covers: times, confidence and ratings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from percat.analysis.arrays import Array, Index, Mask
from percat.errors import PercatError

# docs/simulation.md explains each of these.
TIMES = {"rt_shift_ms": 300.0, "rt_scale_ms": 600.0, "rt_log_sd": 0.4}
CONFIDENCE = {"confidence_noise": 0.5, "confidence_ceiling": 1.8}
RECOGNITION_RATES = {"hit_rate": 0.75, "false_alarm_rate": 0.45}
RATING_NOISE = {"rating_noise": 0.1}
_LIMITS = {
    "rt_shift_ms": (0, 60_000),
    "rt_scale_ms": (1, 60_000),
    "rt_log_sd": (0.01, 1),
    "confidence_ceiling": (0.01, 100),
    "hit_rate": (0, 1),
    "false_alarm_rate": (0, 1),
}
_OTHER_LIMITS = 0, 1_000_000


def weight_name(dimension: str) -> str:
    return f"rating_w_{dimension}"


@dataclass(frozen=True)
class Manner:
    """`values` has the settings above, and a weight for each dimension that is rated."""

    values: Mapping[str, float]
    rated_dimensions: tuple[str, ...]

    @classmethod
    def default(cls, rated_dimensions: Iterable[str]) -> "Manner":
        dimensions = tuple(dict.fromkeys(rated_dimensions))
        weights = dict.fromkeys(map(weight_name, dimensions), 1.0)
        return cls(TIMES | CONFIDENCE | RECOGNITION_RATES | RATING_NOISE | weights, dimensions)

    def changed(self, chosen: Mapping[str, float | str]) -> "Manner":
        """With those of `chosen` that are its settings."""
        values = dict(self.values)
        for name in values.keys() & chosen.keys():
            value, (least, most) = chosen[name], _LIMITS.get(name, _OTHER_LIMITS)
            if isinstance(value, str) or not least <= value <= most:
                raise PercatError(f"{name} is {value}. Use a number from {least} to {most:,}.")
            values[name] = float(value)
        return replace(self, values=values)

    def scattered(self, spread: float, rng: np.random.Generator) -> "Manner":
        """One person's. Raters differ in how they weigh the dimensions."""
        values = dict(self.values)
        for name in map(weight_name, self.rated_dimensions):
            values[name] *= rng.lognormal(0, spread)
        return replace(self, values=values)

    def rts_ms(self, n_trials: int, rng: np.random.Generator) -> Array:
        slow_part = rng.lognormal(0, self.values["rt_log_sd"], n_trials)
        return self.values["rt_shift_ms"] + self.values["rt_scale_ms"] * slow_part

    def p_old(self, was_told: Mask) -> Array:
        return np.where(was_told, self.values["hit_rate"], self.values["false_alarm_rate"])

    def certainty(self, p_likeliest: Array, rng: np.random.Generator) -> Array:
        return np.abs(rng.normal(p_likeliest, self.values["confidence_noise"]))

    def confidence(self, certainty: Array, points: int) -> Index:
        """From 1, in equal steps of certainty up to the ceiling."""
        steps = points * certainty / self.values["confidence_ceiling"]
        return np.asarray(1 + np.minimum(steps, points - 1).astype(np.intp))

    def weights(self, dimensions: Iterable[str]) -> Array:
        return np.array([self.values[weight_name(dimension)] for dimension in dimensions])

    def ratings(self, similarity: Array, points: int, rng: np.random.Generator) -> Index:
        """From 1 to `points`, for similarities from 0 to 1."""
        ratings = 1 + (points - 1) * rng.normal(similarity, self.values["rating_noise"])
        return np.asarray(ratings.round().clip(1, points).astype(np.intp))
