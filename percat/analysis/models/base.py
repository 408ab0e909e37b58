"""What a model is: parameters, and log odds with their derivatives for a batch of values.

Axes are always in this order, and any array may have 1 for the batch:

    B batch   P a parameter's elements   D dimensions   C categories   E exemplars   S stimuli
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CLASSIFICATION, RECOGNITION, CategoryStructure, Space
from percat.errors import PercatError

# A parameter's values, (B, P).
Values = Mapping[str, Array]
# Arrays whose last axis is S. Those that differ in size are padded by repeating their last
# entry, but for the one called "weight", which is padded with zeros.
Prepared = Mapping[str, NDArray[Any]]
# Functions, so that only the derivatives of free parameters are ever computed.
Derivatives = dict[str, Callable[[], Array]]
Numbers = float | Sequence[float] | Array


@dataclass(frozen=True)
class Parameter:
    """One parameter, or a vector of them with named `elements`.

    Attributes
    ----------
    typical
        The first start, the value when it is not free, and the simulator's default.
    starts
        The range that further starts come from.
    scale
        "real", "positive", or "simplex" for elements that are not negative and sum to 1.
    by
        The labels, such as "task", by which it differs unless the user says otherwise.
    """

    name: str
    typical: Numbers
    starts: tuple[Numbers, Numbers] = (0.0, 1.0)
    bounds: tuple[float, float] = (-np.inf, np.inf)
    scale: Literal["real", "positive", "simplex"] = "real"
    elements: tuple[str, ...] = ("",)
    free: bool = True
    by: tuple[str, ...] = ()
    tasks: tuple[str, ...] = (CLASSIFICATION, RECOGNITION)


@dataclass(frozen=True)
class Model:
    name: ClassVar[str]
    # The fields that `--set` can change. They shape the model, and are not fitted.
    options: ClassVar[tuple[str, ...]] = ()
    # The name of a model that is a special case of this one. `embed` maps its values to ours.
    nests: ClassVar[str | None] = None
    # With one optimum, one start is enough.
    convex: ClassVar[bool] = False
    needs_exemplars: ClassVar[bool] = True
    needs_coordinates: ClassVar[bool] = True

    @property
    def tasks(self) -> tuple[str, ...]:
        return (CLASSIFICATION,)

    def parameters(self, space: Space) -> list[Parameter]:
        raise NotImplementedError

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Prepared:
        """All that can be computed once. `fixed` holds scalars that never vary."""
        raise NotImplementedError

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        """Each response's log odds against the last, (B, C-1, S), and derivatives (B, P, C-1, S).

        A parameter with no derivative gets a numerical one.
        """
        raise NotImplementedError

    def variants(self, space: Space) -> "Sequence[Model]":
        """Forms with the same parameters, of which each group keeps the best."""
        return [self]

    def embed(self, smaller: "Model", values: Values, space: Space) -> Values:
        return values

    def n_starts(self, space: Space) -> int:
        return 5

    def adjust_starts(self, values: Values, space: Space) -> Values:
        """For starts that only make sense together."""
        return values

    def describe(self, values: Values, space: Space) -> Mapping[str, Array | str]:
        """Further columns for the table of fits."""
        return {}

    def require_two_categories(self, space: Space) -> None:
        if len(space.categories) != 2:
            raise PercatError(
                f"{self.name} is for two categories, and there are {len(space.categories)}. "
                "Use gcm, prototype, average-distance or mixture."
            )
