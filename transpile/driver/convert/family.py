"""How a script stands to the scripts around it."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePath

from transpile.diagnostics import Diagnostic
from transpile.driver.files.finding import SCRIPT_SUFFIXES
from transpile.driver.files.naming import stem_of
from transpile.model.ir.facts import Step
from transpile.model.ir.paths import explore
from transpile.model.ir.values import ALWAYS, Field, Text, render
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

OWN_FOLDER = "uses its own folder, so its conversion belongs beside the original"
OWN_PYTHON = "loads its own Python, but the launcher needs one (3.8+) beforehand; see --python"

_MOST_NAMES = 16
_BATCH_SUFFIXES = (".slurm", ".sbatch", ".sub", ".pbs")
_QUIET_BUILTINS = frozenset(
    {"set", "shopt", "unset", "alias", "ulimit", "umask", "cd", "source", ".", "return", "shift"}
    | {":", "true", "[", "test", "let"}
)
_LOADS_PYTHON = re.compile(
    r"(\S*/)?(conda|mamba|micromamba|pyenv) (activate|shell)\b|(source|\.) (\S*/)?activate\b"
    r"|(module (load|add)|ml|spack load) .*(?i:python|conda|miniforge|mamba|torch)"
)


class Role(Enum):
    JOB = "job"
    LIBRARY = "library"  # running it has no effect
    EITHER = "either"  # it starts no job, so it is a library if scripts only source it


@dataclass(frozen=True)
class Ties:
    """Paths are resolved."""

    role: Role = Role.JOB
    sourced: frozenset[Path] = frozenset()
    started: frozenset[Path] = frozenset()
    not_found: frozenset[str] = frozenset()  # names of the scripts whose paths do not resolve
    name_patterns: frozenset[str] = frozenset()  # the same as globs, with names computed in part
    shebang_options: bool = False  # which `bash x.sh` ignores, and its conversion does not


def ties_of(job: Job) -> Ties:
    references = [one for one in job.references if one.call.step is not Step.ENVIRONMENT]
    names = (PurePath(render(one.target.value)).name for one in references if not one.path)
    first = job.script.source.line_text(1)
    return Ties(
        _role(job),
        sourced=frozenset(one.path for one in references if one.path and one.sourced),
        started=frozenset(one.path for one in references if one.path and not one.sourced),
        not_found=frozenset(name for name in names if re.fullmatch(r"[\w.+-]+\.\w+", name)),
        name_patterns=frozenset(
            name for one in references if not one.path for name in _name_patterns(one.target)
        ),
        shebang_options=re.match(r"#!.*sh\s+[-+]", first) is not None,
    )


def ties_of_unparsed(text: str) -> Ties:
    """With no tree to go by, the script may use any file whose name it holds."""
    names = re.findall(r"[\w.+-]+", text)
    return Ties(name_patterns=frozenset(one for one in names if one.endswith(SCRIPT_SUFFIXES)))


def _name_patterns(target: Field) -> Iterator[str]:
    for path in explore(ALWAYS, _MOST_NAMES):
        pieces = path.resolve(target.value)
        pattern = "".join(glob.escape(one.text) if isinstance(one, Text) else "*" for one in pieces)
        name = pattern.rpartition("/")[2]
        if stem_of(name).strip("*"):  # `$NAME.sh` says nothing
            yield name


def is_batch_script(job: Job) -> bool:
    """A scheduler runs a copy of it, far from its folder."""
    named = job.script.source.name.endswith(_BATCH_SUFFIXES)
    return named or any(directive.effective for directive in job.directives)


def _role(job: Job) -> Role:
    calls = job.calls + [call for call in job.dead_calls if not call.context.functions]
    defines = any(
        isinstance(node, nodes.Assignment | nodes.Declaration | nodes.Function)
        for node in walk(job.script)
    )
    if not job.complete or job.directives or not (defines or any(call.step for call in calls)):
        return Role.JOB
    if any(call.starts_program for call in calls):
        return Role.JOB
    unread = any(not one.script and one.call.step is Step.SOURCE for one in job.references)
    redirects = any(isinstance(node, nodes.Redirect) for node in walk(job.script))
    quiet = all(call.name in _QUIET_BUILTINS or call.step for call in calls)
    return Role.LIBRARY if quiet and not (unread or redirects) else Role.EITHER


def notes_on(job: Job, *, moved: bool, python_named: bool) -> Iterator[Diagnostic]:
    """What the owner must know before running the launcher."""
    if moved and (use := _use_of_own_folder(job.script)):
        yield Diagnostic.at("note", use.span, OWN_FOLDER)
    for call in [] if python_named else job.calls:
        if call.step and _LOADS_PYTHON.match(" ".join(map(str, call.words))):
            chain = [call, *call.ancestors()]
            if all(parent.builtin or parent.step for parent in chain[1:]):
                yield Diagnostic.at("note", chain[-1].span, OWN_PYTHON)
                return


def _use_of_own_folder(script: nodes.Script) -> nodes.Node | None:
    own = [
        node
        for node in walk(script)
        if isinstance(node, nodes.Param) and node.name in ("0", "BASH_SOURCE")
    ]
    cuts = [
        node
        for node in (walk(script) if own else ())
        if isinstance(node, nodes.Simple)
        and command_name(node) in ("dirname", "realpath", "readlink")
    ]
    for node in own:
        if node.operator == "%" or any(cut.span.contains(node.span) for cut in cuts):
            return node
    return None
