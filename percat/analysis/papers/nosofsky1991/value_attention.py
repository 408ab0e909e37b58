"""The context model with value-specific attention (Nosofsky, 1991, Appendix D)."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CLASSIFICATION, CategoryStructure, Space
from percat.analysis.models.base import Derivatives, Preparation, Prepared, Values
from percat.analysis.models.parameter import Parameter
from percat.analysis.models.static import similarity
from percat.analysis.models.static.context import Context


@dataclass(frozen=True)
class ValueAttention(Context):
    """In classification, stimuli with an attended value move outward by v on that dimension.

    Parameters
    ----------
    directions
        For each stimulus's coordinates, +1, -1 or 0 on each dimension.
    v
        How far they move. At 0 this is `Context`, whose other parameters it has.

    Examples
    --------
    B's exemplar moves from 4 to 5, so that 2.5 is midway between the two.

    >>> from percat.analysis.fitting import probabilities
    >>> model = ValueAttention({(0,): np.zeros(1), (2.5,): np.zeros(1), (4,): np.ones(1)})
    >>> probabilities(model, [[2.5]], {"A": [[0]], "B": [[4]]}, v=1).round(3)
    array([[0.5, 0.5]])
    """

    name = "value-specific attention"
    directions: Mapping[tuple[float, ...], Array] = field(default_factory=dict)

    def parameters(self, space: Space) -> list[Parameter]:
        v = Parameter("v", 0.0, (0.0, space.scale), tasks=(CLASSIFICATION,))
        return [*super().parameters(space), v]

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Preparation:
        def directions(points: Array) -> Array:
            return np.array([self.directions[tuple(point)] for point in points.tolist()])

        grid, shares = similarity.exemplar_grid(structure, space)
        stimuli, exemplars = structure.stimuli, structure.exemplars
        moving = {
            "differences": similarity.offsets(stimuli, exemplars[grid], space),
            "pushes": similarity.offsets(directions(stimuli), directions(exemplars)[grid], space),
        }
        for offsets in moving.values():
            similarity.fill_unknown(offsets, shares)
        return {**super().prepare(structure, space, fixed), **moving}

    def evidence(self, values: Values, prepared: Prepared) -> tuple[Array, Derivatives]:
        if "v" not in values:
            return super().evidence(values, prepared)
        pushes = prepared["pushes"]
        differences = prepared["differences"] + values["v"][..., None, None, None] * pushes
        gaps, move = similarity.moved_gaps(values, differences, lambda: [pushes])
        kept = {name: array for name, array in prepared.items() if name != "powers"}
        return similarity.summed_similarity(values, kept | gaps, {"v": move})
