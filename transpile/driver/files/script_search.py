"""Find the scripts that the given paths stand for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.emit.header import read_generated
from transpile.project import Project
from transpile.project.disk import folders_below
from transpile.syntax.reading import decode
from transpile.syntax.script_files import SCRIPT_SUFFIXES, shell_command
from transpile.syntax.source import Source


@dataclass(frozen=True)
class InputScript:
    """One script: a file, or the bytes of standard input."""

    path: Path | None
    relative: Path  # its place under an output folder
    data: bytes = b""
    searched: Path | None = field(default=None, compare=False)  # the folder that it was found in
    stands_for: Path | None = None  # the file whose place and name standard input takes

    @classmethod
    def from_stdin(cls, data: bytes, stands_for: Path | None = None) -> InputScript:
        return cls(None, Path("stdin"), data, stands_for=stands_for)

    @classmethod
    def for_folder(cls, error: Diagnostic) -> InputScript:
        """Stands in a result for a folder that could not be searched."""
        return cls(Path(error.path), Path())

    def read(self, project: Project) -> Source:
        """Raises ScriptError."""
        return decode(self.read_data(project), self.name, self.place)

    def read_data(self, project: Project) -> bytes:
        return project.read_data(self.path, self.name) if self.path else self.data

    @property
    def place(self) -> Path | None:
        """Where its settings and the files around it are looked for."""
        return self.path or self.stands_for

    @property
    def name(self) -> str:
        """As shown in messages."""
        return "<stdin>" if self.place is None else str(self.place)


def find_scripts(
    paths: Iterable[Path],
    select: Callable[[Sequence[InputScript]], list[InputScript]] = list,
    also: Callable[[str], bool] = lambda path: False,
) -> tuple[list[InputScript], list[Diagnostic]]:
    """Each script once, in a fixed order, and an error for each folder that cannot be used.

    A path that is no folder counts as a script, so that reading it reports what is wrong.
    `select` may leave some out, before their places under an output folder are settled.
    `also` picks further files in a folder.
    """
    found: dict[str, InputScript] = {}
    errors: list[Diagnostic] = []

    def is_wanted(path: str) -> bool:
        return also(path) or is_script(path)

    for given in paths:
        if os.path.isdir(given):
            known_errors = len(errors)
            start = len(given.parts)
            scripts = [
                InputScript(path, Path(*path.parts[start:]), searched=given)
                for path in map(Path, filter(is_wanted, _search(given, errors)))
            ]
            if not scripts and len(errors) == known_errors:
                errors.append(Diagnostic("error", "no shell scripts in this folder", str(given)))
        else:
            scripts = [InputScript(given, Path(given.name))]
        for script in scripts:
            folder, name = os.path.split(script.name)
            found.setdefault(os.path.join(os.path.realpath(folder), name), script)
    selected = set(select([*found.values()]))
    return _kept_apart({path: one for path, one in found.items() if one in selected}), errors


def is_script(path: Path | str) -> bool:
    """Does a search of its folder pick this file?"""
    suffix = os.path.splitext(path)[1]
    if suffix in SCRIPT_SUFFIXES:
        # A broken link is picked, to be reported. A pipe would block its reader.
        return os.path.isfile(path) or not os.path.exists(path)
    if suffix == ".py" or not os.path.isfile(path):  # a shebang there is a stray copy
        return False
    try:
        with open(path, "rb") as file:
            shell, _ = shell_command(file.readline(256).decode("utf-8-sig", "replace"))
    except OSError:
        return False
    return shell in ("sh", "bash", "dash")


def is_folded_launcher(path: Path | None) -> bool:
    earlier = read_generated(path) if path else None
    return earlier is not None and earlier.is_folded


def _search(folder: Path, errors: list[Diagnostic]) -> Iterator[str]:
    def report(error: OSError) -> None:
        message = f"cannot search this folder: {error.strerror}"
        errors.append(Diagnostic("error", message, str(Path(error.filename))))

    for parent, names in folders_below(str(folder), report):
        yield from (os.path.join(parent, name) for name in names)


def _kept_apart(found: dict[str, InputScript]) -> list[InputScript]:
    """Where two scripts would share a place (a/run.sh, b/run.sh), mirror their common folder."""
    scripts = list(found.values())
    if len({script.relative for script in scripts}) == len(scripts):
        return scripts
    root = os.path.commonpath([os.path.dirname(path) for path in found])
    return [replace(one, relative=Path(path).relative_to(root)) for path, one in found.items()]
