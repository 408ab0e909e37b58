"""Which conditions share each parameter.

A *slot* is one number of a fit, such as `w_height@recognition`. Each condition reads its parameters
from slots, and a *tie* is one copy of a parameter together with the conditions that read it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from percat.analysis.data.counts import Condition
from percat.analysis.fitting.parameters.settings import Settings, Target
from percat.analysis.models.parameter import Numbers, Parameter
from percat.errors import PercatError, listed, suggest
from percat.options import one_value_each


class Slot(NamedTuple):
    target: Target
    parameter: Parameter
    element: int

    @property
    def name(self) -> str:
        return str(self.target)

    @property
    def is_idle(self) -> bool:
        return self.parameter.idle is not None and bool(self.parameter.idle[self.element])

    def pick(self, numbers: Numbers) -> float:
        """This element's number, from one for all elements or one for each."""
        return float(numbers if isinstance(numbers, int | float) else numbers[self.element])


class Tie(NamedTuple):
    """`slots` has one for each element. `levels` are those that all its `conditions` have."""

    parameter: Parameter
    slots: slice
    conditions: Sequence[int]
    levels: frozenset[str]


def labels_varied_by(
    known: Mapping[str, Parameter], settings: Settings, conditions: Sequence[Condition]
) -> dict[str, list[str]]:
    """For each parameter, the labels by which it differs. `known` is from `names_of`."""
    pairs = {pair for condition in conditions for pair in condition.labels.items()}
    present = {label for label, _ in pairs}
    varies_by = {parameter.name: list(parameter.by) for parameter in known.values()}
    # A parameter's elements, such as the weights, can only vary together.
    wholes = ((known[name].name, ",".join(labels)) for name, labels in settings.vary.items())
    one_value_each("--vary", wholes)
    for name, labels in settings.vary.items():
        for label in labels:
            if label not in present and label not in known[name].by:
                raise PercatError(f"{name} cannot vary by {label}. {suggest(label, present)}")
        varies_by[known[name].name] = list(labels)
    # Setting a parameter at one level makes it vary by that level's label.
    for target, _ in settings.parsed:
        for level in target.levels:
            owners = {label for label, its_level in pairs if its_level == level}
            if len(owners) > 1:
                ambiguous = Target(target.name, (level,))
                raise PercatError(f"{ambiguous} could mean {listed(owners)}. Rename one level.")
            varies_by[known[target.name].name] += owners
    return {name: list(dict.fromkeys(labels)) for name, labels in varies_by.items()}


def tie_parameters(
    parameters: Sequence[Parameter],
    varies_by: Mapping[str, Sequence[str]],
    conditions: Sequence[Condition],
) -> tuple[list[Slot], list[Tie]]:
    slots: list[Slot] = []
    ties = []
    # A user's level that is called classification is not the task that every condition has.
    named = {level for each in conditions for level in each.labels.values()}
    levels_of = [frozenset(each.labels.values()) | ({each.task} - named) for each in conditions]
    for parameter in parameters:
        readers: dict[tuple[str, ...], list[int]] = {}
        for i, condition in enumerate(conditions):
            if condition.task in parameter.tasks:
                cell = tuple(condition.labels.get(label, "") for label in varies_by[parameter.name])
                readers.setdefault(cell, []).append(i)
        # A slot's name shows only the levels that tell it from the parameter's other slots.
        differs = [len(set(levels)) > 1 for levels in zip(*readers, strict=True)]
        for cell, sharing in readers.items():
            shown = tuple(level for level, needed in zip(cell, differs, strict=True) if needed)
            first = len(slots)
            for element, name in enumerate(parameter.element_names):
                slots.append(Slot(Target(name, shown), parameter, element))
            common = frozenset.intersection(*(levels_of[i] for i in sharing))
            ties.append(Tie(parameter, slice(first, len(slots)), sharing, common))
    return slots, ties
