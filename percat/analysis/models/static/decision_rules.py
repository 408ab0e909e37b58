"""Decision rules: from each category's log evidence, (B, C, S), to log odds."""

import math
from functools import cache, partial

import numpy as np
from scipy.special import erfcx

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CLASSIFICATION, RECOGNITION, Space
from percat.analysis.models.base import Derivatives, Values
from percat.analysis.models.parameter import Parameter, Scale


def probit(z: Array) -> tuple[Array, Array]:
    """The log odds of Φ(z), and their slope. Both stay exact far into the tails."""
    size = np.abs(z)
    scaled = erfcx(size * math.sqrt(0.5))
    log_tail = np.log(0.5 * scaled) - 0.5 * size * size
    body = 1 - np.exp(log_tail)
    return np.copysign(np.log(body) - log_tail, z), math.sqrt(2 / math.pi) / (scaled * body)


def bias_parameter(space: Space) -> Parameter:
    return Parameter("bias", 1.0, (0.7, 1.4), scale=Scale.SIMPLEX, elements=space.categories)


def gamma_parameter(*, free: bool = False) -> Parameter:
    return Parameter("gamma", 1.0, (0.3, 3.0), (1e-3, 100.0), Scale.POSITIVE, free=free)


def bias_log_odds(bias: Array) -> tuple[Array, Derivatives]:
    def derivative() -> Array:
        identity = np.eye(bias.shape[1])
        return ((identity[:, :-1] - identity[:, -1:]) / bias[:, :, None])[..., None]

    return np.log(bias[:, :-1] / bias[:, -1:])[..., None], {"bias": derivative}


def choice_rule(values: Values, evidence: Array, inner: Derivatives) -> tuple[Array, Derivatives]:
    """P(k) ∝ bias_k · evidence_k^γ (Luce, 1959)."""
    gamma = values["gamma"][..., None]
    contrast = evidence[:, :-1] - evidence[:, -1:]
    offset, derivatives = bias_log_odds(values["bias"])

    def chained(name: str) -> Array:
        slope = inner[name]()
        difference = slope[:, :, :-1] - slope[:, :, -1:]
        difference *= gamma[..., None]
        return difference

    derivatives |= {name: partial(chained, name) for name in inner}
    derivatives["gamma"] = lambda: contrast[:, None]
    return gamma * contrast + offset, derivatives


def criterion_parameters(n_traces: float) -> list[Parameter]:
    """For `n_traces` exemplars or prototypes in memory."""
    return [
        Parameter("sigma", 0.3, (0.15, 0.6), (1e-5, 100.0), Scale.POSITIVE),
        Parameter("criterion", 0.0, (-0.2, 0.2), tasks=(CLASSIFICATION,)),
        Parameter("old_criterion", 0.45 * n_traces, (0, n_traces / 2), tasks=(RECOGNITION,)),
    ]


def centre_old_criterion(values: Values, space: Space, n_traces: float) -> Values:
    """Start x_c near the summed similarity that a start's own c and weights would give."""
    distance = values["c"] * np.sqrt(values["w"] @ space.spread**2)[:, None]
    return {**values, "old_criterion": n_traces * np.exp(-distance)}


def criterion_rule(
    values: Values, evidence: Array, inner: Derivatives, n_traces: Array, task: str
) -> tuple[Array, Derivatives]:
    """Nosofsky (1991), Equations 3 to 6 and Appendix B.

    Each trace adds normal noise of SD σ. The first category is chosen if E1 - E2 exceeds b
    (`criterion`), and "old" is said if E1 + E2 exceeds x_c (`old_criterion`).
    """
    threshold = "criterion" if task == CLASSIFICATION else "old_criterion"
    signed = np.exp(evidence)
    if task == CLASSIFICATION:
        signed[:, 1] *= -1
    sigma = values["sigma"][..., None]
    precision = 1 / (sigma * np.sqrt(n_traces))
    z = (signed[:, :1] + signed[:, 1:] - values[threshold][..., None]) * precision
    odds, slope = probit(z)

    @cache
    def gain() -> Array:
        return np.asarray(signed * (slope * precision))

    def chained(name: str) -> Array:
        terms = inner[name]() * gain()[:, None]
        return terms[:, :, :1] + terms[:, :, 1:]

    derivatives: Derivatives = {name: partial(chained, name) for name in inner}
    derivatives["sigma"] = lambda: (-slope * z / sigma)[:, None]
    derivatives[threshold] = lambda: (-slope * precision)[:, None]
    return odds, derivatives
