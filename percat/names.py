"""Keep the names that users choose apart from those of percat's own columns."""

from collections.abc import Iterable, Mapping, Sequence

from percat.tables.table import header_key


def headers_beside(ours: Iterable[object], chosen: Iterable[str], role: str) -> dict[str, str]:
    """The header of each of a user's columns, in a table that also has `ours`.

    Ours keep their names, so that a script finds them in every study.

    >>> headers_beside(["participant", "accuracy"], ["age", "Accuracy"], "question")
    {'age': 'age', 'Accuracy': 'question_Accuracy'}
    """
    headers = {name: name for name in chosen}
    our_keys = set(map(header_key, ours))
    taken = our_keys | set(map(header_key, headers))
    for name in headers:
        if header_key(name) in our_keys:
            while header_key(headers[name]) in taken:
                headers[name] = f"{role}_{headers[name]}"
            taken.add(header_key(headers[name]))
    return headers


def columns_beside(
    ours: Iterable[object], rows: Sequence[Mapping[str, str]], role: str
) -> dict[str, list[str]]:
    """Rows of a user's values as columns under those headers, blank where a row has none."""
    headers = headers_beside(ours, (name for row in rows for name in row), role)
    return {header: [row.get(name, "") for row in rows] for name, header in headers.items()}
