"""Options in the forms in which people give them."""

from collections.abc import Iterable
from typing import Any


def several(given: object) -> list[Any]:
    """One thing, a list of them, or names with commas between."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return list(given) if isinstance(given, Iterable) else [] if given is None else [given]
