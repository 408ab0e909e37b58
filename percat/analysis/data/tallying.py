"""Count the scored trials, and pair the counts with what each person was taught."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.responses import category_indexes
from percat.analysis.data.structure import (
    CLASSIFICATION,
    RECOGNITION,
    TASK,
    CategoryStructure,
    Space,
)
from percat.analysis.data.trials import NONE, PARTICIPANT, StimulusList, Trials
from percat.errors import PercatError
from percat.tables import Labels

MAX_GROUPS, MAX_CONDITIONS = 100_000, 200
# Up to this many named stimuli, everyone is fitted on the whole list, answered or not.
_SHORT_LIST = 200
# These divide a person's time. What they learned before still holds.
_TIME_COLUMNS = ("block", "phase", "trial")


@dataclass(frozen=True)
class GroupedCounts:
    """`people` has a group for each person within each of the groups that are fitted.

    `members` lists each fitted group's people, and `labels` has its values of the `by` columns.
    """

    people: Counts
    members: Sequence[Sequence[int]]
    labels: pd.DataFrame

    @cached_property
    def grouped(self) -> Counts:
        names = [", ".join(row) or "all" for row in self.labels.to_numpy().tolist()]
        return self.people.merged(self.members, names)


class _ByStimulus(NamedTuple):
    """For each of several owners, the distinct stimuli of its rows and their counts by category."""

    stimuli: Index
    counts: Array
    edges: list[int]

    @classmethod
    def of(
        cls, owner: Index, n_owners: int, stimulus: Index, category: Index, weight: Array, size: int
    ) -> "_ByStimulus":
        n_stimuli = int(stimulus.max(initial=0)) + 1
        # Asking for the index brings a stable sort, which is quick on rows that are in order.
        pairs, _, place = np.unique(
            owner * n_stimuli + stimulus, return_index=True, return_inverse=True
        )
        counts = np.bincount(place * size + category, weight, len(pairs) * size)
        edges = np.searchsorted(pairs, np.arange(n_owners + 1) * n_stimuli).tolist()
        return cls(pairs % n_stimuli, counts.reshape(-1, size).astype(float, copy=False), edges)

    def of_owner(self, owner: int) -> tuple[Index, Array]:
        rows = slice(self.edges[owner], self.edges[owner + 1])
        return self.stimuli[rows], self.counts[rows]


def count_trials(
    trials: Trials,
    by: Sequence[str] = (),
    vary: Sequence[str] = (),
    tasks: Sequence[str] = (CLASSIFICATION,),
) -> GroupedCounts:
    """A group for each value of the `by` columns, with a condition for each of the `vary` ones."""
    stimuli = _common_space(trials)
    names = dict.fromkeys([*by, PARTICIPANT, *vary, *filter(None, [trials.parts])])
    labels = {name: trials.labels(name) for name in names}
    weights = np.ones(len(trials.table))
    if "count" in trials.table:
        weights = trials.table["count"].to_numpy(float)
    learner, n_learners = _combinations([trials.list_of_trial, *_learner_codes(trials, labels)])
    memories = _Memories(trials, learner, n_learners, weights)

    rows = _rows_where(trials.scored)
    cell, n_cells = _combinations(
        [*(column.codes[rows] for column in labels.values()), learner[rows]]
    )
    if n_cells > MAX_GROUPS:
        raise PercatError(
            f"The participants and --by columns make {n_cells:,} groups. The limit is "
            f"{MAX_GROUPS:,}. Check that those columns hold what you think."
        )
    example = np.zeros(n_cells, np.intp)
    example[cell] = np.arange(len(trials.table))[rows]
    levels = (Labels(column.names, column.codes[example]).each() for column in labels.values())
    cells = [dict(zip(labels, row, strict=True)) for row in zip(*levels, strict=True)]
    owners = list(
        zip(learner[example].tolist(), trials.list_of_trial[example].tolist(), strict=True)
    )

    tallies = []
    for task in tasks:
        column, choices = "response", stimuli.categories
        if task == RECOGNITION:
            column, choices = "recognition", ("old", "new")
        answer = category_indexes(trials.labels(column), choices)[rows]
        counted = weights[rows] * (answer != NONE)
        shown = trials.stimulus_of_trial[rows]
        answers = _ByStimulus.of(cell, n_cells, shown, answer.clip(0), counted, len(choices))
        for i, (cell_levels, (who, which_list)) in enumerate(zip(cells, owners, strict=True)):
            asked, counts = answers.of_owner(i)
            if counts.any():
                tally = memories.tally(who, trials.stimulus_lists[which_list], asked, counts)
                tallies.append((cell_levels, task, tally))
    return _arranged(tallies, by, vary, stimuli, name_tasks=list(tasks) != [CLASSIFICATION])


def _rows_where(wanted: np.ndarray) -> slice | Index:
    """A slice copies nothing, which matters for a million trials."""
    return slice(None) if wanted.all() else np.flatnonzero(wanted)


def _common_space(trials: Trials) -> StimulusList:
    """Any one of the scored trials' lists, all of which must lie in one space."""
    if (trials.stimulus_of_trial[trials.scored] == NONE).any():
        raise PercatError("These trials are ratings of pairs, not choices. Use `percat scale`.")
    lists = trials.scored_lists()
    if not lists:
        raise PercatError("No trial has a response to score. Check --where.")
    if len({(stimuli.dimensions, stimuli.categories) for stimuli in lists}) > 1:
        raise PercatError(
            "The parts differ in their dimensions or categories. Fit each with `percat fit` and "
            "--where part=NAME."
        )
    return lists[0]


def _combinations(columns: Sequence[Index]) -> tuple[Index, int]:
    """Each row's combination of the columns' codes, numbered in sorted order, and how many."""
    codes = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        if (n_values := int(column.max(initial=0)) + 1) > 1:
            codes = _renumbered(codes * n_values + column)
    return codes, int(codes.max(initial=0)) + 1


def _renumbered(codes: Index) -> Index:
    """From 0, in the same order and with no gaps."""
    if codes.max() > len(codes):
        return pd.factorize(codes, sort=True)[0]
    # Counting is several times faster than hashing, where the range allows it.
    return np.asarray((np.bincount(codes) > 0).cumsum() - 1)[codes]


def _learner_codes(trials: Trials, labels: Mapping[str, Labels]) -> list[Index]:
    """The columns that set one memory apart from another.

    Those are the person and the part. A table that names no parts may still hold several tasks,
    so there a column in --by or --vary counts as one if each of its levels teaches categories.
    """
    columns = []
    for name, column in labels.items():
        if name in (PARTICIPANT, trials.parts):
            columns.append(column.codes)
        elif trials.parts is None and name not in _TIME_COLUMNS:
            teaches = trials.taught != NONE
            size = int(trials.taught.max()) + 1
            told = column.codes[teaches] * size + trials.taught[teaches]
            times = np.bincount(told, minlength=len(column.names) * size)
            n_categories = np.count_nonzero(times.reshape(len(column.names), size), axis=1)
            if (n_categories[column.codes[trials.scored]] >= 2).all():
                columns.append(column.codes)
    return columns


class _Memories:
    """Each learner's exemplars: the distinct stimuli that they were taught.

    People who were asked and taught the same share one structure, and so are fitted together.
    """

    def __init__(self, trials: Trials, learner: Index, n_learners: int, weights: Array) -> None:
        rows = _rows_where(trials.taught != NONE)
        size = max(len(stimuli.categories) for stimuli in trials.stimulus_lists)
        # In a table of counts, a row that counts no responses still names its category.
        times = np.maximum(weights[rows], 1e-9)
        shown, told = trials.stimulus_of_trial[rows], trials.taught[rows]
        self._taught = _ByStimulus.of(learner[rows], n_learners, shown, told, times, size)
        self._studied = {
            stimuli: np.flatnonzero(stimuli.studied != NONE) for stimuli in trials.stimulus_lists
        }
        totals = self._taught.counts @ np.ones((size, 1))
        self._shares = self._taught._replace(counts=self._taught.counts / totals)
        self._structures: dict[tuple[StimulusList, bytes, bytes, bytes], CategoryStructure] = {}

    def tally(self, learner: int, stimuli: StimulusList, asked: Index, counts: Array) -> Tally:
        n_listed = len(stimuli.coordinates)
        if 2 * len(asked) >= n_listed or 0 < len(stimuli.names) <= _SHORT_LIST:
            whole = np.zeros((n_listed, counts.shape[1]))
            whole[asked] = counts
            asked, counts = np.arange(n_listed), whole
        known, shares = self._known(learner, stimuli)
        key = stimuli, asked.tobytes(), known.tobytes(), shares.tobytes()
        if key not in self._structures:
            self._structures[key] = _structure(stimuli, asked, known, shares)
        return Tally(self._structures[key], counts)

    def _known(self, learner: int, stimuli: StimulusList) -> tuple[Index, Array]:
        """The stimuli that are exemplars, and the share of each that went to each category."""
        taught, times = self._taught.of_owner(learner)
        if not len(studied := self._studied[stimuli]):
            return self._shares.of_owner(learner)
        known = np.union1d(taught, studied)
        told = np.zeros((len(known), times.shape[1]))
        told[known.searchsorted(taught)] = times
        told[known.searchsorted(studied), stimuli.studied[studied]] += 1
        return known, told / told.sum(axis=1, keepdims=True)


def _structure(
    stimuli: StimulusList, asked: Index, known: Index, shares: Array
) -> CategoryStructure:
    places = np.flatnonzero(shares)
    row, category = np.divmod(places, shares.shape[1])
    exemplars = known[row]
    frequencies = stimuli.frequencies[exemplars]
    return CategoryStructure(
        stimuli.coordinates.take(asked, axis=0),
        stimuli.coordinates.take(exemplars, axis=0),
        category,
        frequencies / frequencies.min(initial=np.inf),
        shares.take(places),
        [stimuli.names[i] for i in asked.tolist()] if stimuli.names else (),
    )


def _arranged(
    tallies: Sequence[tuple[Mapping[str, str], str, Tally]],
    by: Sequence[str],
    vary: Sequence[str],
    stimuli: StimulusList,
    *,
    name_tasks: bool,
) -> GroupedCounts:
    """From each cell's levels, task and tally."""
    people: dict[tuple[str, ...], int] = {}
    groups: dict[tuple[str, ...], list[int]] = {}
    placed: dict[tuple[str, ...], list[tuple[int, Tally]]] = {}
    for cell, task, tally in tallies:
        group = tuple(cell[name] for name in by)
        if (person := (*group, cell[PARTICIPANT])) not in people:
            people[person] = len(people)
            groups.setdefault(group, []).append(people[person])
        levels = (*(cell[name] for name in vary), task)
        placed.setdefault(levels, []).append((people[person], tally))
    if not 1 <= len(placed) <= MAX_CONDITIONS:
        raise PercatError(
            f"The trials fall into {len(placed)} conditions. Use 1 to {MAX_CONDITIONS}."
        )
    names, conditions = [*vary, TASK] if name_tasks else vary, []
    for levels in sorted(placed):
        by_person: list[list[Tally]] = [[] for _ in people]
        for person_index, tally in placed[levels]:
            by_person[person_index].append(tally)
        conditions.append(Condition(by_person, dict(zip(names, levels, strict=False))))
    structures = [tally.structure for _, _, tally in tallies]
    space = Space.of(stimuli.dimensions, stimuli.categories, structures, stimuli.periods)
    return GroupedCounts(
        Counts(space, [person[-1] for person in people], conditions),
        list(groups.values()),
        pd.DataFrame([list(group) for group in groups], columns=list(by)),
    )
