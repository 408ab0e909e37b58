"""Which parameters are fixed, shared or free, and how the search's numbers map to them.

A *slot* is one number of a fit, such as `w_height@recognition`. Each condition reads its parameters
from slots, and sharing is two conditions reading the same one.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Counts
from percat.analysis.models.base import Model, Numbers, Parameter, Values
from percat.errors import PercatError, listed, suggest

FREE, EQUAL = "free", "equal"
# At exactly 0 a weight's derivative can be infinite. Estimates down here are reported as 0.
LEAST_SHARE = 1e-12
LAPSE = Parameter("lapse", 0.0, (0.01, 0.2), (0.0, 0.99), free=False)


@dataclass(frozen=True)
class Settings:
    """Departures from a model's defaults.

    Attributes
    ----------
    values
        A number fixes a parameter, "free" frees it, and "equal" makes weights or biases equal.
        `name@level` sets it for one task or condition only.
    vary
        The labels by which a parameter differs. An empty list shares it.
    lower
        Other lower bounds.
    """

    values: Mapping[str, float | str] = field(default_factory=dict)
    vary: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lower: Mapping[str, float] = field(default_factory=dict)

    def fixing(self, values: Mapping[str, float | str]) -> "Settings":
        return replace(self, values={**self.values, **values})


@dataclass(frozen=True)
class Slot:
    """`levels` holds the labels that every condition which reads this slot has."""

    name: str
    parameter: Parameter
    element: int
    levels: frozenset[str]

    def pick(self, numbers: Numbers) -> float:
        """This element's number, from one for all elements or one for each."""
        return float(numbers if isinstance(numbers, int | float) else numbers[self.element])


def element_names(parameter: Parameter) -> list[str]:
    return [f"{parameter.name}_{e}" if e else parameter.name for e in parameter.elements]


def names_of(parameters: Sequence[Parameter]) -> dict[str, Parameter]:
    """Every name that a setting can use."""
    return {name: p for p in parameters for name in (p.name, *element_names(p))}


class Layout:
    """`defaults` gives, for each condition, values to take in place of the model's typical ones."""

    def __init__(
        self, model: Model, data: Counts, settings: Settings, defaults: Sequence[Values] = ()
    ) -> None:
        self.model, self.space, self.settings = model, data.space, settings
        self.tasks = [condition.task for condition in data.conditions]
        if unfit := set(self.tasks) - set(model.tasks):
            raise PercatError(f"{model.name} has no account of {listed(unfit)}. Use context.")
        model.require_applicable(data.space)
        self.parameters = [*model.parameters(data.space), LAPSE]
        self.slots: list[Slot] = []
        # For each condition, the slots of each parameter.
        self.conditions: list[dict[str, slice]] = [{} for _ in data.conditions]
        self.varies_by = {p.name: self._varies_by(p, data) for p in self.parameters}
        vectors = [v for p in self.parameters for v in self._add_slots(p, data)]
        self.names = [slot.name for slot in self.slots]
        self.base = np.array([slot.pick(slot.parameter.typical) for slot in self.slots])
        if defaults:
            self.base = self.filled(defaults, 1)[0]
        self.is_free = np.array([slot.parameter.free for slot in self.slots])
        for key in sorted(settings.values, key=lambda key: key.count("@")):
            self._apply(key, settings.values[key], vectors)
        shares = [v for v in vectors if self.slots[v.start].parameter.scale == "simplex"]
        for vector in shares:
            self._settle_shares(vector)
        self._shares = shares
        # The scalar parameters that have one fixed value in every condition.
        self.fixed = {
            slot.name: value
            for slot, value, free in zip(self.slots, self.base.tolist(), self.is_free, strict=True)
            if slot.name == slot.parameter.name and not free
        }
        self._index_free()

    def _add_slots(self, parameter: Parameter, data: Counts) -> list[slice]:
        by = self.varies_by[parameter.name]
        readers: dict[tuple[str, ...], list[int]] = {}
        for i, condition in enumerate(data.conditions):
            if condition.task in parameter.tasks:
                readers.setdefault(tuple(condition.labels.get(key, "") for key in by), []).append(i)
        vectors = []
        for level, conditions in readers.items():
            shown = [word for k, word in enumerate(level) if len({r[k] for r in readers}) > 1]
            common = frozenset.intersection(
                *(
                    frozenset([*data.conditions[i].labels.values(), self.tasks[i]])
                    for i in conditions
                )
            )
            vectors.append(slice(len(self.slots), len(self.slots) + len(parameter.elements)))
            for element, name in enumerate(element_names(parameter)):
                self.slots.append(Slot("@".join([name, *shown]), parameter, element, common))
            for i in conditions:
                self.conditions[i][parameter.name] = vectors[-1]
        return vectors

    def _varies_by(self, parameter: Parameter, data: Counts) -> list[str]:
        known = names_of(self.parameters)
        for name in [*self.settings.vary, *(k.split("@")[0] for k in self.settings.values)]:
            if name not in known:
                raise PercatError(
                    f"{self.model.name} has no parameter {name}. {suggest(name, known)}"
                )
        pairs = {pair for condition in data.conditions for pair in condition.labels.items()}
        keys = {key for key, _ in pairs}
        by = list(parameter.by)
        for name, labels in self.settings.vary.items():
            if known[name] is parameter:
                by = list(labels)
                for label in set(labels) - {*keys, *parameter.by}:
                    remedy = suggest(label, keys)
                    raise PercatError(f"{name} cannot vary by {label}. {remedy}")
        for name, *levels in (key.split("@") for key in self.settings.values):
            for level in levels if known[name] is parameter else ():
                if len(owners := {key for key, own in pairs if own == level}) > 1:
                    raise PercatError(
                        f"{name}@{level} could mean {listed(owners)}. Rename one level."
                    )
                by += owners
        return list(dict.fromkeys(by))

    def _apply(self, key: str, value: float | str, vectors: list[slice]) -> None:
        name, *levels = key.split("@")
        parameter = names_of(self.parameters)[name]
        own = [v for v in vectors if self.slots[v.start].parameter is parameter]
        chosen = [v for v in own if self.slots[v.start].levels >= set(levels)]
        if own and not chosen:
            known = {level for slot in self.slots for level in slot.levels}
            remedy = suggest(levels[-1], known)
            raise PercatError(f"{key}: the data have no such level. {remedy} See also --vary.")
        names = element_names(parameter)
        elements = [names.index(name)] if name in names else list(range(len(names)))
        simplex = parameter.scale == "simplex"
        if simplex and value == EQUAL:
            elements, value = list(range(len(names))), 1 / len(names)
        elif simplex and value != FREE and len(elements) > 1:
            if len(elements) > 2:
                raise PercatError(f"{key}: give one of {listed(names)}, or use {name}=equal.")
            elements = [0]
        for slot in (vector.start + element for vector in chosen for element in elements):
            self.is_free[slot] = value == FREE
            if value != FREE:
                self.base[slot] = _number(key, value, parameter)

    def _settle_shares(self, vector: slice) -> None:
        values, free = self.base[vector], self.is_free[vector]
        taken = values[~free].sum()
        # Printed weights are rounded, so they may miss 1 by a little.
        if taken > (1 + 1e-9 if free.any() else 1.02) or (not free.any() and taken < 0.98):
            raise PercatError(f"{listed(self.names[vector])} must sum to 1, not {taken:g}.")
        if free.any():
            values[free] *= (1 - taken) / values[free].sum()
        values[:] = np.maximum(values / values.sum(), LEAST_SHARE)
        if free.sum() == 1 or taken >= 1:
            free[:] = False

    def _index_free(self) -> None:
        self.free: Index = np.flatnonzero(self.is_free)
        self.place = np.cumsum(self.is_free) - 1
        # For each simplex: its free members in θ, and its fixed members among the slots.
        self.simplexes: list[tuple[slice, Index]] = []
        for vector in self._shares:
            if len(places := self.place[vector][self.is_free[vector]]):
                others = vector.start + np.flatnonzero(~self.is_free[vector])
                self.simplexes.append((slice(places[0], places[-1] + 1), others))
        slots = [self.slots[i] for i in self.free]
        parameters = [slot.parameter for slot in slots]
        self.positive = np.array([p.scale == "positive" for p in parameters], dtype=bool)
        self.lower = np.array([self.settings.lower.get(p.name, p.bounds[0]) for p in parameters])
        self.upper = np.array([p.bounds[1] for p in parameters])
        ranges = [[slot.pick(end) for end in slot.parameter.starts] for slot in slots]
        self._start_range = np.array(ranges).reshape(-1, 2).T
        # How far a parameter typically has to move. A positive one moves by multiples of itself.
        self.width = np.where(self.positive, 0.0, self._start_range[1] - self._start_range[0])
        for members, _ in self.simplexes:
            self.lower[members], self.width[members] = LEAST_SHARE, 1.0

    def holding(self, slot: int) -> "Layout":
        """With one more slot out of the search, whose value each fit gives for itself."""
        other = copy.copy(self)
        other.is_free = self.is_free & (np.arange(len(self.slots)) != slot)
        other._index_free()
        return other

    def values(self, theta: Array, base: Array) -> tuple[Array, Array]:
        """Every slot's value, and the free slots' derivatives by θ, (B, slot, θ).

        A simplex is searched as non-negative numbers that are divided by their sum.
        """
        natural, jacobian = theta.copy(), np.tile(np.eye(theta.shape[1]), (len(theta), 1, 1))
        for members, others in self.simplexes:
            total = theta[:, members].sum(axis=1, keepdims=True)
            room = np.maximum(1 - base[:, others].sum(axis=1, keepdims=True), LEAST_SHARE)
            shares = theta[:, members] / total
            natural[:, members] = shares * room
            block = jacobian[:, members, members]
            block -= shares[:, :, None]
            block *= (room / total)[:, :, None]
        values = base.copy()
        values[:, self.free] = natural
        return values, jacobian

    def theta(self, values: Array) -> Array:
        """Where the search has these slot values, or the nearest place that it may be."""
        theta = np.clip(values[:, self.free], self.lower, self.upper)
        for members, _ in self.simplexes:
            total = theta[:, members].sum(axis=1, keepdims=True)
            theta[:, members] = np.maximum(theta[:, members] / total, LEAST_SHARE)
        return theta

    def by_name(self, values: Array, condition: int) -> dict[str, Array]:
        return {name: values[:, slots] for name, slots in self.conditions[condition].items()}

    def all_by_name(self, values: Array) -> list[dict[str, Array]]:
        return [self.by_name(values, condition) for condition in range(len(self.conditions))]

    def filled(self, conditions: Sequence[Values], n: int) -> Array:
        """Slot values from each condition's values by name, and the defaults for the rest."""
        values = np.tile(self.base, (n, 1))
        for slots, given in zip(self.conditions, conditions, strict=True):
            for name in slots.keys() & given.keys():
                values[:, slots[name]] = given[name]
        return values

    def starts(self, n: int, seed: int) -> Array:
        """The typical values, then Latin hypercubes of four over each parameter's range.

        Asking for more adds to the same starts, so it can never give a worse fit.
        """
        draws = np.random.default_rng(seed).random((math.ceil(n / 4), 2, 4, len(self.free)))
        along = np.concatenate((draws[:, 0].argsort(axis=1) + draws[:, 1]) / 4)[: n - 1]
        low, high = self._start_range
        real = np.array([self.slots[i].parameter.scale == "real" for i in self.free], dtype=bool)
        ratio = np.divide(high, low, out=np.ones_like(low), where=~real)
        spread = np.where(real, low + (high - low) * along, low * ratio**along)
        base = np.tile(self.base, (n, 1))
        values, _ = self.values(np.vstack([self.theta(base[:1]), spread]), base)
        conditions = [self.model.adjust_starts(own, self.space) for own in self.all_by_name(values)]
        return self.theta(self.filled(conditions, n))


def _number(key: str, value: float | str, parameter: Parameter) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    least, most = {"positive": (0, math.inf), "simplex": (0, 1)}.get(
        parameter.scale, parameter.bounds
    )
    positive = number > 0 or parameter.scale != "positive"
    if not (math.isfinite(number) and least <= number <= most and positive):
        wanted = "above 0" if parameter.scale == "positive" else f"from {least:g} to {most:g}"
        raise PercatError(f"{key} is {value}. Use a number {wanted}, or the word free.")
    return number
