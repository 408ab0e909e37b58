"""What a search minimises: predictions turned into a loss, its gradient and its curvature."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Counts
from percat.analysis.fitting.batches import Batch, batches
from percat.analysis.fitting.parameters.layout import Layout
from percat.analysis.fitting.predictions import Predictor, log_probabilities

# Numbers in the largest array of one evaluation: few enough to stay in the processor's cache.
_CHUNK_SIZE = 160_000


class Loss(NamedTuple):
    """For B sets of values, by P free parameters: (B,), (B, P) and (B, P, P).

    `information` is the curvature that is expected, so it is never negative in any direction.
    """

    value: Array
    gradient: Array
    information: Array

    def through(self, jacobian: Array) -> "Loss":
        """By other parameters, given the derivatives of these by those, (B, P, others)."""
        gradient = (self.gradient[:, None] @ jacobian)[:, 0]
        return Loss(self.value, gradient, jacobian.transpose(0, 2, 1) @ self.information @ jacobian)


class Objective(Protocol):
    """All that the fitter needs to know of one batch of groups.

    Attributes
    ----------
    groups, n_trials
        Each member's index in the dataset, and its number of trials.
    convex
        Whether there is one optimum, so that the search can take bold steps.
    """

    groups: Index
    n_trials: Array
    convex: bool

    def __call__(self, values: Array, members: Index) -> Loss:
        """The loss by the free slots, for slot values (B, slots).

        `members` says which of `groups` each row is for. It is sorted, and may repeat.
        """
        ...


# Makes objectives that between them hold every group of a dataset.
Objectives = Callable[[Layout, Counts], Iterable[Objective]]


def choice_loss(odds: Array, slopes: Array, counts: Array) -> Loss:
    """-ln L of counts (B, C, S), given log odds (B, C-1, S) and their slopes (B, P, C-1, S)."""
    if odds.shape[1] == 1:
        # Two responses, the usual case, need a third of the arithmetic.
        odds, slopes, first, second = odds[:, 0], slopes[:, :, 0], counts[:, 0], counts[:, 1]
        n_trials, first_is_likelier = first + second, odds > 0
        size, n_unlikely = np.abs(odds), np.where(first_is_likelier, second, first)
        ratio = np.exp(-size)
        loss = np.vecdot(n_trials, np.log1p(ratio)) + np.vecdot(n_unlikely, size)
        p_unlikely = ratio / (1 + ratio)
        expected = n_trials * p_unlikely
        residual = np.where(first_is_likelier, n_unlikely - expected, expected - n_unlikely)
        weighted = slopes * (expected * (1 - p_unlikely))[:, None]
    else:
        log_p = log_probabilities(odds)
        loss, p = -(counts * log_p).sum(axis=(1, 2)), np.exp(log_p[:, :-1])
        expected = counts.sum(axis=1, keepdims=True) * p
        residual = (expected - counts[:, :-1]).reshape(len(odds), -1)
        centred = slopes - (slopes * p[:, None]).sum(axis=2, keepdims=True)
        flat = (*slopes.shape[:2], residual.shape[1])
        weighted, slopes = (centred * expected[:, None]).reshape(flat), slopes.reshape(flat)
    return Loss(loss, (slopes @ residual[..., None])[..., 0], weighted @ slopes.transpose(0, 2, 1))


class ChoiceLikelihood:
    """The objective for choices: -ln L of a batch's counts, summed over its conditions."""

    def __init__(self, layout: Layout, batch: Batch) -> None:
        self.groups, self.convex = batch.groups, layout.model.convex
        self.n_trials: Array = np.sum(
            [condition.counts.sum(axis=(1, 2)) for condition in batch.conditions], axis=0
        )
        self._n_free = len(layout.free)
        self._parts = [
            (Predictor(layout, condition, inputs), counts)
            for condition, inputs, counts in batch.conditions
        ]
        sizes = [
            array[0].size for part in batch.conditions for array in part.inputs.arrays.values()
        ]
        # The slopes, their weighted copy and a few arrays like the counts are all held at once.
        sizes += [part.counts[0].size * (2 * self._n_free + 4) for part in batch.conditions]
        self._rows_at_once = max(1, _CHUNK_SIZE // max(sizes))

    def _chunks(self, n_rows: int) -> Iterator[slice]:
        for start in range(0, n_rows, self._rows_at_once):
            yield slice(start, start + self._rows_at_once)

    def __call__(self, values: Array, members: Index) -> Loss:
        n_rows, size = len(values), self._n_free
        total = Loss(np.zeros(n_rows), np.zeros((n_rows, size)), np.zeros((n_rows, size, size)))
        for rows in self._chunks(n_rows):
            for predictor, counts in self._parts:
                odds, slopes = predictor.odds_and_slopes(values[rows], members[rows])
                loss = choice_loss(odds, slopes, counts[members[rows]])
                total.value[rows] += loss.value
                total.gradient[rows] += loss.gradient
                total.information[rows] += loss.information
        return total

    def probabilities(self, values: Array) -> Iterator[tuple[int, int, Array]]:
        """Given each member's slot values: (group, condition, (S, C) over all its tallies)."""
        members = np.arange(len(values))
        for predictor, _ in self._parts:
            for rows in self._chunks(len(values)):
                found = predictor.probabilities(values[rows], members[rows])
                for group, p in zip(self.groups[rows].tolist(), found, strict=True):
                    yield group, predictor.condition, p


def choice_likelihoods(layout: Layout, data: Counts) -> Iterator[ChoiceLikelihood]:
    return (ChoiceLikelihood(layout, batch) for batch in batches(layout, data))
