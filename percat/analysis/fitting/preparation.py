"""What a model computes once from a structure, padded so that structures can be fitted together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Index, Mask
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.models.base import Prepared, ZeroPadded
from percat.errors import PercatError


@dataclass(frozen=True)
class Inputs:
    """The arrays that a model prepared. Their last axis is the stimuli.

    Attributes
    ----------
    zero_padded
        The names of the arrays that the model marked as `ZeroPadded`.
    guessed
        True for each stimulus to which the model cannot apply, or None if it applies to all.
    """

    arrays: Prepared
    zero_padded: frozenset[str]
    guessed: Mask | None = None

    @property
    def n_stimuli(self) -> int:
        return int(next(iter(self.arrays.values())).shape[-1])

    @property
    def size(self) -> int:
        return sum(array.size for array in self.arrays.values())

    def guessed_rows(self) -> Mask:
        return np.zeros(self.n_stimuli, dtype=bool) if self.guessed is None else self.guessed

    def of_groups(self, groups: Index) -> "Inputs":
        """Of stacked inputs, those of the sorted `groups`. A single row serves every group."""
        if len(next(iter(self.arrays.values()))) == 1:
            return self
        rows = slice(groups[0], groups[0] + 1) if groups[0] == groups[-1] else groups
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        guessed = None if self.guessed is None else self.guessed[rows]
        return Inputs(arrays, self.zero_padded, guessed)


class Usable(NamedTuple):
    """A structure that a model can be given, and the rows on which it can only guess, if any."""

    structure: CategoryStructure
    guessed: Mask | None

    def cut(self, rows: slice) -> "Usable":
        guessed = None if self.guessed is None else self.guessed[rows]
        return Usable(self.structure.cut(rows), guessed)

    def prepare(self, layout: Layout) -> Inputs:
        prepared = layout.model.prepare(self.structure, layout.space, layout.fixed)
        arrays = {
            name: entry.array if isinstance(entry, ZeroPadded) else entry
            for name, entry in prepared.items()
        }
        zero_padded = frozenset(name for name in prepared if isinstance(prepared[name], ZeroPadded))
        return Inputs(arrays, zero_padded, self.guessed)


def usable(layout: Layout, structure: CategoryStructure, where: str) -> Usable:
    """`where` names the structure, should the model not apply to it."""
    model, space = layout.model, layout.space
    if obstacle := model.structure_obstacle(structure, space, where):
        raise PercatError(obstacle)
    if not structure.differs_by_row or (applies := model.usable_rows(structure, space)).all():
        return Usable(structure, None)
    # These rows' predictions are discarded. Given everything, they at least stay finite.
    return Usable(structure.knowing_all(~applies), ~applies)


def prepare(layout: Layout, structure: CategoryStructure, where: str = "these stimuli") -> Inputs:
    return usable(layout, structure, where).prepare(layout)


def joined(parts: Sequence[Inputs]) -> Inputs:
    """End to end along the stimuli."""
    first = parts[0]
    if len(parts) == 1:
        return first
    arrays = {
        name: np.concatenate(_padded(parts, name, array.ndim - 1), axis=-1)
        for name, array in first.arrays.items()
    }
    guessed = None
    if any(part.guessed is not None for part in parts):
        guessed = np.concatenate([part.guessed_rows() for part in parts])
    return Inputs(arrays, first.zero_padded, guessed)


def stacked(parts: Sequence[Inputs]) -> Inputs:
    """Along a new first axis, which has a row for each group."""
    first = parts[0]
    if len(parts) == 1:
        arrays = {name: np.ascontiguousarray(array)[None] for name, array in first.arrays.items()}
    else:
        arrays = {
            name: np.array(_padded(parts, name, array.ndim), order="C")
            for name, array in first.arrays.items()
        }
    guessed = None
    if any(part.guessed is not None for part in parts):
        rows = np.arange(max(part.n_stimuli for part in parts))
        guessed = np.array([part.guessed_rows().take(rows, mode="clip") for part in parts])
    return Inputs(arrays, first.zero_padded, guessed)


def _padded(parts: Sequence[Inputs], name: str, n_axes: int) -> list[NDArray[Any]]:
    """Each part's array of this name, with the first `n_axes` axes brought to a common length."""
    arrays = [part.arrays[name] for part in parts]
    shapes = {array.shape[:n_axes] for array in arrays}
    if len(shapes) == 1:
        return arrays
    lengths = [max(sizes) for sizes in zip(*shapes, strict=True)]
    padded = []
    for array in arrays:
        for axis, length in enumerate(lengths):
            if (filled := array.shape[axis]) < length:
                array = array.take(np.arange(length), axis, mode="clip")
                is_stimuli = axis == array.ndim - 1
                if name in parts[0].zero_padded and not is_stimuli:
                    array.swapaxes(0, axis)[filled:] = 0
        padded.append(array)
    return padded
