"""Find the scripts that the given paths stand for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from transpile.diagnostics import Diagnostic

SCRIPT_SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch", ".sub", ".pbs")

_SHELL_SHEBANG = re.compile(
    rb"(?:\xef\xbb\xbf)?#![ \t]*(?:\S*/env[ \t]+(?:-\S+[ \t]+|\w+=\S*[ \t]+)*)?"
    rb"(?:\S*/)?(?:ba|da)?sh(?:\s|$)"
)
_SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


@dataclass(frozen=True)
class Input:
    """One script: a file, or the bytes of standard input."""

    path: Path | None
    relative: Path  # its place under an output folder
    data: bytes = b""
    searched: Path | None = field(default=None, compare=False)  # the folder that it was found in

    @classmethod
    def from_stdin(cls, data: bytes) -> Input:
        return cls(None, Path("stdin"), data)

    @property
    def name(self) -> str:
        """As shown in messages."""
        return "<stdin>" if self.path is None else str(self.path)


def find_scripts(
    paths: Iterable[Path], select: Callable[[Sequence[Input]], list[Input]] = list
) -> tuple[list[Input], list[Diagnostic]]:
    """Each script once, in a fixed order, and an error for each folder that cannot be used.

    A path that is no folder counts as a script, so that reading it reports what is wrong.
    `select` may leave some out, before their places under an output folder are settled.
    """
    found: dict[str, Input] = {}
    errors: list[Diagnostic] = []
    real_folder = cache(os.path.realpath)
    for given in paths:
        if os.path.isdir(given):
            known_errors = len(errors)
            start = len(given.parts)
            scripts = [
                Input(path, Path(*path.parts[start:]), searched=given)
                for path in _search(given, errors)
            ]
            if not scripts and len(errors) == known_errors:
                errors.append(Diagnostic("error", "no shell scripts in this folder", str(given)))
        else:
            scripts = [Input(given, Path(given.name))]
        for script in scripts:
            folder, name = os.path.split(script.name)
            found.setdefault(os.path.join(real_folder(folder), name), script)
    selected = set(select([*found.values()]))
    return _kept_apart({path: one for path, one in found.items() if one in selected}), errors


def is_script(path: Path) -> bool:
    """Does a search of its folder pick this file?"""
    if path.suffix in SCRIPT_SUFFIXES:
        # A broken link is picked, to be reported. A pipe would block its reader.
        return os.path.isfile(path) or not os.path.exists(path)
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return _SHELL_SHEBANG.match(file.readline(256)) is not None
    except OSError:
        return False


def _search(folder: Path, errors: list[Diagnostic]) -> Iterator[Path]:
    def report(error: OSError) -> None:
        message = f"cannot search this folder: {error.strerror}"
        errors.append(Diagnostic("error", message, str(Path(error.filename))))

    for parent, folders, files in os.walk(folder, onerror=report):
        if parent != str(folder) and not _ENVIRONMENT_MARKERS.isdisjoint((*folders, *files)):
            folders.clear()
            continue
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        yield from filter(is_script, (Path(parent, name) for name in sorted(files)))


def _kept_apart(found: dict[str, Input]) -> list[Input]:
    """Where two scripts would share a place (a/run.sh, b/run.sh), mirror their common folder."""
    scripts = list(found.values())
    if len({script.relative for script in scripts}) == len(scripts):
        return scripts
    root = os.path.commonpath([os.path.dirname(path) for path in found])
    return [replace(one, relative=Path(path).relative_to(root)) for path, one in found.items()]
