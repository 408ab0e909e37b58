"""Responses that are written in another code than the categories, and codes for a missed trial."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array, Index
from percat.analysis.data.trials import NONE, PARTICIPANT
from percat.errors import PercatError, listed
from percat.tables import Labels, Table

_WHOLE = re.compile(r"-?\d{1,9}")
_MISSED = re.compile(
    r"time[d]?[ _-]?out|miss(ed|ing)?|no[ _-]?(response|resp|answer|key)|too[ _-]?(slow|late)|[.-]",
    re.IGNORECASE,
)
_NINES = re.compile(r"9+")
# Below this share of all responses, a 0 beside 1 and 2 is as likely a missed trial as a category.
_RARE = 0.15


def without_missed_codes(table: Table, totals: dict[str, float]) -> list[str]:
    """The categories, where only the responses give them. `totals` counts each response."""
    names = [name for name in totals if not _MISSED.fullmatch(name)]
    if len(names) < 2:
        return list(totals)
    numbers = {int(name): name for name in names if _WHOLE.fullmatch(name)}
    # A scale from -3 to 3 mirrors its negative numbers, and one from 1 to 9 leads up to its 9.
    is_mirrored = 1 in numbers and -1 in numbers and 2 in numbers and -2 in numbers
    codes = [
        name
        for number, name in numbers.items()
        if (number < 0 and not is_mirrored and number + 1 not in numbers)
        or (_NINES.fullmatch(name) and number - 1 not in numbers)
        or (number == 0 and 1 not in numbers and -1 not in numbers)
    ]
    # The farthest go first, so that -1, 1 and 99 leave -1 and 1.
    for code in sorted(codes, key=lambda name: -abs(int(name))):
        if len(names) > 2:
            names.remove(code)
    if len(names) > 2 and not is_mirrored:
        rare_zero = "0" in names and totals["0"] < _RARE * 3 / len(names) * sum(totals.values())
        if doubtful := "-1" if "-1" in names else "0" if rare_zero else "":
            others = [name for name in names if name != doubtful]
            raise PercatError(
                f"{table.source}, column {table.column('response').header}: {doubtful} could be a "
                "category, or the code of a missed trial. List the categories, with or without "
                f"it: --categories {','.join(others[:12])}"
            )
    return names


def check_codes(
    table: Table,
    responses: Labels,
    chosen: Index,
    categories: Sequence[str],
    weights: Array,
    *,
    certain: bool,
) -> None:
    """Refuse responses whose meaning was not given, even if they are one person's or one file's.

    `weights` is 0 in rows that are not scored. `certain` says that the categories were listed,
    rather than gathered from the same rows.
    """
    stray = (chosen == NONE) & responses.filled() & (weights > 0)
    numbers = _consecutive_numbers(categories)
    may_be_mixed = not certain and len(numbers) > 2
    if not (stray.any() or may_be_mixed):
        return
    coder, size = _coders(table), len(categories) + 1
    n_coders = int(coder.max()) + 1
    # The first column takes the rows with no category, and is dropped.
    places = coder * size + (chosen + 1)
    counts = np.bincount(places, weights, n_coders * size).reshape(-1, size)[:, 1:]
    if numbers:
        ordered = counts[:, np.argsort(numbers)]
        _refuse_shifted(table, responses, weights, coder, ordered, sorted(numbers))
        if may_be_mixed:
            _refuse_mixed(table, coder, ordered > 0, sorted(numbers))

    # So many strays are not slips, least of all from someone who never gives some category.
    n_strays, n_answered = np.bincount(coder[stray], weights[stray], n_coders), counts.sum(axis=1)
    suspects = (n_strays > 5) & (3 * n_strays >= n_answered) & ~counts.all(axis=1)
    if not n_answered.any() or (n_strays.sum() > 5 and 3 * n_strays.sum() >= n_answered.sum()):
        suspects[:] = True
    if suspects.any() and (refused := stray & suspects[coder]).any():
        strays = [responses.names[code] for code in np.unique(responses.codes[refused])]
        table.refuse(
            refused.argmax(),
            "response",
            f"many responses ({listed(strays)}) are not categories ({listed(categories)}). Say "
            f"what each means, as in --response {strays[0]}={categories[0]}, or leave them out "
            f"with --where response!={strays[0]}.",
        )


def _consecutive_numbers(categories: Sequence[str]) -> list[int]:
    """The categories as numbers, if they are a run such as 1, 2, 3."""
    if not all(map(_WHOLE.fullmatch, categories)):
        return []
    numbers = [int(name) for name in categories]
    return numbers if max(numbers) - min(numbers) + 1 == len(numbers) else []


def _coders(table: Table) -> Index:
    """Rows with the same number were logged together, and so in one code."""
    coder = table.origin_of_row
    for column in (PARTICIPANT, "session"):
        if column in table:
            names, codes = table.labels(column, blanks=[""])
            coder = pd.factorize(coder * len(names) + codes)[0] if coder.any() else codes
    return coder


def _refuse_shifted(
    table: Table,
    responses: Labels,
    weights: Array,
    coder: Index,
    counts: np.ndarray,
    numbers: list[int],
) -> None:
    """Whoever counts from 0 gives a number just before the categories, and never the last one."""
    for shift, outside, far_end in ((-1, numbers[0] - 1, -1), (1, numbers[-1] + 1, 0)):
        rows = responses.equals(str(outside)) & (weights > 0)
        n_outside = np.bincount(coder, weights * rows, len(counts))
        suspects = counts[:, far_end] == 0
        if len(numbers) > 2:
            # On a longer scale it is common to leave an end unused, and to miss a few trials.
            suspects &= 3 * len(numbers) * n_outside >= counts.sum(axis=1)
        if (refused := rows & suspects[coder]).any():
            meanings = " ".join(f"--response {number + shift}={number}" for number in numbers)
            table.refuse(
                refused.argmax(),
                "response",
                f"{_who(table, refused.argmax())}'s responses seem to be coded "
                f"{listed(number + shift for number in numbers)}, and the categories are "
                f"{listed(numbers)}. If everyone's are, add {meanings}. If only some are, recode "
                f"those in the file. If {outside} is a missed trial, add --where "
                f"response!={outside}.",
            )


def _refuse_mixed(table: Table, coder: Index, used: np.ndarray, numbers: list[int]) -> None:
    """With 0/1 from some people and 1/2 from others, there only seem to be three categories."""
    lower, upper = np.all(used[:, :-1], axis=1), np.all(used[:, 1:], axis=1)
    if lower.any() and upper.any() and not (used[:, 0] & used[:, -1]).any():
        row, other_row = lower[coder].argmax(), upper[coder].argmax()
        table.refuse(
            row,
            "response",
            f"{_who(table, row)} answers {listed(numbers[:-1])}, but {_who(table, other_row)} "
            f"answers {listed(numbers[1:])}. Recode the file so that a number has one meaning or, "
            f"if it has, add --categories {','.join(map(str, numbers))}.",
        )


def _who(table: Table, row: np.integer) -> str:
    names, codes = table.labels(PARTICIPANT, blanks=[""])
    return f"participant {names[codes[row]]}"
