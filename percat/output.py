"""The folder that a command writes its results to."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from percat.errors import PercatError, listed

# A line has a file's SHA-256 and name, or a subfolder's name and a slash. Those of percat 0.1.0
# have a file's name alone.
FILE_LIST = ".percat-files"
_LINE = re.compile(r"(?:(?P<sha256>[0-9a-f]{64})  )?(?P<name>.+)")
_DRAFTS = ".percat-drafts"
_ELSEWHERE = "Choose another folder with --out."


class OutputFolder:
    """Checked when it is made, so that a long fit does not end in a refusal.

    Use it in a `with`. On leaving, the new files take the place of all that an earlier run wrote,
    so that no stale table passes for a current one. Only what is still byte for byte as percat
    wrote it is replaced or removed.

    Parameters
    ----------
    inputs
        The files and folders that the command reads, which are never touched.
    names
        The files that the command may write, so far as it knows them beforehand.
    """

    def __init__(
        self, path: str | os.PathLike[str], inputs: Iterable[object] = (), names: Iterable[str] = ()
    ) -> None:
        self.path = Path(path)
        require_writable(self.path)
        self._inputs: list[Path] = []
        self._input_identities: set[object] = set()
        self._written: dict[str, str] = {}
        self._subfolders: dict[str, OutputFolder] = {}
        with _reporting_faults(self.path):
            self._earlier, subfolders = _read_list(self.path)
        self._expected = list(names)
        self._earlier_subfolders = {name: OutputFolder(self.path / name) for name in subfolders}
        self.protect(inputs)

    def protect(self, inputs: Iterable[object]) -> None:
        """Add to the inputs. What is not a path, such as a DataFrame, is passed over."""
        paths = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
        self._inputs += paths
        self._input_identities |= {*map(_identity, paths)} - {None}
        with _reporting_faults(self.path):
            self._require_replaceable([*self._earlier, *self._expected])
        for subfolder in self._earlier_subfolders.values():
            subfolder.protect(paths)

    def subfolder(self, name: str, names: Iterable[str] = ()) -> "OutputFolder":
        """A folder of results of its own, which goes when a later run no longer writes it."""
        self._subfolders[name] = OutputFolder(self.path / name, self._inputs, names)
        return self._subfolders[name]

    def write(self, name: str, content: bytes) -> Path:
        """The file appears at the returned path when the `with` ends."""
        self._written[name] = hashlib.sha256(content).hexdigest()
        draft = self.path / _DRAFTS / name
        with _reporting_faults(self.path / name):
            self._require_replaceable([name])
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
        return self.path / name

    def __enter__(self) -> Self:
        shutil.rmtree(self.path / _DRAFTS, ignore_errors=True)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self._replace_earlier()
        finally:
            shutil.rmtree(self.path / _DRAFTS, ignore_errors=True)

    def _require_replaceable(self, names: Iterable[str]) -> None:
        edited = []
        for name in dict.fromkeys(names):
            path = self.path / name
            if not path.exists():
                continue
            # Results may lie in a folder inside the data's without being part of the data.
            within = [self.path / each for each in (Path(name), *Path(name).parents)]
            if self._input_identities.intersection(map(_identity, within)):
                raise PercatError(
                    f"{path} is among this command's inputs, and the results would take its "
                    f"place. {_ELSEWHERE}"
                )
            if path.is_file() and _sha256(path) in (
                self._earlier.get(name),
                self._written.get(name),
            ):
                continue
            if name not in self._earlier:
                raise _not_ours(path)
            edited.append(path)
        if edited:
            raise PercatError(
                f"Changed since percat wrote it, and so not replaced: {listed(edited)}. Move or "
                "rename what you want to keep and delete the rest, or choose another folder with "
                "--out."
            )

    def _replace_earlier(self) -> None:
        # Someone may have edited a file while the command worked.
        with _reporting_faults(self.path):
            self._require_replaceable([*self._earlier, *self._written])
        present, subfolders = dict(self._earlier), {*self._earlier_subfolders, *self._subfolders}
        try:
            for name in self._earlier_subfolders.keys() - self._subfolders.keys():
                self._earlier_subfolders[name]._replace_earlier()
                self._remove_if_empty(Path(name))
                subfolders.remove(name)
            for name in self._earlier.keys() - self._written.keys():
                with _reporting_faults(self.path / name):
                    (self.path / name).unlink(missing_ok=True)
                self._remove_if_empty(Path(name).parent)
                del present[name]
            for name, sha256 in self._written.items():
                with _reporting_faults(self.path / name):
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.path / _DRAFTS / name).replace(self.path / name)
                present[name] = sha256
        finally:
            # Even if a file was open in Excel, so that the next run knows the rest for its own.
            _write_list(self.path, present, subfolders)

    def _remove_if_empty(self, folder: Path) -> None:
        with suppress(OSError):
            for each in [folder, *folder.parents][:-1]:
                (self.path / each).rmdir()


def output_folder(
    out: str | os.PathLike[str] | None, inputs: Iterable[object] = (), names: Iterable[str] = ()
) -> OutputFolder | None:
    return None if out is None else OutputFolder(out, inputs, names)


def require_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise PercatError(f"Cannot write to {folder} ({error.strerror}). {_ELSEWHERE}") from error


def write_to_keep(path: Path, content: bytes) -> Path:
    """For a file that takes no other's place, and that no later run clears away."""
    with _reporting_faults(path):
        if not path.exists():
            path.write_bytes(content)
        elif path.read_bytes() != content:
            raise _not_ours(path)
    return path


def _not_ours(path: Path) -> PercatError:
    return PercatError(f"{path} exists, and percat did not write it as it is now. {_ELSEWHERE}")


@contextmanager
def _reporting_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PercatError(
            f"Cannot write {path} ({error.strerror}). Close it if it is open, and try again."
        ) from error


def _identity(path: Path) -> tuple[int, int | Path] | None:
    """The same for every path to one file, whatever its links and letter case."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    # Some network drives do not number their files.
    return status.st_dev, status.st_ino or path.resolve()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_list(folder: Path) -> tuple[dict[str, str], list[str]]:
    """Each file's SHA-256 as it was written, and the subfolders that have lists of their own."""
    file_list, inside = folder / FILE_LIST, folder.resolve()
    if not file_list.is_file():
        return {}, []
    files, subfolders = {}, []
    for line in _LINE.finditer(file_list.read_text(encoding="utf-8", errors="replace")):
        name, path = line["name"], folder / line["name"]
        if not path.exists() or inside not in path.resolve().parents:
            continue
        if name.endswith("/"):
            subfolders.append(name.removesuffix("/"))
        elif line["sha256"]:
            files[name] = line["sha256"]
        else:
            edited = path.stat().st_mtime_ns > file_list.stat().st_mtime_ns
            files[name] = "" if edited else _sha256(path)
            if name == "report.html":
                subfolders += _unlisted_subfolders(path)
    return files, subfolders


def _unlisted_subfolders(report: Path) -> list[str]:
    """percat 0.1.0 linked to the subfolders that it wrote, or named them after a version."""
    page = report.read_text(encoding="utf-8", errors="replace")
    folders = (found.parent for found in report.parent.glob(f"*/{FILE_LIST}"))
    return [
        folder.name
        for folder in folders
        if not folder.is_symlink()
        and (f'href="{folder.name}/report.html"' in page or "_version-" in folder.name)
    ]


def _write_list(folder: Path, files: dict[str, str], subfolders: Iterable[str]) -> None:
    lines = [f"{files[name]}  {name}\n" for name in sorted(files)]
    lines += [f"{name}/\n" for name in sorted(subfolders)]
    with _reporting_faults(folder / FILE_LIST):
        if lines:
            (folder / FILE_LIST).write_bytes("".join(lines).encode())
        else:
            (folder / FILE_LIST).unlink(missing_ok=True)
