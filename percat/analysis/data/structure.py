"""What a model is asked about, and the space that the stimuli lie in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from percat.analysis.arrays import Array, Index, Mask
from percat.study import StimulusSet

TASK, CLASSIFICATION, RECOGNITION = "task", "classification", "recognition"


@dataclass(frozen=True, eq=False)
class CategoryStructure:
    """What one person is asked about, and what they were trained on.

    Attributes
    ----------
    stimuli : (stimuli, dimensions)
    exemplars : (exemplars, dimensions)
    categories : (exemplars,)
        Each exemplar's category, as an index.
    frequencies : (exemplars,)
        How often each was trained, relative to the rarest.
    shares : (exemplars,) or (exemplars, stimuli)
        1, unless a stimulus was trained in several categories and is shared among them. With a
        column for each row of `stimuli`, it is 0 where an exemplar is not known on that row.
    names
        The stimuli's names, if they have any.
    """

    stimuli: Array
    exemplars: Array
    categories: Index
    frequencies: Array
    shares: Array
    names: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        stimuli: Array,
        categories: Index,
        frequencies: Array | None = None,
        names: Sequence[str] = (),
    ) -> "CategoryStructure":
        """From a table of stimuli, in which a category of -1 marks the untrained."""
        counted = np.ones(len(stimuli)) if frequencies is None else frequencies
        trained = (categories >= 0) & (counted > 0)
        relative = counted[trained] / counted[trained].min(initial=np.inf)
        return cls(
            stimuli, stimuli[trained], categories[trained], relative, np.ones_like(relative), names
        )

    @property
    def differs_by_row(self) -> bool:
        """Whether each row of `stimuli` has exemplars of its own."""
        return self.shares.ndim == 2

    @property
    def shares_by_row(self) -> Array:
        """(exemplars, stimuli), or (exemplars, 1) if every row knows the same."""
        return self.shares if self.differs_by_row else self.shares[:, None]

    @property
    def final_shares(self) -> Array:
        """Each exemplar's share on the last row that knows it, or 0 if none does."""
        if not self.differs_by_row:
            return self.shares
        if not self.shares.size:
            return np.zeros(len(self.exemplars))
        rows_from_end = (self.shares[:, ::-1] > 0).argmax(axis=1)
        return np.asarray(self.shares[np.arange(len(self.shares)), -1 - rows_from_end])

    def members(self, n_categories: int) -> Mask:
        """(categories, exemplars): True where the exemplar belongs to the category."""
        return np.asarray(self.categories == np.arange(n_categories)[:, None])

    def knows_categories(self, n_categories: int) -> Mask:
        """(categories, stimuli or 1): True where the row knows an exemplar of the category."""
        return np.asarray(self.members(n_categories) @ self.shares_by_row > 0)

    def asking(self, stimuli: Array, names: Sequence[str] = ()) -> "CategoryStructure":
        """Other stimuli, put to someone who knows every exemplar that is known on any row."""
        shares = self.final_shares
        known = shares > 0
        return CategoryStructure(
            stimuli,
            self.exemplars[known],
            self.categories[known],
            self.frequencies[known],
            shares[known],
            names,
        )


@dataclass(frozen=True)
class Space:
    """What a model must know of the data to name its parameters and guess their size.

    `periods` is infinite for a dimension that is not circular. `frequencies` lists the relative
    training frequencies above 1 that occur.
    """

    dimensions: tuple[str, ...]
    categories: tuple[str, ...]
    centre: Array
    spread: Array
    periods: Array
    frequencies: tuple[float, ...]
    n_exemplars: float

    @classmethod
    def of(
        cls,
        dimensions: Sequence[str],
        categories: Sequence[str],
        structures: Sequence[CategoryStructure],
        periods: Mapping[str, float] | None = None,
    ) -> "Space":
        distinct = list(dict.fromkeys(structures))
        # A row for each dimension, since NumPy sums along rows several times faster.
        points = np.concatenate([structure.stimuli for structure in distinct]).T.copy()
        frequencies = np.concatenate([structure.frequencies for structure in distinct])
        spread = points.std(axis=1)
        return cls(
            tuple(dimensions),
            tuple(categories),
            points.mean(axis=1),
            np.where(spread > 0, spread, 1.0),
            np.array([(periods or {}).get(name, np.inf) for name in dimensions]),
            tuple(np.unique(frequencies[frequencies > 1]).tolist()),
            len(frequencies) / len(distinct),
        )

    @cached_property
    def scale(self) -> float:
        """A typical distance along one dimension."""
        return float(np.exp(np.log(self.spread).mean())) if self.dimensions else 1.0


def structure_of(stimuli: StimulusSet, categories: Sequence[str]) -> CategoryStructure:
    items = stimuli.items
    points = np.array([[item.values[name] for name in stimuli.space.values()] for item in items])
    indexes = np.array([categories.index(i.category) if i.category else -1 for i in items])
    frequencies = np.array([float(item.frequency) for item in items])
    return CategoryStructure.of(points, indexes, frequencies, [item.name for item in items])
