"""The scripts that a script sources or starts, and whether it is a job or a library itself."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePath

from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir.facts import Step
from transpile.model.ir.paths import explore
from transpile.model.ir.shapes import PATH
from transpile.model.ir.values import ALWAYS, Field, Origin, Symbol, Text, Value, render
from transpile.model.job import Job, Reference
from transpile.model.launch.script_names import (
    files_named,
    may_name_script,
    own_calls,
    possible_paths,
    script_names,
    shown_name,
    stem_of,
    unknown_folder,
)
from transpile.model.launch.script_uses import checked_paths, paths_in_input
from transpile.syntax import nodes
from transpile.syntax.script_files import BATCH_SUFFIXES, SCRIPT_SUFFIXES

_MOST_NAMES = 16
_FILE_NAME = re.compile(r"[\w.+*${}-]+\.\w+")
_QUIET_BUILTINS = frozenset(
    {"set", "shopt", "unset", "alias", "ulimit", "umask", "cd", "source", ".", "return", "shift"}
    | {":", "true", "[", "test", "let"}
)


class ScriptKind(Enum):
    JOB = "job"
    LIBRARY = "library"  # running it has no effect
    EITHER = "either"  # it starts no job, so it is a library if scripts only source it


@dataclass(frozen=True)
class Dependencies:
    """Paths are resolved."""

    kind: ScriptKind = ScriptKind.JOB
    sourced: frozenset[Path] = frozenset()
    started: frozenset[Path] = frozenset()
    not_found: frozenset[str] = frozenset()  # names of the scripts whose paths do not resolve
    name_patterns: frozenset[str] = frozenset()  # the same as globs, with names computed in part
    shebang_options: bool = False  # which `bash x.sh` ignores, and its conversion does not
    named: frozenset[Path] = frozenset()  # every script that it may need, also to hand it on
    calls_scripts: bool = False  # known or not
    hands_scripts_to: frozenset[Path] = frozenset()  # those that it starts with a script's name

    @property
    def needed(self) -> frozenset[Path]:
        return self.sourced | self.started | self.named


def dependencies_of(job: Job) -> Dependencies:
    references = [one for one in job.references if one.call.step is not Step.ENVIRONMENT]
    in_calls = list(script_names(job, own_calls(job)))
    paths = [(one.path, one.folder) for one in in_calls]
    paths += [(path, START_FOLDER) for path in _looped_over(job)]
    missing = {PurePath(render(one.target.value)).name for one in references if not one.path}
    followed = {one.path.name for one in references if one.path}
    uncertain = {shown_name(path) for path, folder in paths if unknown_folder(path, folder)}
    missing |= uncertain - followed
    named = [
        job.project.resolve(file)
        for path, folder in (*paths, *_other_paths(job))
        if isinstance(path[-1], Text)
        for files in files_named(job, path, folder)
        for file in files
    ]
    arguments = job.index.shebang.arguments if job.index.shebang else ()
    return Dependencies(
        _kind(job),
        sourced=frozenset(one.path for one in references if one.path and one.sourced),
        started=frozenset(one.path for one in references if one.path and not one.sourced),
        not_found=frozenset(name for name in missing if _FILE_NAME.fullmatch(name)),
        name_patterns=frozenset(
            name for one in references if not one.path for name in _name_patterns(one.target)
        ),
        shebang_options=any(one[0] in "-+" for one in arguments[:1]),
        named=frozenset(named),
        calls_scripts=bool(in_calls or named),
        hands_scripts_to=frozenset(
            one.path for one in references if one.path and not one.sourced and _hands_script(one)
        ),
    )


def _other_paths(job: Job) -> Iterator[tuple[Value, Value]]:
    """Scripts that are checked for, sourced, read as input, or named in the environment."""
    yield from checked_paths(job)
    seen: set[int] = set()
    for call in own_calls(job):
        yield from paths_in_input(call)
        values = []
        if call.step is Step.SOURCE:
            values += [word.value for word in call.words[1:2]]
        elif not call.builtin:
            values += [one.value for one in call.environment.values() if id(one.value) not in seen]
        seen.update(map(id, values))
        for value in values:
            yield from possible_paths(value, call.folder)


def _looped_over(job: Job) -> Iterator[Value]:
    """The patterns of `for script in jobs/*.sh`. A variable in one may be any folder."""
    for loop in job.index.nodes_of(nodes.For):
        for word in loop.words or ():
            text = word.span.text.replace('"', "")
            if "*" in text and text.endswith(SCRIPT_SUFFIXES):
                folder = (Symbol(Origin.UNKNOWN, "folder", "folder", PATH),) if "$" in text else ()
                yield (*folder, Text("/" + text.rpartition("/")[2] if folder else text))


def _hands_script(reference: Reference) -> bool:
    values = reference.call.values
    return any(one is not reference.target.value and may_name_script(one) for one in values)


def dependencies_of_unparsed(text: str) -> Dependencies:
    """With no tree to go by, the script may use any file whose name it holds."""
    names = re.findall(r"[\w.+-]+", text)
    return Dependencies(
        name_patterns=frozenset(one for one in names if one.endswith(SCRIPT_SUFFIXES))
    )


def _name_patterns(target: Field) -> Iterator[str]:
    for path in explore(ALWAYS, _MOST_NAMES):
        pieces = path.resolve(target.value)
        pattern = "".join(glob.escape(one.text) if isinstance(one, Text) else "*" for one in pieces)
        name = pattern.rpartition("/")[2]
        if stem_of(name).strip("*"):  # `$NAME.sh` says nothing
            yield name


def is_batch_script(job: Job) -> bool:
    """Is it meant to be submitted to a scheduler?"""
    named = job.script.source.name.endswith(BATCH_SUFFIXES)
    return named or any(directive.effective for directive in job.directives)


def _kind(job: Job) -> ScriptKind:
    calls = job.calls + [call for call in job.dead_calls if not call.context.functions]
    defines = any(map(job.index.nodes_of, (nodes.Assignment, nodes.Declaration, nodes.Function)))
    if not job.complete or job.directives or not (defines or any(call.step for call in calls)):
        return ScriptKind.JOB
    if any(call.starts_program for call in calls):
        return ScriptKind.JOB
    unread = any(not one.script and one.call.step is Step.SOURCE for one in job.references)
    redirects = job.index.nodes_of(nodes.Redirect)
    quiet = all(call.name in _QUIET_BUILTINS or call.step for call in calls)
    return ScriptKind.LIBRARY if quiet and not (unread or redirects) else ScriptKind.EITHER


def use_of_own_folder(job: Job) -> nodes.Node | None:
    """A `$0` that is cut to its folder, as in `dirname $0` and `${0%/*}`."""
    cuts = job.index.named("dirname", "realpath", "readlink")
    for node in job.index.nodes_of(nodes.Param):
        if node.name in ("0", "BASH_SOURCE"):
            if node.operator == "%" or any(cut.span.contains(node.span) for cut in cuts):
                return node
    return None
