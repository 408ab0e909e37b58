"""Responding without regard to the stimulus."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import Derivatives, Model, Preparation, Prepared, Values
from percat.analysis.models.parameter import Parameter
from percat.analysis.models.static import decision_rules


@dataclass(frozen=True)
class Guessing(Model):
    """P(k) = bias_k.

    Parameters
    ----------
    bias
        The chance of each response. The biases sum to 1.

    Examples
    --------
    The stimulus makes no difference.

    >>> from percat.analysis.fitting import probabilities
    >>> probabilities(Guessing(), [[0], [9]], bias_A=0.7).round(3)
    array([[0.7, 0.3],
           [0.7, 0.3]])
    """

    name = "guessing"
    convex = True
    needs_exemplars = False
    needs_coordinates = False

    def parameters(self, space: Space) -> list[Parameter]:
        return [decision_rules.bias_parameter(space)]

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Preparation:
        return {"zeros": np.zeros((1, len(structure.stimuli)))}

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        odds, derivatives = decision_rules.bias_log_odds(values["bias"])
        zeros = prepared["zeros"]
        return odds + zeros, {"bias": lambda: derivatives["bias"]() + zeros[:, None]}
