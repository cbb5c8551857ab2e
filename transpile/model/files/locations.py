"""Finds the files that a launch names.

A script seldom says where it is started, so its own folder and each one above it is tried.
"""

import os
import re
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path, PurePath
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.script_names import is_start_folder
from transpile.project import Project
from transpile.project.repository import folders_to_top, project_top

_Result = TypeVar("_Result")
FILE_NAME = re.compile(r"\.[A-Za-z]\w*\Z")
_ANOTHER_START = Path("/a/folder/that/is/far/from/any/script")


class PathTarget(NamedTuple):
    """Where a path leads, if the job is started in one folder."""

    path: Path  # absolute
    start: Path
    written: str  # the path, or its known end
    anchored: bool  # it does not depend on `start`
    guessed: bool  # it begins with a folder that is not known, for which `start` stands in


def per_launch(work: Callable[[Job, Launch], _Result]) -> Callable[[Job, Launch], _Result]:
    """Keep the result for as long as the launch lives, since many rules ask for it."""
    results: WeakKeyDictionary[Launch, _Result] = WeakKeyDictionary()

    @wraps(work)
    def remembered(job: Job, launch: Launch) -> _Result:
        if launch not in results:
            results[launch] = work(job, launch)
        return results[launch]

    return remembered


def repository(job: Job) -> Path | None:
    folders = start_folders(job)
    return project_top(job.project, folders[0]) if folders else None


def start_folders(job: Job) -> Sequence[Path]:
    """The script's folder, and those above it in its repository."""
    own = job.script.source.path
    return job.project.once(_start_folders, own) if own else ()


def _start_folders(project: Project, script: Path) -> Sequence[Path]:
    folders = project.resolve(script).parents
    inside = folders_to_top(project, folders[0])
    return inside or [one for one in folders if one in (folders[0], Path.cwd())]


def path_targets(job: Job, path: ir.Value, folder: ir.Value) -> list[PathTarget]:
    """Where a path without choices may lead from a working folder. Empty if its name is unknown."""
    found: dict[Path, PathTarget] = {}
    from_afar = _target(path, folder, _ANOTHER_START)
    for start in start_folders(job):
        written, _ = _known_end(path, start)
        if not written or "\0" in written:
            return []
        target, known = _target(path, folder, start)
        anchored = from_afar == (target, True)
        found.setdefault(target, PathTarget(target, start, written, anchored, not known))
    return list(found.values())


def _target(path: ir.Value, folder: ir.Value, start: Path) -> tuple[Path, bool]:
    name, known = _known_end(path, start)
    if known and not os.path.isabs(name):
        below, known = _known_end((*folder, ir.Text("/")), start)
        name = below + name
    return Path(os.path.normpath(start / name)), known


def _known_end(value: ir.Value, start: Path) -> tuple[str, bool]:
    """The parts of a path that follow the last unknown one, and whether that is all of them."""
    text, known = "", True
    for piece in value:
        if (part := _known_text(piece, start)) is None:
            text, known = "", False
        else:
            text += part
    return (text, True) if known else (text.partition("/")[2].lstrip("/"), False)


def _known_text(piece: ir.Piece, start: Path) -> str | None:
    if isinstance(piece, ir.Text):
        return piece.text
    if is_start_folder(piece):
        return str(start)
    if isinstance(piece, ir.Operation) and piece.operator in ("abspath", "dirname"):
        text, known = _known_end(piece.operands[0], start)
        if known:
            return (os.path.dirname if piece.operator == "dirname" else os.path.normpath)(text)
    return None


def file_named(job: Job, launch: Launch, word: ir.Field) -> Path | None:
    """The file of the project that a word of the launch names."""
    found = _files(job, launch, word)
    if len(found) > 1:
        starts = likely_starts(job, launch)
        found.sort(key=lambda one: starts.index(one.start))
    return found[0].path if found else None


def is_found_by_name(job: Job, launch: Launch, word: ir.Field) -> bool:
    """Does only its last part show the file, as in `$OTHER/train.py`?"""
    found = _files(job, launch, word)
    return bool(found) and all(one.guessed and "/" not in one.written for one in found)


def _files(job: Job, launch: Launch, word: ir.Field) -> list[PathTarget]:
    targets = file_targets(job, word.value, launch.variant.folder)
    found = [one for one in targets if job.project.is_file(one.path)]
    return [one for one in found if not one.guessed] or found


def file_targets(job: Job, path: ir.Value, folder: ir.Value) -> list[PathTarget]:
    """As `path_targets`, but `/workspace/repo/tools/x.py` may also be our own `tools/x.py`."""
    targets, top = path_targets(job, path, folder), repository(job)
    if top and targets and (targets[0].guessed or not targets[0].path.is_relative_to(top)):
        parts = PurePath(targets[0].written.lstrip("/")).parts
        for at, first in enumerate(parts[:-1]):
            if ".." not in parts and job.project.is_folder(top / first):
                tail = "/".join(parts[at:])
                targets.append(PathTarget(top / tail, top, tail, anchored=False, guessed=True))
    return targets


@per_launch
def likely_starts(job: Job, launch: Launch) -> list[Path]:
    """First the folder from which most of the launch's paths lead to a file."""
    words = [value for option in launch.options for value in option.values]
    words += [launch.program.word] if launch.program else []
    paths = [word for word in words if FILE_NAME.search(str(word)) and word.known_start[:1] != "/"]
    fitting = [one.start for word in paths for one in _files(job, launch, word)]
    return sorted(start_folders(job), key=fitting.count, reverse=True)


def working_folders(job: Job, launch: Launch) -> list[Path]:
    """Where the launch may run, the likeliest first."""
    return folders_named(job, launch, (ir.Text("."),), likely_starts(job, launch))


def folders_named(job: Job, launch: Launch, path: ir.Value, starts: list[Path]) -> list[Path]:
    """The folders that a path leads to, in the order of `starts`."""
    found = path_targets(job, (*path, ir.Text("/.")), launch.variant.folder)
    found.sort(key=lambda one: starts.index(one.start))
    return [one.path for one in found if job.project.is_folder(one.path)]
