"""Keep lint's results in the user's cache folder, for as long as their files stay the same.

The scripts of one folder that have the same settings share a cache file. Each result names the
records of what its analysis asked of the disk, and counts if those still get the same answers.
"""

import gzip
import json
import os
import sys
import time
import zlib
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import astuple
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

import transpile
from transpile.diagnostics import Diagnostic
from transpile.driver.files.atomic_writes import FileWrite, content_of, write_file
from transpile.driver.lint_tasks import Linted, LintTask
from transpile.lint.reports import Place, Report
from transpile.project.disk import Replay, folders_below

_SUFFIX = ".json.gz"  # gzip's checksum shows damage that would still be valid JSON
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError)
_SECONDS_KEPT = 30 * 24 * 60 * 60


class _Kept(NamedTuple):
    reports: tuple[Report, ...]
    notes: tuple[Diagnostic, ...]
    records: frozenset[str]


def lint_with_cache(tasks: Sequence[LintTask]) -> Generator[Linted, None, None]:
    """Gives what `lint_all` does. A cache that cannot be read or written only costs time."""
    store = _Store()
    kept = [store.result_of(task) for task in tasks]
    if missing := [task for task, linted in zip(tasks, kept, strict=True) if linted is None]:
        from transpile.driver.lint_batch import lint_observed  # most of a short run's time

        with closing(lint_observed(missing)) as fresh:
            for task, linted in zip(tasks, kept, strict=True):
                if linted is None:
                    linted, records = next(fresh)
                    store.keep(task, linted, records)
                yield linted
        store.save()
    else:
        yield from filter(None, kept)


class _Store:
    def __init__(self) -> None:
        self._files: dict[str, _CacheFile] = {}
        self._replay = Replay()
        self._run = _installation() + _surroundings()

    def result_of(self, task: LintTask) -> Linted | None:
        file = self._file_of(task)
        entry = file.entries.get(task.script.name) if file else None
        if entry is None or not all(map(self._replay.holds, entry.records)):
            return None
        return Linted(task.script, entry.reports, notes=entry.notes)

    def keep(self, task: LintTask, linted: Linted, records: frozenset[str] | None) -> None:
        if records is not None and (file := self._file_of(task)):
            file.entries[task.script.name] = _Kept(linted.reports, linted.notes, records)
            file.is_changed = True

    def save(self) -> None:
        changed = [file for file in self._files.values() if file.is_changed]
        for file in changed:
            with suppress(OSError):  # such as a full disk, or another run that was first
                file.save()
        if changed:
            _remove_old_files(changed[0].path.parent)

    def _file_of(self, task: LintTask) -> "_CacheFile | None":
        """None for repairs, which hold the script's secrets, and for a pipe, which is read once."""
        script, settings = task.script, task.settings
        if task.fix or script.path is None or not os.path.isfile(script.path):
            return None
        folder = script.searched or script.path.parent
        key = ascii((folder, bool(script.searched), settings.selection, settings.packs))
        key += ascii(settings.python)
        if key not in self._files:
            name = sha256((self._run + key).encode()).hexdigest()[:32]
            self._files[key] = _CacheFile(user_cache_path("transpile") / "lint" / (name + _SUFFIX))
        return self._files[key]


class _CacheFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, _Kept] = {}  # by the script's name
        self.is_changed = False
        self._seen: bytes | None = None
        with suppress(*_DAMAGE):
            self._seen = content_of(path)
            self.entries = _entries_in(json.loads(gzip.decompress(self._seen or b"")))

    def save(self) -> None:
        entries = {name: one for name, one in self.entries.items() if os.path.lexists(name)}
        data = gzip.compress(json.dumps(_as_json(entries)).encode(), compresslevel=1)
        write_file(FileWrite(self.path, data, self._seen, new_mode=0o600))


def _as_json(entries: dict[str, _Kept]) -> object:
    """Many scripts have the same records, so these stand once, and go by number."""
    records = sorted({record for entry in entries.values() for record in entry.records})
    numbers = {record: number for number, record in enumerate(records)}
    results = {
        name: [
            [astuple(report) for report in entry.reports],
            [astuple(note) for note in entry.notes],
            [numbers[record] for record in entry.records],
        ]
        for name, entry in entries.items()
    }
    return [records, results]


def _entries_in(content: Any) -> dict[str, _Kept]:
    records, results = content
    return {
        name: _Kept(
            tuple(map(_report, reports)),
            tuple(Diagnostic(*note) for note in notes),
            frozenset(records[number] for number in numbers),
        )
        for name, (reports, notes, numbers) in results.items()
    }


def _report(fields: list[Any]) -> Report:
    rule, severity, message, place, advice, labels, when, fix = fields
    places = tuple(map(_place, labels))
    return Report(rule, severity, message, _place(place), advice, places, tuple(when), fix)


def _place(fields: list[Any]) -> Place:
    path, line, column, end_line, end_column, excerpt, label = fields
    return Place(path, line, column, end_line, end_column, tuple(excerpt), label)


def _surroundings() -> str:
    """Paths are looked up from the current folder, and a search upward stops at the home."""
    return ascii((os.path.realpath(os.curdir), os.path.expanduser("~")))


def _installation() -> str:
    """A checkout's code changes while its version stays, so the files themselves count too."""
    stamps = [
        (name, (status := os.stat(os.path.join(folder, name))).st_size, status.st_mtime_ns)
        for folder, names in folders_below(transpile.__path__[0])
        for name in names
    ]
    return ascii((transpile.__version__, sys.version, sys.prefix, stamps))


def _remove_old_files(folder: Path) -> None:
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _SECONDS_KEPT:
                path.unlink()
