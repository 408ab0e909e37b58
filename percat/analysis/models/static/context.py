"""The context model of Nosofsky (1991), Equations 1 to 7."""

from collections.abc import Mapping
from dataclasses import dataclass

from percat.analysis.arrays import Array
from percat.analysis.data.structure import (
    CLASSIFICATION,
    RECOGNITION,
    TASK,
    CategoryStructure,
    Space,
)
from percat.analysis.models.base import Derivatives, Model, Preparation, Prepared, Values
from percat.analysis.models.parameter import Parameter
from percat.analysis.models.static import decision_rules, similarity


@dataclass(frozen=True)
class Context(Model):
    """Summed similarity to exemplars, with noise, against a criterion for each task."""

    name = "context"

    @property
    def tasks(self) -> tuple[str, ...]:
        return CLASSIFICATION, RECOGNITION

    @property
    def two_categories_only(self) -> bool:
        return True

    def parameters(self, space: Space) -> list[Parameter]:
        return [
            *similarity.similarity_parameters(space, by=(TASK,)),
            *decision_rules.criterion_parameters(space.n_exemplars),
            *similarity.strength_parameters(space, free=True),
        ]

    def n_starts(self, space: Space) -> int:
        return max(super().n_starts(space), 1 + len(similarity.ignorable(space)))

    def adjust_starts(self, values: Values, space: Space) -> Values:
        return decision_rules.centre_old_criterion(
            similarity.ignoring_starts(values, space), space, space.n_exemplars
        )

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Preparation:
        return similarity.prepare_exemplars(structure, space, fixed)

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        evidence, inner = self.evidence(values, prepared)
        return decision_rules.criterion_rule(values, evidence, inner, prepared["n_traces"], task)

    def evidence(self, values: Values, prepared: Prepared) -> tuple[Array, Derivatives]:
        return similarity.summed_similarity(values, prepared)
