"""The generalized context model (Nosofsky, 1986), with response scaling γ."""

from collections.abc import Mapping
from dataclasses import dataclass

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import Derivatives, Model, Preparation, Prepared, Values
from percat.analysis.models.parameter import Parameter
from percat.analysis.models.static import decision_rules, similarity


@dataclass(frozen=True)
class Gcm(Model):
    """P(k) ∝ bias_k · (Σ_j M_j s_ij)^γ, over the exemplars j of category k.

    Similarity is s = exp(-(c·d)^q), at the distance d = (Σ_m w_m |x_m - y_m|^r)^(1/r).

    Parameters
    ----------
    c
        Sensitivity: how fast similarity falls with distance.
    w
        The attention paid to each dimension. The weights sum to 1.
    r
        2 for Euclidean distance, 1 for city-block. Fixed at 2.
    q
        1 for exponential similarity, 2 for Gaussian. Fixed at 1.
    bias
        The preference for each response. The biases sum to 1.
    gamma
        Response scaling: 1 matches probabilities, and more is more deterministic. Fixed at 1.
    strength
        The memory strength M of frequent exemplars. Fixed at their relative frequency.

    Examples
    --------
    At 3, A's evidence is exp(-3) + exp(-1), and B's is exp(-1).

    >>> from percat.analysis.fitting import probabilities
    >>> exemplars = {"A": [[0], [2]], "B": [[4]]}
    >>> probabilities(Gcm(), [[3]], exemplars, c=1).round(3)
    array([[0.532, 0.468]])
    """

    name = "gcm"

    def parameters(self, space: Space) -> list[Parameter]:
        return [
            *similarity.similarity_parameters(space),
            decision_rules.bias_parameter(space),
            decision_rules.gamma_parameter(),
            *similarity.strength_parameters(space, free=False),
        ]

    def n_starts(self, space: Space) -> int:
        return similarity.n_starts(space)

    def adjust_starts(self, values: Values, space: Space) -> Values:
        return similarity.ignoring_starts(values, space)

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Preparation:
        return similarity.prepare_exemplars(structure, space, fixed)

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        return decision_rules.choice_rule(values, *similarity.summed_similarity(values, prepared))
