"""Options in the forms in which people give them."""

import logging
from collections.abc import Iterable
from typing import Any, TypeVar

from percat.errors import PercatError

Value = TypeVar("Value")
log = logging.getLogger("percat")


def several(given: object) -> list[Any]:
    """One thing, a list of them, or names with commas between."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return list(given) if isinstance(given, Iterable) else [] if given is None else [given]


def one_value_each(option: str, pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """A name may be repeated, but not with another value."""
    values: dict[str, Value] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise PercatError(
                f"{option} gives {name} two values, {values[name]} and {value}. Keep one."
            )
        values[name] = value
    return values


def say_unused(option: str, why: str) -> None:
    """For an option that does no harm here, so that one script can pass it in every mode."""
    log.warning("%s has no effect %s.", option, why)
