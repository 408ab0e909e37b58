"""What lies in a folder of someone's data, and which of it may be a table."""

import os
from pathlib import Path
from typing import NamedTuple

from percat.output import FILE_LIST
from percat.records import CSV_SUFFIX, JSON_SUFFIX
from percat.tables import foreign, natural_order

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".iqdat", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xls", *foreign.SUFFIXES),
}
# macOS leaves ._ files on memory sticks, and Office leaves ~$ files beside open ones.
_NEVER_THE_USERS = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
IN_A_SUBFOLDER = "it is in a subfolder. To read it too, name that folder as well."


class Contents(NamedTuple):
    """`deeper` are in subfolders, where people put pilots, backups and those they excluded."""

    tables: list[Path]
    deeper: list[Path]
    reasons: dict[Path, str]


def contents(folder: Path) -> Contents:
    found = Contents([], [], {})
    for place, folders, names in os.walk(folder):
        here = Path(place)
        folders[:] = sorted(name for name in folders if not name.startswith(_NEVER_THE_USERS))
        if here != folder and FILE_LIST in names:
            found.reasons[here] = "this folder holds results that percat wrote."
            folders.clear()
            continue
        for name in sorted(names, key=natural_order):
            path = here / name
            if name.startswith(_NEVER_THE_USERS):
                continue
            if path.suffix.lower() not in _TABLE_SUFFIXES:
                found.reasons[path] = "by its ending it is no table. If it is one, name the file."
            elif here == folder or name.endswith(CSV_SUFFIX):
                found.tables.append(path)
            else:
                found.deeper.append(path)
    return found


def tables_beside_sessions(folder: Path) -> list[Path]:
    found = contents(folder)
    paths = (*found.tables, *found.deeper)
    return [path for path in paths if not path.name.endswith((CSV_SUFFIX, JSON_SUFFIX))]
