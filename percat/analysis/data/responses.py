"""Which responses are categories, and which rows have none."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from percat.analysis.arrays import Index
from percat.analysis.data.rows import Rows
from percat.errors import PercatError, listed
from percat.tables import Labels, label, match_key, natural_order

MAX_CATEGORIES = 50
# PsychoPy writes a lone key as a list.
_LISTED_KEY = re.compile(r"""\[\s*['"]([^'"]*)['"]\s*\]""")


def read_responses(rows: Rows, meanings: Mapping[str, str]) -> Labels:
    """`meanings` turns responses, such as keys, into categories."""
    names, codes = rows.labels("response")
    meant = {match_key(label(key)): label(value) for key, value in meanings.items()}
    unwrapped = [match[1] if (match := _LISTED_KEY.fullmatch(name)) else name for name in names]
    return Labels([meant.get(match_key(name), name) for name in unwrapped], codes)


def indexes(labels: Labels, categories: Sequence[str]) -> Index:
    """Each row's category, or -1."""
    index = {match_key(name): i for i, name in enumerate(categories)}
    return np.array([index.get(match_key(name), -1) for name in labels.names], np.intp)[
        labels.codes
    ]


def filled(labels: Labels) -> NDArray[np.bool_]:
    return np.array([bool(name) for name in labels.names])[labels.codes]


def settle_categories(rows: Rows, responses: Labels, declared: Sequence[str]) -> list[str]:
    """Those declared or, if none are, those seen. Rows that answer with none are counted."""
    declared = list(filter(None, declared))
    spellings: dict[str, str] = {}
    for name in declared or sorted(filter(None, responses.names), key=natural_order):
        spellings.setdefault(match_key(name), name)
    categories = list(spellings.values())
    if not 2 <= len(categories) <= MAX_CATEGORIES:
        source = "declared" if declared else f"seen in column {rows.header('response')}"
        raise PercatError(
            f"The categories {source} are: {listed(categories) or 'none'}. There must be 2 to "
            f"{MAX_CATEGORIES}. Check --column and --where, or list them with --categories."
        )
    unanswered = indexes(responses, categories) < 0
    counts = np.bincount(responses.codes[unanswered], minlength=len(responses.names)).tolist()
    strays = {name: n for name, n in zip(responses.names, counts, strict=True) if n and name}
    # So many strays are not slips. They are responses whose meaning was not given.
    if 3 * sum(strays.values()) >= (~unanswered).sum() and (
        unanswered.all() or sum(strays.values()) > 5
    ):
        rows.refuse(
            (unanswered & filled(responses)).argmax(),
            "response",
            f"many responses ({listed(strays) or 'blank'}) are not categories "
            f"({listed(categories)}). Say what each means, as in --response "
            f"{next(iter(strays), 'f')}={categories[0]}, or leave them out with --where.",
        )
    for name, n in zip(responses.names, counts, strict=True):
        rows.left_out[f"response {name!r} is not a category" if name else "no response"] += n
    return categories
