"""The attention weights with which a fitted model would do each task best."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from percat.analysis.arrays import Array
from percat.analysis.data.structure import CLASSIFICATION
from percat.analysis.fitting import Layout, predict
from percat.analysis.papers.nosofsky1991.samples import TASKS, Sample


@dataclass(frozen=True)
class Observer:
    """A model of both tasks with every parameter held but one task's weights."""

    layout: Layout
    values: Array
    sample: Sample

    def weights(self, task: str) -> Array:
        return self.values[self.layout.conditions[TASKS.index(task)]["w"]]

    def performance(self, task: str, weights: Array) -> Array:
        """For each row of weights: the proportion of exemplars right, or hits less false alarms."""
        condition, items = TASKS.index(task), self.sample.stimuli.items
        values = np.tile(self.values, (len(weights), 1))
        values[:, self.layout.conditions[condition]["w"]] = weights
        p = predict(self.layout, values, self.sample.structure, condition)
        old = np.array([item.frequency > 0 for item in items])
        if task == CLASSIFICATION:
            return np.asarray(
                p[:, np.flatnonzero(old), self.sample.structure.categories].mean(axis=1)
            )
        new = ~old & (self.sample.counts[task].sum(axis=1) > 0)
        return np.asarray(p[:, old, 0].mean(axis=1) - p[:, new, 0].sum(axis=1) / max(new.sum(), 1))

    def scores(self, task: str, ideal: Array | None = None) -> dict[str, float]:
        """Performance with the other task's weights, with its own, and with the ideal ones."""
        weights = {
            "other_task": self.weights(TASKS[1 - TASKS.index(task)]),
            "fitted": self.weights(task),
            "ideal": self.ideal_weights(task) if ideal is None else ideal,
        }
        return {name: float(self.performance(task, w[None])[0]) for name, w in weights.items()}

    def ideal_weights(self, task: str) -> Array:
        """The best of many points, most of them near an edge of the simplex, then polished."""
        n = len(self.weights(task))
        candidates = np.random.default_rng(0).dirichlet(np.full(n, 0.3), 2000)
        start = candidates[self.performance(task, candidates).argmax()]

        def shortfall(roots: Array) -> float:
            return -float(self.performance(task, (roots**2 / (roots @ roots))[None])[0])

        # Square roots turn the corners at a weight of 0 into something a search can settle on.
        roots = minimize(shortfall, np.sqrt(start), method="L-BFGS-B", bounds=[(0, None)] * n).x
        return np.asarray(roots**2 / (roots @ roots))
