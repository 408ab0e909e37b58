"""Which responses are categories, and which rows have none."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from percat.analysis.arrays import Index
from percat.analysis.data.request import Scoring
from percat.analysis.data.trials import NONE
from percat.errors import PercatError, listed
from percat.tables import Labels, Table, label, match_key, natural_order

MAX_CATEGORIES = 50
# PsychoPy writes a lone key as a list.
_LISTED_KEY = re.compile(r"""\[\s*['"]([^'"]*)['"]\s*\]""")


def read_responses(table: Table, meanings: Mapping[str, str]) -> Labels:
    """`meanings` turns responses, such as keys, into categories."""
    names, codes = table.labels("response")
    meant = {match_key(label(key)): label(value) for key, value in meanings.items()}
    unwrapped = [match[1] if (match := _LISTED_KEY.fullmatch(name)) else name for name in names]
    return Labels([meant.get(match_key(name), name) for name in unwrapped], codes)


def category_indexes(labels: Labels, categories: Sequence[str]) -> Index:
    """Each row's category, or NONE."""
    index = {match_key(name): i for i, name in enumerate(categories)}
    by_name = np.array([index.get(match_key(name), NONE) for name in labels.names], np.intp)
    return by_name[labels.codes]


def names_in(labels: Labels, rows: np.ndarray) -> list[str]:
    """The names, other than the blank, that these rows have."""
    used = np.flatnonzero(np.bincount(labels.codes[rows]))
    return [labels.names[code] for code in used if labels.names[code]]


def settle_categories(table: Table, seen: Sequence[str], declared: Sequence[str]) -> list[str]:
    """Those declared or, if none are, the responses seen."""
    declared = list(filter(None, declared))
    spellings: dict[str, str] = {}
    for name in declared or sorted(seen, key=natural_order):
        spellings.setdefault(match_key(name), name)
    categories = list(spellings.values())
    if not 2 <= len(categories) <= MAX_CATEGORIES:
        source = "declared" if declared else f"seen in column {table.column('response').header}"
        raise PercatError(
            f"The categories {source} are: {listed(categories) or 'none'}. There must be 2 to "
            f"{MAX_CATEGORIES}. Check --column and --where, or list them with --categories."
        )
    return categories


def keep_answered(
    table: Table, responses: Labels, categories: Sequence[str], scoring: Scoring
) -> Index:
    """Each row's response as a category. Rows that answer with none are no longer scored."""
    chosen = category_indexes(responses, categories)
    unanswered = scoring.rows & (chosen == NONE)
    if not unanswered.any():
        return chosen
    stray = unanswered & responses.filled()
    n_strays, n_answered = stray.sum(), (scoring.rows & ~unanswered).sum()
    # So many strays are not slips. They are responses whose meaning was not given.
    if not n_answered or (n_strays > 5 and 3 * n_strays >= n_answered):
        strays = names_in(responses, stray)
        table.refuse(
            stray.argmax(),
            "response",
            f"many responses ({listed(strays) or 'blank'}) are not categories "
            f"({listed(categories)}). Say what each means, as in --response "
            f"{next(iter(strays), 'f')}={categories[0]}, or leave them out with --where.",
        )
    for name, n_rows in zip(
        responses.names, np.bincount(responses.codes[unanswered]), strict=False
    ):
        if n_rows:
            reason = f"response {name!r} is not a category" if name else "no response"
            scoring.left_out[reason] += int(n_rows)
    scoring.rows = scoring.rows & ~unanswered
    return chosen
