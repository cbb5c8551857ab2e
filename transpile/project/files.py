"""Reads the files around a script, and remembers which paths the answers depend on."""

from __future__ import annotations

import copy
import fnmatch
import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from transpile.diagnostics import ScriptError
from transpile.project import disk
from transpile.project.shared_reads import SharedRead, current_reads
from transpile.syntax.reading import decode, file_refusal
from transpile.syntax.source import Source

if TYPE_CHECKING:
    from transpile.syntax.nodes import Script

_Result = TypeVar("_Result")


class FileLine(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{shown_path(self.path)}:{self.line}"


def shown_path(path: Path) -> Path:
    """From the current folder, if it lies below that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def own_folders(folder: Path) -> list[Path]:
    """An absolute folder and those above it, short of the home and the root, which many share."""
    shared = (Path.home(), Path(folder.anchor))
    return list(takewhile(lambda one: one not in shared, (folder, *folder.parents)))


class Project:
    """The files as one script's analysis sees them. Make a new one to see later changes.

    `unsaved` holds an editor's text for some paths. It stands in for what is on disk, if anything.
    `python` is the interpreter whose installed packages are read.
    """

    def __init__(
        self,
        unsaved: Mapping[Path, str] | None = None,
        python: Path | None = None,
    ) -> None:
        self.python = python
        self.observations = disk.Observations()
        self._unsaved = {
            Path(os.path.realpath(path)): text.encode(errors="surrogateescape")
            for path, text in (unsaved or {}).items()
        }
        self._unsaved_names = {path.name for path in self._unsaved}
        self._shared = current_reads()

    @property
    def consulted(self) -> set[Path]:
        """The absolute paths that were read or looked for, whether they exist or not."""
        return self.observations.consulted()

    @property
    def listed(self) -> set[Path]:
        return self.observations.listed()

    def once(self, work: Callable[..., _Result], *arguments: Hashable) -> _Result:
        """The result of `work(project, *arguments)`, which is called once for a whole run."""

        def first_call() -> SharedRead:
            own = copy.copy(self)
            own.observations = disk.Observations()
            return SharedRead(work(own, *arguments), own.observations)

        read = self._shared.get((self.python, work, *arguments), first_call)
        self.observations.borrow(read.observations)
        result: _Result = read.value
        return result

    def resolve(self, path: Path) -> Path:
        """The absolute path, with symbolic links followed."""
        return Path(self.observations.ask(disk.real_path, path))

    def is_file(self, path: Path) -> bool:
        return self._unsaved_text(path) is not None or self.observations.ask(os.path.isfile, path)

    def exists(self, path: Path) -> bool:
        """Is there anything of this name, even a broken link?"""
        return self._unsaved_text(path) is not None or self.observations.ask(os.path.lexists, path)

    def is_folder(self, path: Path) -> bool:
        return self.observations.ask(os.path.isdir, path)

    def checkout_of(self, folder: Path) -> Path | None:
        """The top of the git checkout that holds an absolute folder."""
        return next((one for one in own_folders(folder) if self.exists(one / ".git")), None)

    def read_bytes(self, path: Path, limit: int) -> bytes | None:
        """A regular file's first `limit` bytes, or None if it cannot be read."""
        if (unsaved := self._unsaved_text(path)) is not None:
            return unsaved[:limit]
        return self.observations.ask(disk.first_bytes, path, limit)

    def read_text(self, path: Path, limit: int) -> str:
        """The same as text, for a search. Empty if the file cannot be read."""
        return (self.read_bytes(path, limit) or b"").decode("utf-8-sig", "replace")

    def read_source(self, path: Path, name: str | None = None) -> Source:
        """A script's text, under `name` in messages. Raises ScriptError, with the cause."""
        name = name or str(path)
        return decode(self.read_data(path, name), name, path)

    def read_data(self, path: Path, name: str) -> bytes:
        """The same before it is decoded."""
        if (unsaved := self._unsaved_text(path)) is not None:
            return unsaved
        data = self.observations.ask(disk.script_data, path)
        if isinstance(data, str):
            raise file_refusal(name, data)
        return data

    def script(self, path: Path) -> Script | None:
        """A script's tree, the same one each time. None if it cannot be read or parsed."""
        return self.once(_parsed, path)

    def glob(self, folder: Path, pattern: str) -> Iterator[Path]:
        """The files that match a shell pattern from a folder, in order of name."""
        return filter(self.is_file, self.matches(folder, pattern))

    def matches(self, folder: Path, pattern: str) -> Iterator[Path]:
        """The same for any kind of path. Its parts after the last wildcard may not exist."""
        parts = Path(pattern).parts
        plain = list(takewhile(set("*?[").isdisjoint, parts))
        folder, rest = folder.joinpath(*plain), parts[len(plain) :]
        if not rest:
            yield folder
            return
        for name in fnmatch.filter(self.names_in(folder), rest[0]):
            if rest[0].startswith(".") or not name.startswith("."):
                yield from self.matches(folder / name, "/".join(rest[1:]))

    def names_in(self, folder: Path) -> list[str]:
        names = self.observations.ask(disk.names_in, folder)
        if not self._unsaved or "\0" in str(folder):
            return names
        real = os.path.realpath(folder)
        below = (path.relative_to(real) for path in self._unsaved if path.is_relative_to(real))
        return sorted({*names, *(part for path in below for part in path.parts[:1])})

    def is_empty(self, folder: Path) -> bool:
        """Or no folder that can be read. Unlike its names, this seldom changes for /tmp."""
        if self._unsaved:
            return not self.names_in(folder)
        return self.observations.ask(disk.is_empty, folder)

    def tree_of(self, top: Path) -> dict[str, list[str]]:
        """The names of the saved files in a folder and in each one below it, up to a limit."""
        return self.observations.ask(disk.tree_of, top)

    def _unsaved_text(self, path: Path) -> bytes | None:
        if not self._unsaved or "\0" in str(path):
            return None
        if path.name not in self._unsaved_names and not os.path.islink(path):
            return None  # most paths, and following each one's folders is slow
        return self._unsaved.get(self.resolve(path))


def _parsed(project: Project, path: Path) -> Script | None:
    from transpile.syntax.parser import parse  # lint needs no parser while its cache holds

    try:
        return parse(project.read_source(path, str(shown_path(path))))
    except (ScriptError, OSError):
        return None
