"""Cut work that is too large to hold at once into pieces, each of some of the stimuli."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from percat.analysis.arrays import slices
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.preparation import Inputs, Usable, joined, stacked, usable

# The most numbers that are prepared and evaluated together, unless one stimulus needs more.
PIECE_SIZE = 2_000_000


class Piece(NamedTuple):
    """`stimuli` counts through the structures end to end. `prepare` gives their stacked inputs."""

    stimuli: slice
    prepare: Callable[[], Inputs]


def numbers_per_stimulus(layout: Layout, structure: CategoryStructure) -> int:
    """About how many the model needs, and the slopes of its predictions."""
    slopes = 2 * (len(layout.free) + 2) * (len(layout.space.categories) - 1)
    return layout.model.numbers_per_stimulus(structure, layout.space) + slopes


def fits_one_piece(layout: Layout, structures: Sequence[CategoryStructure]) -> bool:
    """Structures that are joined are padded to the size of the largest."""
    widest = max(numbers_per_stimulus(layout, structure) for structure in structures)
    return widest * sum(len(structure.stimuli) for structure in structures) <= PIECE_SIZE


def pieces(layout: Layout, structures: Sequence[CategoryStructure], where: str) -> Iterator[Piece]:
    """Small structures share a piece, and large ones are cut. Nothing is prepared yet."""
    waiting: list[tuple[Usable, slice]] = []
    start = stop = widest = 0
    for structure in structures:
        whole, width = usable(layout, structure, where), numbers_per_stimulus(layout, structure)
        for rows in slices(len(structure.stimuli), PIECE_SIZE // width):
            n_rows = rows.stop - rows.start
            if waiting and max(widest, width) * (stop - start + n_rows) > PIECE_SIZE:
                yield Piece(slice(start, stop), partial(_prepared, layout, waiting))
                waiting, start, widest = [], stop, 0
            waiting.append((whole, rows))
            stop, widest = stop + n_rows, max(widest, width)
    yield Piece(slice(start, stop), partial(_prepared, layout, waiting))


def _prepared(layout: Layout, cuts: Sequence[tuple[Usable, slice]]) -> Inputs:
    return stacked([joined([whole.cut(rows).prepare(layout) for whole, rows in cuts])])
