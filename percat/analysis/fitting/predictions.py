"""A model's predictions, with the guesses that every model shares."""

from functools import partial

import numpy as np

from percat.analysis.arrays import Array, Mask
from percat.analysis.data.structure import CategoryStructure
from percat.analysis.fitting.layout import Layout
from percat.analysis.fitting.preparation import Inputs, prepare, stacked
from percat.analysis.models.base import Derivatives, Model, Values


def predict(
    layout: Layout, values: Array, structure: CategoryStructure, condition: int = 0
) -> Array:
    """Response probabilities (B, S, C) for slot values (B, slots).

    Where what is known differs by row, a row that knows too little is an even guess.
    """
    model, space = layout.model, layout.space
    if structure.differs_by_row and not model.usable_rows(structure, space).any():
        n_responses = len(space.categories)
        return np.full((len(values), len(structure.stimuli), n_responses), 1 / n_responses)
    inputs = stacked([prepare(layout, structure)])
    odds, _ = log_odds(model, layout.by_name(values, condition), inputs, layout.tasks[condition])
    return np.exp(log_probabilities(odds)).transpose(0, 2, 1)


def log_probabilities(odds: Array) -> Array:
    """From log odds (B, C-1, S) to (B, C, S)."""
    logits: Array = np.concatenate([odds, np.zeros_like(odds[:, :1])], axis=1)
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return logits


def log_odds(
    model: Model, values: Values, inputs: Inputs, task: str, *, lapses: bool = True
) -> tuple[Array, Derivatives]:
    """The log odds of each response. `lapses=False` saves time where `lapse` is fixed at 0."""
    odds, derivatives = model.log_odds(values, inputs.arrays, task)
    if inputs.guessed is not None:
        odds, derivatives = _with_guessed_rows(odds, derivatives, inputs.guessed)
    if lapses:
        odds, derivatives = _with_lapses(odds, derivatives, values["lapse"][..., None])
    return odds, derivatives


def _with_guessed_rows(odds: Array, inner: Derivatives, guessed: Mask) -> tuple[Array, Derivatives]:
    def zeroed(name: str) -> Array:
        return np.where(guessed[:, None, None], 0.0, inner[name]())

    return np.where(guessed[:, None], 0.0, odds), {name: partial(zeroed, name) for name in inner}


def _with_lapses(odds: Array, inner: Derivatives, lapse: Array) -> tuple[Array, Derivatives]:
    """On a share `lapse` of trials, the response is an even guess."""
    log_p = log_probabilities(odds)
    n = log_p.shape[1]
    earnest = np.log1p(-lapse) + log_p
    with np.errstate(divide="ignore"):
        mixed = np.logaddexp(earnest, np.log(lapse / n))

    def against_last(slopes: Array) -> Array:
        return slopes[:, :, :-1] - slopes[:, :, -1:]

    def chained(name: str) -> Array:
        slopes = inner[name]()
        slopes = np.concatenate([slopes, np.zeros_like(slopes[:, :, :1])], axis=2)
        mean = (slopes * np.exp(log_p)[:, None]).sum(axis=2, keepdims=True)
        return against_last((slopes - mean) * np.exp(earnest - mixed)[:, None])

    derivatives: Derivatives = {name: partial(chained, name) for name in inner}
    # With no lapses a hopeless response has an unbounded slope, which is capped.
    derivatives["lapse"] = lambda: against_last(
        ((1 / n - np.exp(log_p)) * np.exp(np.minimum(-mixed, 30)))[:, None]
    )
    return mixed[:, :-1] - mixed[:, -1:], derivatives
