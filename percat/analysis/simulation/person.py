"""One simulated participant's answers, trial by trial."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CLASSIFICATION, RECOGNITION, Space, structure_of
from percat.analysis.models.static.context import Context
from percat.analysis.models.static.similarity import offsets
from percat.analysis.simulation.population import Population, Stimuli
from percat.errors import PercatError, suggest
from percat.study import Cell, StimulusSet

# How many trials it typically takes to learn 63% of what will be learned.
LEARNING_TRIALS = 14
RATING_NOISE = 0.1


class SimulatedPerson:
    """In training, answers move from guessing to the model's probabilities, at a rate that
    differs from person to person. In transfer they follow the model exactly.
    """

    def __init__(
        self, population: Population, cell: Cell, stimuli: Stimuli, rng: np.random.Generator
    ) -> None:
        self.rng = rng
        self.parameters: dict[str, str | float] = {}
        self._rows = {(p, item.name): i for p in stimuli for i, item in enumerate(stimuli[p].items)}
        self._learning_trials = LEARNING_TRIALS * rng.lognormal(0, 0.9)
        self._n_taught: Counter[str] = Counter()
        self._certainty = 0.0
        if population.sorts:
            mind = population.mind(cell, stimuli)
            self._p, self._categories = mind.probabilities(), population.space.categories
            self.parameters["model"] = population.model.name
            self.parameters |= dict(zip(mind.layout.names, mind.layout.base.tolist(), strict=True))
            if population.recognition and RECOGNITION not in population.model.tasks:
                self._p = self._familiarity(population, cell, stimuli) | self._p
        self._rating = _rating_parameters(population, next(iter(stimuli.values())))
        self._dissimilarity = {
            part.name: self._dissimilarities(stimuli[part.name])
            for part in cell.design.parts
            if any(phase.pairs for phase in part.phases)
        }
        if self._dissimilarity:
            self.parameters |= {f"rating_{name}": value for name, value in self._rating.items()}

    @staticmethod
    def _familiarity(
        population: Population, cell: Cell, stimuli: Stimuli
    ) -> dict[tuple[str, str], Array]:
        """For a model that has no account of recognition."""
        if len(population.space.categories) == 2:
            return population.mind(cell, stimuli, Context()).probabilities()
        return {(p, RECOGNITION): population.mostly_right(stimuli[p], RECOGNITION) for p in stimuli}

    def _dissimilarities(self, stimuli: StimulusSet) -> Array:
        """Weighted distances as a share of the largest. Weights differ from person to person."""
        structure = structure_of(stimuli, sorted({item.category for item in stimuli.items}))
        space = Space.of(list(stimuli.space), (), [structure], stimuli.periods)
        weights = np.array([self._rating.get(f"w_{name}", 1.0) for name in stimuli.space])
        weights *= self.rng.lognormal(0, 0.3, len(weights))
        differences = offsets(structure.stimuli, structure.stimuli[None, :, None], space)[:, 0]
        distances = np.sqrt(np.tensordot(weights, differences**2, 1))
        return np.asarray(distances / max(distances.max(), 1e-12))

    def rt_ms(self) -> float:
        return round(300 + self.rng.lognormal(6.4, 0.4), 1)

    def classify(self, part: str, stimulus: str, *, learning: bool) -> str:
        p = self._p[part, CLASSIFICATION][self._rows[part, stimulus]]
        if learning:
            unlearned = np.exp(-self._n_taught[part] / self._learning_trials)
            p = unlearned / len(p) + (1 - unlearned) * p
            self._n_taught[part] += 1
        self._certainty = abs(self.rng.normal(p.max(), 0.5))
        return self._categories[int(p[:-1].cumsum().searchsorted(self.rng.random()))]

    def recognize(self, part: str, stimulus: str) -> str:
        p_old = self._p[part, RECOGNITION][self._rows[part, stimulus], 0]
        evidence = float(ndtri(p_old)) + self.rng.normal()
        self._certainty = abs(evidence)
        return "old" if evidence > 0 else "new"

    def confidence(self, points: int) -> int:
        """In the answer just given."""
        return 1 + int(min(points - 1, points * self._certainty / 1.8))

    def rate(self, part: str, pair: Sequence[str], points: int) -> int:
        first, second = (self._rows[part, name] for name in pair)
        alike = 1 - self._dissimilarity[part][first, second]
        rating = 1 + (points - 1) * self.rng.normal(alike, self._rating["noise"])
        return min(max(round(rating), 1), points)


def _rating_parameters(population: Population, stimuli: StimulusSet) -> dict[str, float]:
    """In a study of ratings alone, --set gives the noise and the dimensions' weights."""
    values = {"noise": RATING_NOISE} | {f"w_{name}": 1.0 for name in stimuli.space}
    for name, value in ({} if population.sorts else population.chosen).items():
        if name not in values:
            raise PercatError(
                f"Simulated ratings have no parameter {name}. {suggest(name, values)}"
            )
        if isinstance(value, str) or value < 0:
            raise PercatError(f"{name} is {value}. Use a number, 0 or more.")
        values[name] = value
    return values
