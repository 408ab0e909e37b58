"""The numbers that a search moves, θ: their bounds, and how they map to the slots' values.

Each free slot has a place in θ. Most hold the slot's value itself. Weights that sum to 1 are
searched as numbers that are not negative, and then divided by their sum.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from percat.analysis.arrays import Array, Index, Mask
from percat.analysis.fitting.parameters.ties import Slot, Tie
from percat.analysis.models.parameter import Scale

# At exactly 0 a weight's derivative can be infinite. Estimates down here are reported as 0.
LEAST_SHARE = 1e-12


class Simplex(NamedTuple):
    """Weights that sum to 1: the places of the free ones in θ, and the slots of the rest."""

    places: slice
    fixed_slots: Index


class Transform:
    """Its arrays have an entry for each place in θ, but for `place`, which has one for each slot.

    Attributes
    ----------
    free, place
        The slot at each place, and the place of each free slot.
    lower, upper
        The bounds. `lower_bounds` replaces those of the parameters that it names.
    real, positive
        Which places have these scales.
    start_range : (2, places)
        The low and high ends that starts are drawn between.
    width
        How far a parameter typically has to move. It is 0 for a positive one, which moves by
        multiples of itself.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        ties: Sequence[Tie],
        is_free: Mask,
        lower_bounds: Mapping[str, float],
    ) -> None:
        self.free: Index = np.flatnonzero(is_free)
        self.place = np.cumsum(is_free) - 1
        self.simplexes = []
        for tie in ties:
            if tie.parameter.scale is Scale.SIMPLEX and is_free[tie.slots].any():
                places = self.place[tie.slots][is_free[tie.slots]].tolist()
                fixed_slots = tie.slots.start + np.flatnonzero(~is_free[tie.slots])
                self.simplexes.append(Simplex(slice(places[0], places[-1] + 1), fixed_slots))
        free_slots = [slots[i] for i in self.free]
        parameters = [slot.parameter for slot in free_slots]
        self.real = np.array([each.scale is Scale.REAL for each in parameters], dtype=bool)
        self.positive = np.array([each.scale is Scale.POSITIVE for each in parameters], dtype=bool)
        self.lower = np.array([lower_bounds.get(each.name, each.bounds[0]) for each in parameters])
        self.upper = np.array([each.bounds[1] for each in parameters])
        ranges = [[slot.pick(end) for end in slot.parameter.starts] for slot in free_slots]
        self.start_range = np.array(ranges).reshape(-1, 2).T
        self.width = np.where(self.positive, 0.0, self.start_range[1] - self.start_range[0])
        for places, _ in self.simplexes:
            self.lower[places], self.width[places] = LEAST_SHARE, 1.0

    def values(self, theta: Array, base: Array) -> tuple[Array, Array]:
        """Every slot's value, (B, slots), and the free slots' derivatives by θ, (B, free, θ).

        The values of the slots that are not free come from `base`.
        """
        n_sets, size = theta.shape
        natural, jacobian = theta.copy(), np.eye(size)[None].repeat(n_sets, axis=0)
        for places, fixed_slots in self.simplexes:
            total = theta[:, places].sum(axis=1, keepdims=True)
            room: Array | float = 1.0
            if len(fixed_slots):
                room = np.maximum(1 - base[:, fixed_slots].sum(axis=1, keepdims=True), LEAST_SHARE)
            shares = theta[:, places] / total
            natural[:, places] = shares * room
            block = jacobian[:, places, places]
            block -= shares[:, :, None]
            block *= (room / total)[:, :, None]
        values = base.copy()
        values[:, self.free] = natural
        return values, jacobian

    def theta(self, values: Array) -> Array:
        """Where the search has these slot values, or the nearest place that it may be."""
        theta: Array = np.minimum(np.maximum(values[:, self.free], self.lower), self.upper)
        for places, _ in self.simplexes:
            total = theta[:, places].sum(axis=1, keepdims=True)
            theta[:, places] = np.maximum(theta[:, places] / total, LEAST_SHARE)
        return theta

    def moved(self, theta: Array, step: Array) -> Array:
        """θ after a step, within its bounds and with each simplex summing to 1 again."""
        moved: Array = np.minimum(np.maximum(theta + step, self.lower), self.upper)
        for places, _ in self.simplexes:
            shares = moved[:, places]
            kept = shares > 1.001 * LEAST_SHARE
            np.maximum(kept * shares / shares.sum(axis=1, keepdims=True), LEAST_SHARE, out=shares)
        return moved

    def largest_shares(self, theta: Array) -> Mask:
        """Scaling all of a simplex changes nothing, so its largest member is held still."""
        held = np.zeros(theta.shape, dtype=bool)
        for places, _ in self.simplexes:
            held[np.arange(len(theta)), places.start + theta[:, places].argmax(axis=1)] = True
        return held
