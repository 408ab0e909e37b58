"""Pooled answers to a fixed set of stimuli: from a lab's sessions, or from a printed table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.data.cohort import Cohort
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import (
    CLASSIFICATION,
    RECOGNITION,
    TASK,
    CategoryStructure,
    Space,
    structure_of,
)
from percat.errors import PercatError
from percat.study import StimulusSet

TASKS = (CLASSIFICATION, RECOGNITION)
EVERYONE, LEARNERS = "all", "learners"


@dataclass(frozen=True, eq=False)
class Sample:
    """`counts` is (stimuli, 2) for each task: the two categories, or old and new.

    `people_counts` has the same for each person, unless only the totals are known.
    """

    name: str
    condition: str
    people: str
    stimuli: StimulusSet
    categories: tuple[str, ...]
    counts: Mapping[str, Array]
    people_counts: Mapping[str, Array] = field(default_factory=dict)

    def with_people(self, counts: Mapping[str, Array]) -> "Sample":
        totals = {task: own.sum(axis=0) for task, own in counts.items()}
        return replace(self, counts=totals, people_counts=counts)

    @cached_property
    def structure(self) -> CategoryStructure:
        return structure_of(self.stimuli, self.categories)

    @property
    def frequent(self) -> list[int]:
        """The stimuli that were trained more often than others."""
        least = min(item.frequency for item in self.stimuli.exemplars)
        return [i for i, item in enumerate(self.stimuli.items) if item.frequency > least]

    def observed(self, task: str) -> Array:
        """P(first category) or P(old), and NaN for a stimulus with no answers."""
        n = self.counts[task].sum(axis=1)
        return np.asarray(self.counts[task][:, 0] / np.where(n > 0, n, np.nan))

    def in_space(self, coordinates: Mapping[str, Array]) -> "Sample":
        """With other dimensions for the models."""
        own = {name: column.tolist() for name, column in coordinates.items()}
        return replace(self, stimuli=self.stimuli.in_space(own))


def dataset(samples: Sequence[Sample], tasks: Sequence[str] = TASKS) -> Counts:
    """One fit's data, with a condition for each sample and task."""
    stimuli, structures = samples[0].stimuli, [sample.structure for sample in samples]
    conditions = [
        Condition([[Tally(s.structure, s.counts[task])]], {TASK: task, "condition": s.condition})
        for s in samples
        for task in tasks
    ]
    space = Space.of(list(stimuli.space), samples[0].categories, structures, stimuli.periods)
    return Counts(space, [" and ".join(sample.name for sample in samples)], conditions)


def samples_of(cohort: Cohort, learners: Collection[str]) -> list[Sample]:
    """For each condition: everyone, and the learners."""
    if (
        len(cohort.design.parts) > 1
        or len(categories := tuple(cohort.design.parts[0].categories)) != 2
    ):
        raise PercatError("The 1991 model is for one set of stimuli in two categories.")
    trials = cohort.trials
    samples = []
    for condition, own in trials[trials["phase"] == "transfer"].groupby("condition", sort=False):
        sets = [
            next(iter(cohort.sessions[n].record.stimuli.values()))
            for n in own["participant"].unique()
        ]
        if any(other != sets[0] for other in sets) or not (sets[0].space and sets[0].exemplars):
            raise PercatError(
                "It needs everyone in a condition to have had the same stimuli, with coordinates."
            )
        names = [item.name for item in sets[0].items]
        for people, rows in ((EVERYONE, own), (LEARNERS, own[own["participant"].isin(learners)])):
            counts = {
                CLASSIFICATION: _counts(rows, "response", names, categories),
                RECOGNITION: _counts(rows, "recognition", names, ("old", "new")),
            }
            if all(array.any() for array in counts.values()):
                name = str(condition) if people == EVERYONE else f"{condition} learners"
                samples.append(
                    Sample(name, str(condition), people, sets[0], categories, {}).with_people(
                        counts
                    )
                )
    if not samples:
        raise PercatError("There are no transfer trials with both answers.")
    return samples


def _counts(rows: pd.DataFrame, column: str, names: list[str], answers: Sequence[str]) -> Array:
    person, people = rows["participant"].factorize()
    stimulus, answer = (
        pd.Index(own).get_indexer(pd.Index(rows[key]))
        for own, key in ((names, "stimulus"), (list(answers), column))
    )
    counts, given = np.zeros((len(people), len(names), 2)), answer >= 0
    np.add.at(counts, (person[given], stimulus[given], answer[given]), 1)
    return counts
