"""Copy a study file, to make it one's own."""

import re
from pathlib import Path

from percat.commands import PathLike
from percat.errors import PercatError
from percat.study import BUILTIN_FOLDER, load_study


def new(name: PathLike, *, source: PathLike = "nosofsky1991-exp1") -> Path:
    """Copy a study, with its tables and images, to NAME.toml. Nothing is ever replaced."""
    study = load_study(source)
    path = Path(f"{str(name).removesuffix('.toml')}.toml")
    text = study.path.read_bytes()
    notes = re.split(rb"(?m)^(?=# \[)", (BUILTIN_FOLDER / "notes.txt").read_bytes())
    extras = [note for note in notes[1:] if note[2:].split(b"\n")[0] not in text]
    files = {
        path: text if text.startswith(notes[0]) else b"".join([notes[0], text, b"\n", *extras])
    }
    files |= {path.parent / file: (study.path.parent / file).read_bytes() for file in study.files}
    for target, content in files.items():
        if target.exists() and (target == path or target.read_bytes() != content):
            raise PercatError(f"{target} exists already. Choose another name or folder.")
    try:
        for target, content in files.items():
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
    except OSError as error:
        raise PercatError(
            f"Cannot write {path} ({error.strerror}). Choose another place."
        ) from error
    return path
