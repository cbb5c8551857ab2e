"""The questions that a project asks of the disk, and a record of their answers.

Whatever was worked out from files is still right while each question gets its old answer.
Time stamps would not tell: a cluster's file system may keep only whole seconds.
"""

import json
import os
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from transpile.diagnostics import ScriptError
from transpile.syntax.reading import read_data

_Answer = TypeVar("_Answer")
MOST_FILES = 50_000
_SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


def real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # no file can have this name, as with a NUL in it
        return os.path.abspath(path)


def first_bytes(path: str, limit: int) -> bytes | None:
    """None if it is no regular file, or cannot be read."""
    if os.path.isfile(path):  # reading a pipe could wait for ever
        with suppress(OSError), open(path, "rb") as file:
            return file.read(limit)
    return None


def script_data(path: str) -> bytes | str:
    """A script's bytes, or why it cannot be read."""
    try:
        return read_data(Path(path), path)
    except ScriptError as error:
        return error.diagnostic.message


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def is_empty(folder: str) -> bool:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return next(entries, None) is None
    return True


def tree_of(top: str) -> dict[str, list[str]]:
    """The names of the files in each folder, up to the folder that takes them past MOST_FILES."""
    tree, count = {}, 0
    for folder, names in folders_below(top):
        tree[folder] = names
        if (count := count + len(names)) > MOST_FILES:
            break
    return tree


def folders_below(
    top: str, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each with its files, in order of name, but for version control and installed environments."""
    for parent, folders, files in os.walk(top, onerror=on_error):
        if parent != top and not _ENVIRONMENT_MARKERS.isdisjoint((*folders, *files)):
            folders.clear()
            continue
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        yield parent, sorted(files)


_QUESTIONS: dict[str, Callable[..., object]] = {
    "resolve": real_path,
    "exists": os.path.lexists,
    "is file": os.path.isfile,
    "is folder": os.path.isdir,
    "bytes": first_bytes,
    "script": script_data,
    "is empty": is_empty,
    "names": names_in,
    "tree": tree_of,
}
_NAMES = {question: name for name, question in _QUESTIONS.items()}


class Observations:
    """The questions of one piece of work, each with a digest of its answer."""

    def __init__(self) -> None:
        self._answers: set[tuple[Any, ...]] = set()
        self._consulted: set[Path] = set()
        self._listed: set[Path] = set()
        self._borrowed: set[Observations] = set()

    def ask(self, question: Callable[..., _Answer], path: Path, *limit: int) -> _Answer:
        answer = question(str(path), *limit)
        self._answers.add((_digest(answer), _NAMES[question], str(path), *limit))
        paths = self._listed if question in (is_empty, names_in, tree_of) else self._consulted
        paths.add(path.absolute())
        if isinstance(answer, dict):  # a tree
            self._listed.update(Path(folder).absolute() for folder in answer)
        return answer

    def borrow(self, other: "Observations") -> None:
        """Depend on finished work too."""
        if other not in self._borrowed:
            self._borrowed |= {other, *other._borrowed}

    def consulted(self) -> set[Path]:
        """What was read or looked for. Links are not resolved, since they may be changed."""
        return self._consulted.union(*(one._consulted for one in self._borrowed))

    def listed(self) -> set[Path]:
        """The folders whose names were searched."""
        return self._listed.union(*(one._listed for one in self._borrowed))

    def rest_on(self, paths: Set[Path]) -> bool:
        """Was any of these absolute paths consulted or listed?"""
        every = (self, *self._borrowed)
        return any(paths & one._consulted or paths & one._listed for one in every)

    def records(self) -> frozenset[str]:
        """As text, once the work is finished. Work that scripts share has a record of its own."""
        return frozenset(one._record for one in (self, *self._borrowed) if one._answers)

    @cached_property
    def _record(self) -> str:
        return json.dumps(sorted(self._answers))


class Replay:
    """Asks recorded questions again, each once."""

    def __init__(self) -> None:
        self.holds = cache(self._holds)
        self._answer = cache(lambda name, *arguments: _digest(_QUESTIONS[name](*arguments)))

    def _holds(self, record: str) -> bool:
        return all(self._answer(*question) == digest for digest, *question in json.loads(record))


def _digest(answer: object) -> str:
    if answer is None or isinstance(answer, bool):
        return str(answer)
    return sha256(answer if isinstance(answer, bytes) else ascii(answer).encode()).hexdigest()[:32]
