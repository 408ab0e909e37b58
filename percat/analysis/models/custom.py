"""A user's model, from a function that gives its probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import Derivatives, Model, Parameter, Prepared, Values
from percat.errors import PercatError

Probabilities = Callable[..., Array]


@dataclass(frozen=True)
class Custom(Model):
    """It is called once for each set of values, and its derivatives are numerical."""

    needs_exemplars = False
    function: Probabilities
    ranges: Mapping[str, tuple[float, float]]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.function.__name__

    def parameters(self, space: Space) -> list[Parameter]:
        parameters = []
        for name, (low, high) in self.ranges.items():
            if low > 0:
                parameter = Parameter(
                    name, (low * high) ** 0.5, (low, high), (low, high), "positive"
                )
            else:
                parameter = Parameter(name, (low + high) / 2, (low, high), (low, high))
            parameters.append(parameter)
        return parameters

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Prepared:
        n = len(structure.stimuli)
        return {
            "structure": np.full(n, structure, dtype=object),
            "row": np.arange(n),
            "n_categories": np.full(n, len(space.categories)),
        }

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        n_sets, n_categories = len(values["lapse"]), int(prepared["n_categories"].flat[0])
        p = np.empty((n_sets, prepared["row"].shape[1], n_categories))
        for i in range(n_sets):
            structures, rows = (
                prepared[key][i % len(prepared[key])] for key in ("structure", "row")
            )
            own = {name: float(values[name][i, 0]) for name in self.ranges}
            for structure in dict.fromkeys(structures):
                found = np.asarray(
                    self.function(
                        structure.stimuli, structure.exemplars, structure.categories, **own
                    )
                )
                shape = len(structure.stimuli), n_categories
                if (
                    found.shape != shape
                    or (found < 0).any()
                    or (abs(found.sum(axis=1) - 1) > 1e-6).any()
                ):
                    raise PercatError(
                        f"{self.name} returned shape {found.shape} at {own}. It must return "
                        f"probabilities of shape {shape}, with each row summing to 1."
                    )
                p[i, structures == structure] = found[rows[structures == structure]]
        log_p = np.log(np.maximum(p, 1e-300)).transpose(0, 2, 1)
        return log_p[:, :-1] - log_p[:, -1:], {}


def model(**ranges: tuple[float, float]) -> Callable[[Probabilities], Model]:
    """Make a model from a function, giving each parameter's lowest and highest value.

    The function takes `stimuli` (stimuli, dimensions), `exemplars` (exemplars, dimensions),
    `categories` (each exemplar's, from 0) and the parameters by name. It returns probabilities,
    (stimuli, categories).
    """
    for name, (low, high) in ranges.items():
        if not -np.inf < low < high < np.inf:
            raise PercatError(
                f"{name} has the range ({low}, {high}). Give two numbers, lowest first."
            )
    return lambda function: Custom(function, ranges)
