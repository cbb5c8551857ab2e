"""Files that a job needs and its repository lacks.

Many paths lead out of the repository, or to what a user must supply. So a file counts as absent
only where something shows that the path was meant for this repository.
"""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, pairwise
from pathlib import Path, PurePath
from typing import NamedTuple

from transpile.model.files.locations import (
    PathTarget,
    file_named,
    file_targets,
    repository,
    start_folders,
)
from transpile.model.files.needed_files import NeededFile
from transpile.model.ir import values as ir
from transpile.model.job import Call, Job
from transpile.model.launch.options import base_name, known_end
from transpile.model.launch.script_dependencies import is_batch_script
from transpile.project import Project
from transpile.project.neighbours import clones_another_repository, is_given, is_made
from transpile.project.repository import files_called

_PLAIN_PATH = re.compile(r"[\w.+@/ =,-]+")
_PLACEHOLDER = re.compile(r"(?i)path[/_-]to|your|xxx")
_FROM_A_RUN = re.compile(r"20\d\d-\d\d-\d\d")
_MAKE_ANY_FILES = frozenset({"git", "tar", "unzip", "rsync", "make", "cmake", "patch"})
_ONLY_ASK_GIT = frozenset({"rev-parse", "log", "describe", "status", "diff", "branch", "config"})
_UNPACK_INTO = (("unzip", "-d"), ("tar", "-C"))
_TAKE_FILES = frozenset({"cp", "mv", "ln", "scp", "wget", "curl", "tee", "touch", "sed", "mkdir"})
_SIMILAR = 0.8
_MISSPELT = 0.92
_CLOSE_BY = 3  # steps between folders


class Absence(NamedTuple):
    expected: str  # as it is written, or else from the top of the repository
    instead: Path | None  # a file that may be the one meant
    certain: bool  # otherwise it depends on where the job is started, or what is mounted


def absence_of(job: Job, needed: NeededFile) -> Absence | None:
    top, project = repository(job), job.project
    if top is None or (target := _absent_target(job, needed, top)) is None:
        return None
    named = tuple(part for part in PurePath(target.written).parts if part != "..")
    missing = _missing_parts(project, target.path)
    if missing > len(named):  # the working folder is not there either
        return None
    inputs = _inputs_of(needed)
    respelt = project.once(_respelt, target.path, missing)
    misspelt = respelt is not None and _is_misspelling(target.path, respelt)
    if not misspelt and _is_supplied(job, target.path.parts[-missing], inputs):
        return None
    namesakes = files_called(project, top, target.path.name)
    instead = respelt or _moved(target.path, namesakes)
    has_folder = missing < len(named)  # a folder that the path names is there
    certain = False
    if needed.kind == "data" or target.guessed or _FROM_A_RUN.search(target.written):
        # Data is often made by the user, and a guessed path may lie in another repository.
        instead = respelt
        meant_here = has_folder and misspelt
    elif target.anchored:
        meant_here, certain = missing == 1 or bool(instead), True
    elif any(one.match(glob.escape(_from_start(target, named))) for one in namesakes):
        # It is found from some other folder. A batch script is seldom submitted from there.
        meant_here = is_batch_script(job) and bool(instead) and not needed.elsewhere
    elif has_folder:
        meant_here, certain = missing == 1 or bool(instead), missing == 1 or bool(respelt)
    else:
        meant_here = bool(respelt) or (not inputs and _belongs_here(job, needed, top))
    if not meant_here:
        return None
    shown = str(target.path.relative_to(top)) if os.path.isabs(target.written) else target.written
    return Absence(shown, instead, certain and not (needed.elsewhere or inputs))


def _from_start(target: PathTarget, named: Sequence[str]) -> str:
    """The path with the folders that the script has changed to."""
    is_below = target.path.is_relative_to(target.start)
    return str(target.path.relative_to(target.start)) if is_below else "/".join(named)


def _inputs_of(needed: NeededFile) -> set[str]:
    """The variables and arguments by which a caller can give another path."""
    words = (word for word in needed.call.words if word.word is needed.word.word)
    in_value = (one for word in words for one in ir.symbols(word.value))
    return {one.name for one in in_value if one.origin not in (ir.Origin.SHELL, ir.Origin.OUTPUT)}


def _is_supplied(job: Job, name: str, inputs: Collection[str]) -> bool:
    """Is the first missing part of a path made elsewhere, or the path given by a caller?"""
    own, project = job.script.source.path, job.project
    return own is not None and (
        name.startswith(f"{own.name}.")  # a build tool puts it beside the script
        or is_made(project, own, name)
        or any(is_given(project, own, variable) for variable in filter(str.isidentifier, inputs))
    )


def _belongs_here(job: Job, needed: NeededFile, top: Path) -> bool:
    """A program of a repository that has programs, or the settings of one that is there."""
    if needed.elsewhere or needed.launch is None or needed.launch.program is None:
        return False
    if (own := job.script.source.path) and clones_another_repository(job.project, own):
        return False
    if needed.kind != "program":
        return file_named(job, needed.launch, needed.launch.program.word) is not None
    folders = (top, top / "src", *start_folders(job)[:1])
    has_programs = any(one.endswith(".py") for at in folders for one in job.project.names_in(at))
    return has_programs and known_end(needed.word).endswith(".py")


def _absent_target(job: Job, needed: NeededFile, top: Path) -> PathTarget | None:
    """Of the places in the repository that the path may mean, the one that comes nearest."""
    targets = file_targets(job, needed.word.value, needed.folder)
    inside = [one for one in targets if one.path.is_relative_to(top)]
    if not inside or not _PLAIN_PATH.fullmatch(inside[0].written):
        return None
    if any(_may_exist(job.project, one.path) for one in targets):
        return None
    if _PLACEHOLDER.search(str(needed.word)) or is_provided(job, needed.call, inside[0].path):
        return None
    missing = {one: _missing_parts(job.project, one.path) for one in inside}
    fewest = min(missing.values())
    nearest = [one for one in inside if missing[one] == fewest]
    respelt = (one for one in nearest if job.project.once(_respelt, one.path, fewest))
    return next(respelt, nearest[0])


def _may_exist(project: Project, path: Path) -> bool:
    """Also behind a broken link, or in a submodule that is not checked out: an empty folder."""
    missing = _missing_parts(project, path)
    return not missing or project.is_empty(path.parents[missing - 1])


def _missing_parts(project: Project, path: Path) -> int:
    places = chain([path], path.parents)
    return next(at for at, one in enumerate(places) if project.exists(one))


def _respelt(project: Project, path: Path, missing: int) -> Path | None:
    """The file that is there, if the first missing part of the path is spelt a little otherwise."""
    at = len(path.parts) - missing
    parent = Path(*path.parts[:at])
    close = get_close_matches(path.parts[at], project.names_in(parent), 5, _SIMILAR)
    close.sort(key=lambda name: _digits(name) != _digits(path.parts[at]))
    for name in (f"{path.parts[at]}.py", *close):
        file = parent.joinpath(name, *path.parts[at + 1 :])
        if path.suffix in (file.suffix, "") and project.is_file(file):
            return file
    return None


def _is_misspelling(path: Path, file: Path) -> bool:
    """Not merely a sibling, as `part2.json` is of `part1.json`."""
    pairs = zip(path.parts, file.parts, strict=True)
    names = next(pair for pair in pairs if pair[0] != pair[1])
    written, there = (re.sub(r"[-_.]", "", name.lower()) for name in names)
    same_numbers = _digits(written) == _digits(there)
    return same_numbers and SequenceMatcher(None, written, there).ratio() >= _MISSPELT


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name)


def _moved(path: Path, namesakes: Sequence[Path]) -> Path | None:
    """A file of the same name: the only one, or one close by."""
    if not namesakes:
        return None
    file = min(namesakes, key=lambda one: _steps(path.parent, one.parent))
    return file if len(namesakes) == 1 or _steps(path.parent, file.parent) <= _CLOSE_BY else None


def _steps(start: Path, end: Path) -> int:
    return len(PurePath(os.path.relpath(end, start)).parts)


def is_provided(job: Job, call: Call, file: PurePath) -> bool:
    """May the job make the file, or does it check for it?"""
    name = file.name
    tests = ir.tests_in(ir.AnyOf(tuple(one.guard for one in job.calls)))
    if any(name in ir.render(one.operands[0]) for one in tests if one.operator[:1] == "-"):
        return True
    for earlier in job.calls_before(call):
        if _may_unpack(earlier, file):
            return True
        if any(name in text for text in _outputs(job, earlier, call)):
            return True
    return False


def _may_unpack(call: Call, file: PurePath) -> bool:
    """Can it bring the file without naming it?"""
    words = [str(word) for word in call.words]
    if not words or (name := base_name(call.words[0])) not in _MAKE_ANY_FILES:
        return False
    if name == "git":
        return _ONLY_ASK_GIT.isdisjoint(words)
    places = [place for flag, place in pairwise(words) if (name, flag) in _UNPACK_INTO]
    if not (places and file.is_absolute()) or re.match(r"/|\.\.|.*\$", places[0]):
        return True
    return "/".join(PurePath(places[0]).parts) in str(file)


def _outputs(job: Job, call: Call, user: Call) -> Iterator[str]:
    """The texts that may name what a call writes."""
    yield from (ir.render(one.target) for one in call.context.redirections)
    if call.builtin or call.step or call.node is user.node or call in user.ancestors():
        return
    if call.words and base_name(call.words[0]) in _TAKE_FILES:
        yield from map(str, call.words)
    for before, word in pairwise(call.words):
        if re.search(r"(?i)^-o$|out|save|dest|dst", f"{before} {word}".rpartition("/")[0]):
            yield str(word)
