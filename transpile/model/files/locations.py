"""Finds the files that a launch names.

A script seldom says where it is started, so its own folder and each one above it is tried.
"""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import base_name, split_value
from transpile.model.launch.script_names import is_start_folder
from transpile.project.python.installed import console_script, installed_roots
from transpile.project.python.modules import PythonProgram, find_module
from transpile.project.repository import PACKAGE_FILES, project_top

_ANOTHER_START = Path("/a/folder/that/is/far/from/any/script")


class PathTarget(NamedTuple):
    """Where a path leads, if the job is started in one folder."""

    path: Path  # absolute
    start: Path
    written: str  # the path, or its known end
    anchored: bool  # it does not depend on `start`
    guessed: bool  # it begins with a folder that is not known, for which `start` stands in


def repository(job: Job) -> Path | None:
    own = job.script.source.path
    return project_top(job.project, job.project.resolve(own).parent) if own else None


def start_folders(job: Job) -> list[Path]:
    """The script's folder, and those above it in its repository."""
    if job.script.source.path is None:
        return []
    folders = job.project.resolve(job.script.source.path).parents
    if top := repository(job):
        return [one for one in folders if one.is_relative_to(top)]
    return [one for one in folders if one in (folders[0], Path.cwd())]


def path_targets(job: Job, path: ir.Value, folder: ir.Value) -> list[PathTarget]:
    """Where a path without choices may lead from a working folder. Empty if its name is unknown."""
    found: dict[Path, PathTarget] = {}
    for start in start_folders(job):
        written, _ = _known_end(path, start)
        if not written or "\0" in written:
            return []
        target, known = _target(path, folder, start)
        anchored = _target(path, folder, _ANOTHER_START) == (target, True)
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
        starts = _likely_starts(job, launch)
        found.sort(key=lambda one: starts.index(one.start))
    return found[0].path if found else None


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


def _likely_starts(job: Job, launch: Launch) -> list[Path]:
    """First the folder from which most of the launch's paths lead to a file."""
    words = [value for option in launch.options for value in option.values]
    words += [launch.program.word] if launch.program else []
    paths = [word for word in words if {"/", "."} & set(str(word))]
    fitting = [one.start for word in paths for one in _files(job, launch, word)]
    return sorted(start_folders(job), key=fitting.count, reverse=True)


def working_folders(job: Job, launch: Launch) -> list[Path]:
    """Where the launch may run, the likeliest first."""
    starts = _likely_starts(job, launch)
    return _folders(job, (ir.Text("."),), launch, starts)


def _folders(job: Job, path: ir.Value, launch: Launch, starts: list[Path]) -> list[Path]:
    found = path_targets(job, (*path, ir.Text("/.")), launch.variant.folder)
    found.sort(key=lambda one: starts.index(one.start))
    return [one.path for one in found if job.project.is_folder(one.path)]


def import_roots(job: Job, launch: Launch) -> tuple[Path, ...]:
    """Where the launch's Python looks for modules: in the project, then among those installed."""
    return tuple(dict.fromkeys((*project_roots(job, launch), *installed_roots(job.project))))


def project_roots(job: Job, launch: Launch) -> Iterator[Path]:
    """The repository's own packages are taken to be installed, or added to `sys.path`."""
    starts = _likely_starts(job, launch)
    for entry in split_value(launch.environment.get("PYTHONPATH", ()), ":"):
        if any(isinstance(piece, ir.Text) for piece in entry):
            yield from _folders(job, entry, launch, starts)
    for folder in (*_folders(job, (ir.Text("."),), launch, starts), *starts):
        yield folder
        if job.project.is_folder(folder / "src"):
            yield folder / "src"
    if launch.program and launch.program.kind == "module":
        yield from _nested_roots(job, launch.program.name.partition(".")[0], starts)


def _nested_roots(job: Job, package: str, starts: list[Path]) -> list[Path]:
    """A package that is kept in a project of its own, as `verl/verl` is."""
    for start in starts if package.isidentifier() else ():
        if found := list(job.project.glob(start, f"*/{package}/__init__.py")):
            root = found[0].parent.parent
            is_project = any(job.project.is_file(root / name) for name in PACKAGE_FILES)
            return [root] if len(found) == 1 and is_project else []
    return []


def python_program(job: Job, launch: Launch) -> PythonProgram | None:
    """The source of the script, module or console script that is started, if it is found."""
    program = launch.program
    if program is None or program.kind not in ("python", "module", "command"):
        return None
    roots = import_roots(job, launch)
    if program.kind == "command":
        return console_script(job.project, base_name(program.word) or "", roots)
    if program.kind == "module":
        file = module_file(job, program.word.text or "", roots)
        return PythonProgram(file, roots) if file else None
    if (file := file_named(job, launch, program.word)) is None:
        return None
    file = job.project.resolve(file)  # Python imports from beside a link's target
    top = project_top(job.project, file.parent) or file.parent
    above = [folder for folder in file.parents if folder.is_relative_to(top)]
    own = [one for one in roots if one not in installed_roots(job.project)]
    return PythonProgram(file, tuple(dict.fromkeys((file.parent, *own, *above, *roots))))


def module_file(job: Job, name: str, roots: tuple[Path, ...]) -> Path | None:
    """The file that `python -m` runs."""
    if not name or "/" in name or "" in name.split("."):
        return None
    main = find_module(job.project, f"{name}.__main__", roots)
    return main or find_module(job.project, name, roots)
