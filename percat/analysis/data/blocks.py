"""Tally each person's responses, and pair them with the stimuli that they met."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Tally
from percat.analysis.data.responses import filled, indexes
from percat.analysis.data.rows import Rows
from percat.analysis.data.stimuli import Stimuli
from percat.analysis.data.structure import CategoryStructure
from percat.errors import listed
from percat.tables import match_key


@dataclass(frozen=True)
class Answers:
    """A cell is one person's trials under one value of every column that matters."""

    cell: Index
    n_cells: int
    response: Index
    weights: Array
    n_categories: int

    def tallied(self, stimulus: Index) -> tuple[Index, Index, Array, list[slice]]:
        """For each distinct stimulus of each cell: its code and counts, with each row's place."""
        n_stimuli = int(stimulus.max()) + 1
        distinct, place = np.unique(self.cell * n_stimuli + stimulus, return_inverse=True)
        counts = np.bincount(
            place * self.n_categories + self.response,
            self.weights,
            len(distinct) * self.n_categories,
        )
        edges = np.searchsorted(distinct, np.arange(self.n_cells + 1) * n_stimuli).tolist()
        return (
            distinct % n_stimuli,
            place,
            counts.reshape(len(distinct), -1).astype(float, copy=False),
            list(map(slice, edges, edges[1:])),
        )


def looked_up(
    rows: Rows,
    answers: Answers,
    stimuli: Stimuli,
    cells: Sequence[Mapping[str, str]],
    categories: Sequence[str],
) -> Iterator[Tally]:
    names, codes = rows.labels("stimulus", blanks=[""])
    used, place, counts, spans = answers.tallied(codes)
    known: dict[tuple[str, ...], tuple[CategoryStructure, Index]] = {}
    for cell, span in zip(cells, spans, strict=True):
        if (levels := tuple(cell[key] for key in stimuli.keys)) not in known:
            structure, index = stimuli.structure(levels, categories)
            known[levels] = (
                structure,
                np.array([index.get(n, index.get(match_key(n), -1)) for n in names]),
            )
        structure, positions = known[levels]
        if (own := positions[used[span]]).min() < 0:
            unknown = span.start + own.argmin()
            problem = f"{names[used[unknown]]!r} is not in {stimuli.table.source}"
            rows.refuse(
                (place == unknown).argmax(), "stimulus", f"{problem}. Add it, or correct the cell."
            )
        if 2 * len(own) < len(structure.stimuli) > 200:
            yield Tally(
                structure.asking(structure.stimuli[own], [structure.names[i] for i in own]),
                counts[span],
            )
        else:
            # People who share a structure are fitted together, which is much faster.
            full = np.zeros((len(structure.stimuli), answers.n_categories))
            np.add.at(full, own, counts[span])
            yield Tally(structure, full)


def in_place(
    rows: Rows, answers: Answers, dimensions: Sequence[str], categories: Sequence[str]
) -> Iterator[Tally]:
    """A person's exemplars are the distinct stimuli of theirs that have a category."""
    points = np.array([rows.numbers(name) for name in dimensions]).reshape(-1, len(rows)).T
    codes = np.zeros(len(rows), dtype=np.intp)
    for column in points.T:
        own, distinct = pd.factorize(column + 0.0)  # adding 0 makes -0.0 into 0.0
        codes = codes * len(distinct) + own
        # Numbering them afresh is slow, and only needed to keep the next product in range.
        if int(codes.max()) * max(len(rows), answers.n_cells) >= 2**62:
            codes = pd.factorize(codes)[0]
    _, place, counts, spans = answers.tallied(codes)
    stimuli, shown = np.zeros((len(counts), len(dimensions))), np.zeros(counts.shape)
    stimuli[place] = points
    if "category" in rows:
        written = rows.labels("category")
        own = indexes(written, categories)
        if (odd := (own < 0) & filled(written)).any():
            rows.refuse(odd.argmax(), "category", f"it is not one of {listed(categories)}.")
        times = rows.numbers("count") + 1e-9 if "count" in rows else np.ones(len(rows))
        shown += np.bincount(
            place * len(categories) + own.clip(0), times * (own >= 0), shown.size
        ).reshape(shown.shape)
        shown /= np.maximum(shown.sum(axis=1, keepdims=True), 1e-300)
    structures: dict[bytes, CategoryStructure] = {}
    for span in spans:
        if (key := stimuli[span].tobytes() + shown[span].tobytes()) not in structures:
            which, own = np.nonzero(shown[span])
            structures[key] = CategoryStructure(
                stimuli[span], stimuli[span][which], own, np.ones(len(own)), shown[span][which, own]
            )
        yield Tally(structures[key], counts[span])
