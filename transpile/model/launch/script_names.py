"""Where a job names shell scripts, and which files those names can mean."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir import values as ir
from transpile.model.ir.path_cache import identity
from transpile.model.ir.paths import explore
from transpile.model.ir.shapes import cut
from transpile.model.job import Call, Job
from transpile.model.launch.options import known_end
from transpile.model.launch.script_starts import ProgramStart, start_of
from transpile.syntax.script_files import SCRIPT_SUFFIXES

_SUBMIT_FOLDERS = ("SLURM_SUBMIT_DIR", "PBS_O_WORKDIR")
_SEPARATOR = re.compile(r"""[\s=,;&|'"()<>]""")
_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, SCRIPT_SUFFIXES))})\\b")


@dataclass(frozen=True, eq=False)
class ScriptName:
    """A script's path in a call, on one way through the branches. Its values hold no choices."""

    call: Call
    path: ir.Value
    word: ir.Field  # that holds the path, perhaps with more, as in `--hook=x.sh`
    folder: ir.Value
    start: ProgramStart  # how the call starts its program

    @property
    def is_started(self) -> bool:
        """Is it the program of the call? If not, it is handed to that program."""
        return self.word is self.start.program


def own_calls(job: Job) -> list[Call]:
    """Those of the script and of the files that it sources, whether constants allow them or not."""
    starts = {one.call for one in job.references if not one.sourced}
    return [one for one in (*job.calls, *job.dead_calls) if starts.isdisjoint(one.ancestors())]


def script_names(job: Job, calls: list[Call]) -> Iterator[ScriptName]:
    """A default is one alternative among others here: `${S:-x.sh}` gives `x.sh` and `$S`."""
    targets = {one.call: str(one.target) for one in job.references if not one.sourced}
    # The commands of text that was followed are calls themselves.
    holders = {one.parent for one in (*job.calls, *job.dead_calls)} - targets.keys()
    for call in calls:
        if call.builtin or call.step or call in holders:
            continue
        if call in targets or any(may_name_script(word.value) for word in call.words):
            yield from _names_in_call(job, call, targets.get(call))


def _names_in_call(job: Job, call: Call, target: str | None) -> Iterator[ScriptName]:
    guard = ir.ALWAYS if call.guard is ir.NEVER else call.guard
    for path in explore(guard, assume_defaults=False):
        words, folder = path.fields(call.words), path.resolve(call.folder)
        start = start_of(words, call, job.rules)
        for word in words:
            is_script = word is start.program and (
                start.shell is not None
                or known_end(word).endswith(SCRIPT_SUFFIXES)
                or str(word) == target
            )
            if is_script and str(word):
                yield ScriptName(call, word.value, word, folder, start)
                continue
            for value in paths_in(word.value):
                if _may_be_script(job, value, folder) and not is_own_path(job, value):
                    yield ScriptName(call, value, word, folder, start)


def _may_be_script(job: Job, path: ir.Value, folder: ir.Value) -> bool:
    """An argument that only looks like one, as in `conda shell.bash hook`, is no script."""
    shown = ir.render(path)
    if "://" in shown or shown in SCRIPT_SUFFIXES:
        return False
    return "/" in shown or shown.endswith(".sh") or bool(files_named(job, path, folder))


def is_own_path(job: Job, path: ir.Value) -> bool:
    """Is it `$0`, which in a conversion names the new file?"""
    files = [job.script.source.path, *(one.path for one in job.references)]
    own = {str(one.absolute()) for one in files if one}
    last = path[-1]
    return isinstance(last, ir.Text) and last.span is None and ir.constant(path) in own


def possible_paths(value: ir.Value, folder: ir.Value) -> Iterator[tuple[ir.Value, ir.Value]]:
    """The paths of scripts in a value, on each way through the branches, with their folder."""
    if may_name_script(value):
        for way in explore(ir.ALWAYS, assume_defaults=False):
            for path in paths_in(way.resolve(value)):
                yield path, way.resolve(folder)


def may_name_script(value: ir.Value) -> bool:
    return any(isinstance(one, ir.Text) and _SUFFIX.search(one.text) for one in ir.leaves(value))


def paths_in(value: ir.Value) -> list[ir.Value]:
    """The parts of a value without choices that end as the names of scripts do."""
    if not may_name_script(value):
        return []
    parts: list[list[ir.Piece]] = [[]]
    for piece in value:
        if not isinstance(piece, ir.Text):
            parts[-1].append(piece)
            continue
        start = 0
        for gap in _SEPARATOR.finditer(piece.text):
            parts[-1] += [cut(piece, start, gap.start())] if start < gap.start() else []
            parts.append([])
            start = gap.end()
        parts[-1] += [cut(piece, start, len(piece.text))] if piece.text[start:] else []
    return [tuple(one) for one in parts if _pattern(tuple(one)).endswith(SCRIPT_SUFFIXES)]


def unknown_folder(path: ir.Value, folder: ir.Value) -> ir.Piece | None:
    """What keeps the analysis from knowing the folder that a path leads to, if anything."""
    slashes = (at for at, one in enumerate(path) if isinstance(one, ir.Text) and "/" in one.text)
    leading = path[: max(slashes, default=0) + 1]  # an unknown first piece may hold a folder
    if not _pattern(path).startswith("/"):
        leading += folder
    return next((one for one in leading if not _is_known(one)), None)


def is_computed(path: ir.Value) -> bool:
    """Is a part of it known only when the script runs?"""
    return not all(map(_is_known, path))


def has_wildcard(path: ir.Value) -> bool:
    return any(isinstance(one, ir.Text) and "*" in one.text for one in path)


def files_named(job: Job, path: ir.Value, folder: ir.Value) -> list[list[Path]]:
    """The files that fit a path, for each folder that the job may start in and find some.

    A link is not followed, since its conversion lies beside it.
    """
    own = job.script.source.path
    if own is None or unknown_folder(path, folder):
        return []
    found: list[list[Path]] = []
    for start in dict.fromkeys((job.project.resolve(own).parent, Path.cwd())):
        parts = glob.escape(str(start)), _pattern(folder, start), _pattern(path, start)
        pattern = os.path.join(*parts).lstrip("/")
        fitting = job.project.glob(Path("/"), pattern)
        files = [job.project.resolve(one.parent) / one.name for one in fitting]
        if files and files not in found:
            found.append(files)
    return found


def name_pattern(path: ir.Value) -> str:
    """The last part of a path as a glob, with a star for what is not known."""
    return _pattern(path).rpartition("/")[2]


def shown_name(path: ir.Value) -> str:
    """The last part of a path, for a message."""
    shown = ""
    for piece in reversed(path):
        if isinstance(piece, ir.Text) and "/" in piece.text:
            return piece.text.rpartition("/")[2] + shown
        shown = ir.render((piece, ir.Text(shown)))
    return shown


def stem_of(name: str) -> str:
    """A file's name without its suffix. The `.5` of `run_v1.5` is not one."""
    stem, suffix = os.path.splitext(name)
    return stem if suffix[1:].isalpha() else name


def starts_at_own_folder(path: ir.Value, folder: ir.Value) -> bool:
    """Is the path worked out from the script's own place?"""
    for value in (path, folder):
        first = value[0] if value else None
        if not isinstance(first, ir.Text):
            return False
        if first.text.startswith("/"):
            return not first.verbatim
    return False


def _is_known(piece: ir.Piece) -> bool:
    return isinstance(piece, ir.Text) or is_start_folder(piece)


def is_start_folder(piece: ir.Piece) -> bool:
    if isinstance(piece, ir.Operation):
        operand = ir.only_piece(piece.operands[0]) if piece.operator == "abspath" else None
        return operand is not None and is_start_folder(operand)
    if isinstance(piece, ir.Symbol) and piece.name in _SUBMIT_FOLDERS:
        return True
    return identity((piece,)) == identity(START_FOLDER)


def _pattern(value: ir.Value, start: Path | None = None) -> str:
    pattern = ""
    for piece in value:
        if isinstance(piece, ir.Text):
            pattern += glob.escape(piece.text).replace("[*]", "*")
        else:
            pattern += glob.escape(str(start)) if start and _is_known(piece) else "*"
    return pattern
