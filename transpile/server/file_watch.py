"""Finds out which of the files that lint has read have changed, on disk or in the editor."""

import os
import stat
import time
from collections.abc import Iterable, Mapping, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

from transpile.project import Project
from transpile.project.disk import Replay
from transpile.syntax.reading import MAX_BYTES

_CLOCK_TICK = 0.02  # seconds by which a file's time may lag behind the clock


class _Stamp(NamedTuple):
    inode: int
    size: int = 0
    times: tuple[int, ...] = ()


_UNSURE = _Stamp(-1)  # for what changed while it was being read; no later stamp equals it


class _Seen(NamedTuple):
    real_path: Path
    stamp: _Stamp | None


class FileWatch:
    """Compares the files themselves, since not every editor reports changes on disk."""

    def __init__(self) -> None:
        self._files: dict[Path, _Seen] = {}
        self._folders: dict[Path, _Seen] = {}  # those whose names were searched
        self._unsaved: Mapping[Path, str] = {}

    def add(self, project: Project, started: float) -> None:
        """Watch what a project has read since that time."""
        # A file may have gone since it was read. In a busy folder that is too common to assume.
        none_has_gone = cache(lambda: all(map(Replay().holds, project.observations.records())))
        for watched, paths in ((self._files, project.consulted), (self._folders, project.listed)):
            for path in paths.difference(watched):
                stamp = _stamp(path, listed=watched is self._folders)
                if stamp is None:
                    is_sure = not _is_changed_since(path.parent, started) or none_has_gone()
                else:
                    is_sure = not (stamp.times and _is_changed_since(path, started))
                watched[path] = _Seen(_real_path(path), stamp if is_sure else _UNSURE)

    def take_changed(self, unsaved: Mapping[Path, str]) -> set[Path]:
        """These are no longer watched. `unsaved` has the editor's texts, by their real paths."""
        edited = set(self._edited(unsaved))
        self._unsaved = unsaved
        with_new_names = {one for path in edited if not path.exists() for one in path.parents}
        changed = {
            path
            for path, seen in self._files.items()
            if seen.real_path in edited or seen.stamp != _stamp(path, listed=False)
        }
        changed.update(
            path
            for path, seen in self._folders.items()
            if seen.real_path in with_new_names or seen.stamp != _stamp(path, listed=True)
        )
        return self._take(changed)

    def take_all_but(self, needed: Set[Path]) -> set[Path]:
        return self._take({*self._files, *self._folders} - needed)

    def _take(self, paths: set[Path]) -> set[Path]:
        for path in paths:
            self._files.pop(path, None)
            self._folders.pop(path, None)
        return paths

    def _edited(self, unsaved: Mapping[Path, str]) -> Iterable[Path]:
        """Opening or closing a file is no edit, if the disk has the same text."""
        for path in {*self._unsaved, *unsaved}:
            texts = {self._unsaved.get(path), unsaved.get(path)}
            if len(texts) > 1 and texts != {None, _saved_text(path)}:
                yield path


def _saved_text(path: Path) -> str | None:
    data = Project().read_bytes(path, MAX_BYTES)
    return None if data is None else data.decode(errors="surrogateescape")


def _real_path(path: Path) -> Path:
    return path if "\0" in str(path) else Path(os.path.realpath(path))


def _status(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _stamp(path: Path, listed: bool) -> _Stamp | None:
    if (status := _status(path)) is None:
        return None
    if stat.S_ISDIR(status.st_mode) and not listed:  # such as .git, whose files do not matter
        return _Stamp(status.st_ino)
    return _Stamp(status.st_ino, status.st_size, (status.st_mtime_ns, status.st_ctime_ns))


def _is_changed_since(path: Path, started: float) -> bool:
    if (status := _status(path)) is None:
        return False
    # A cluster's file system may keep only whole seconds.
    lag = _CLOCK_TICK + (1 if status.st_ctime.is_integer() else 0)
    return started - lag <= status.st_ctime <= time.time()
