"""The one exception that users see, and help in wording it."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches


class PercatError(ValueError):
    """Bad input. The message says where, what was found and what would work."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    words = [str(name) for name in names]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def suggest(word: str, options: Iterable[str]) -> str:
    """The remedy for a name that was not recognised: the nearest right one, or the choices."""
    by_folded = {option.casefold(): option for option in options}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]}?"
    return f"Use one of: {listed(by_folded.values(), most=24)}." if by_folded else "Remove it."


def suggest_column(name: str, headers: Iterable[str]) -> str:
    """Only a slip of typing is put right, since a similar header can mean the opposite.

    >>> suggest_column("response", ["trial", "Respnse"])
    'Did you mean Respnse?'
    >>> suggest_column("response", ["trial", "correct_response"])
    'The columns are: correct_response, trial.'
    """
    choices = list(headers)
    if len(slips := [header for header in choices if _is_slip(name, header)]) == 1:
        return f"Did you mean {slips[0]}?"
    # A raw export has too many to list, so those that have the name in them come first.
    choices.sort(key=lambda header: name.casefold() not in header.casefold())
    return f"The columns are: {listed(choices, most=24) or 'none'}."


def _is_slip(typed: str, header: str) -> bool:
    """Whether they differ only in punctuation, or by one letter within a long word."""
    words, other_words = (re.findall(r"[^\W\d_]+|\d+", text.casefold()) for text in (typed, header))
    if words and "".join(words) == "".join(other_words):
        return True
    if len(words) != len(other_words):
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    shorter, longer = sorted(differing[0], key=len)
    # Short words, numbers and first letters carry the meaning: rt_ms, x1, height and weight.
    if len(longer) < 4 or not longer.isalpha() or shorter[0] != longer[0]:
        return False
    blocks = SequenceMatcher(None, shorter, longer).get_matching_blocks()
    return sum(block.size for block in blocks) >= len(longer) - 1
