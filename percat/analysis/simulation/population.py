"""A model with all its values set, for any participant of a study."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import CLASSIFICATION, RECOGNITION, TASK, Space, structure_of
from percat.analysis.fitting import Layout, Settings, fit_model, predict
from percat.analysis.models import Model, configured, model_named
from percat.errors import PercatError, suggest
from percat.study import Cell, Part, StimulusSet, Study

Chosen = Mapping[str, float | str]
Stimuli = Mapping[str, StimulusSet]
# With nothing else to go on, a simulated person gets this share of the exemplars right, and has
# these rates of hits and false alarms.
ACCURACY, HITS, FALSE_ALARMS = 0.9, 0.75, 0.45


@dataclass(frozen=True)
class Mind:
    """`layout.base` holds the values. `data` has a condition for each part and task."""

    layout: Layout
    data: Counts

    def probabilities(self) -> dict[tuple[str, str], Array]:
        """(stimuli, responses) for each (part, task)."""
        values = self.layout.base[None]
        return {
            (condition.labels["part"], condition.task): predict(
                self.layout, values, tally.structure, i
            )[0]
            for i, condition in enumerate(self.data.conditions)
            for tally in condition.tallies[0]
        }


def sorts(part: Part) -> bool:
    return any(not phase.pairs for phase in part.phases)


def asks_recognition(part: Part) -> bool:
    return any(phase.recognition for phase in part.phases)


def vary_by_part(model: Model, space: Space, n_parts: int) -> dict[str, list[str]]:
    """A bound has no exemplars to carry it from one part's stimuli to another's."""
    if model.needs_exemplars or not model.needs_coordinates or n_parts == 1:
        return {}
    model.require_applicable(space)
    return {parameter.name: ["part"] for parameter in model.parameters(space)}


class Population:
    """People who follow one model in one study.

    What `chosen` leaves open comes from the study's [simulation] section if this is its model.
    Otherwise it is fitted to that section's responses, so that every model starts out plausible.
    """

    def __init__(
        self, study: Study, model: str | Model | None, chosen: Chosen, *, recognition: bool = True
    ) -> None:
        self.study = study
        parts = [part for cell in study.cells for part in cell.design.parts]
        self.recognition = recognition and any(map(asks_recognition, parts))
        model = model_named(model or study.simulation.model)
        rule = {"rule": "criterion"} if self.recognition and model.name == "prototype" else {}
        self.model, self.chosen = configured(model, rule | dict(chosen))
        levels = {level for cell in study.cells for level in cell.levels.values()}
        levels |= {CLASSIFICATION, RECOGNITION, *(part.name for part in parts)}
        for key in self.chosen:
            for level in set(key.split("@")[1:]) - levels:
                raise PercatError(
                    f"{key}: {study.name} has no level {level}. {suggest(level, levels)}"
                )
        self.sorts = any(map(sorts, parts))
        if self.sorts:
            self.space = _space(study)
        self._minds: dict[tuple[str, str], tuple[Stimuli, Mind]] = {}

    def mind(self, cell: Cell, stimuli: Stimuli, stand_in: Model | None = None) -> Mind:
        """Of this population's model or, at its defaults, of another."""
        key = cell.name, stand_in.name if stand_in else ""
        if key not in self._minds or self._minds[key][0] != stimuli:
            usual = self._usual(stand_in or self.model, cell, stimuli)
            self._minds[key] = stimuli, usual if stand_in else _changed(usual, self.chosen)
        return self._minds[key][1]

    def _usual(self, model: Model, cell: Cell, stimuli: Stimuli) -> Mind:
        section = self.study.simulation
        given = model.name == section.model and section.parameters
        taught = {}
        if section.parameters and not given:
            taught = self.mind(cell, stimuli, model_named(section.model)).probabilities()
        conditions = []
        for part in filter(sorts, cell.design.parts):
            structure = structure_of(stimuli[part.name], self.space.categories)
            for task in model.tasks if self.recognition else (CLASSIFICATION,):
                target = taught.get((part.name, task), self.mostly_right(stimuli[part.name], task))
                labels = {**cell.levels, "part": part.name, TASK: task}
                conditions.append(Condition([[Tally(structure, 100 * target)]], labels))
        data = Counts(self.space, [cell.name], conditions)
        model.require_applicable(self.space)
        names = [parameter.name for parameter in model.parameters(self.space)]
        if given:
            # A study that was copied and changed may no longer have a frequent exemplar.
            values = {k: v for k, v in given.items() if k != "strength" or k in names}
            return _changed(Mind(Layout(model, data, Settings()), data), values)
        settings = Settings(vary=self.by_part(model))
        fits = fit_model(model, data, settings)
        best = fits.layouts[fits.variant[0]]
        return Mind(Layout(best.model, data, settings, best.all_by_name(fits.values)), data)

    def by_part(self, model: Model) -> dict[str, list[str]]:
        return vary_by_part(model, self.space, max(len(c.design.parts) for c in self.study.cells))

    def mostly_right(self, stimuli: StimulusSet, task: str) -> Array:
        trained = np.array([item.frequency > 0 for item in stimuli.items])[:, None]
        if task == RECOGNITION:
            return np.where(trained, [HITS, 1 - HITS], [FALSE_ALARMS, 1 - FALSE_ALARMS])
        categories = self.space.categories
        right = np.array([[item.category == name for name in categories] for item in stimuli.items])
        return np.asarray(
            trained * np.where(right, ACCURACY, (1 - ACCURACY) / (len(categories) - 1))
        )


def _changed(mind: Mind, values: Chosen) -> Mind:
    """Settings for levels that this participant does not meet are passed over."""
    layout, data = mind.layout, mind.data
    present = {level for condition in data.conditions for level in condition.labels.values()}
    own = {key: value for key, value in values.items() if set(key.split("@")[1:]) <= present}
    settings = Settings(own, layout.varies_by)
    return Mind(Layout(layout.model, data, settings, layout.all_by_name(layout.base[None])), data)


def _space(study: Study) -> Space:
    sets = []
    for cell in study.cells:
        stimuli = cell.stimuli(0)
        sets += [
            (stimuli[part.name], tuple(part.categories))
            for part in filter(sorts, cell.design.parts)
        ]
    if len({(tuple(own.space), categories) for own, categories in sets}) > 1:
        raise PercatError("To be simulated, all parts need the same dimensions and categories.")
    first, categories = sets[0]
    return Space.of(
        list(first.space), categories, [structure_of(*pair) for pair in sets], first.periods
    )
