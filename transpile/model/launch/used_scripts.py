"""The scripts that a job plainly sources or starts, for people to read.

`Job.references` errs the other way, so that no conversion overlooks one: it has any word that ends
like a script's name, also that of a log message or of a file that is uploaded.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from transpile.model.ir import values as ir
from transpile.model.ir.facts import Step
from transpile.model.ir.named_values import NamedValues
from transpile.model.job import Job, Reference
from transpile.model.launch.batch_jobs import submission
from transpile.model.launch.layers import peel
from transpile.model.launch.options import base_name, is_flag, known_end
from transpile.syntax.script_files import SCRIPT_SUFFIXES

_LAST_COMMAND = re.compile(r"(?:[;&|]|\b(?:ba)?sh\s)\s*(\S+)\Z")
_STARTS_OTHERS = re.compile(r"run|exec|launch|submit|parallel|xargs")  # as in aprun and jsrun


@dataclass(frozen=True)
class ScriptUse:
    reference: Reference
    name: ir.Value

    @property
    def verb(self) -> str:
        return "sources" if self.reference.sourced else "starts"

    @property
    def absence(self) -> str:
        """Why its file is not known; empty if it is."""
        if self.reference.path:
            return ""
        return "not found" if ir.constant(self.name) else "path known only at run time"


def used_scripts(job: Job) -> Iterator[ScriptUse]:
    for one in job.references:
        if one.call.step is not Step.ENVIRONMENT and (name := _name(one, job)):
            yield ScriptUse(one, name)


def _name(reference: Reference, job: Job) -> ir.Value | None:
    target, call = reference.target, reference.call
    if reference.sourced:
        return _spelled(target)
    _, program = peel(call.words, call, job.rules)
    if program is None:
        return None
    if program.kind == "text":  # as in `ssh host "cd /work && bash run.sh"`
        if found := _LAST_COMMAND.search(ir.with_holes(target.value, "...")):
            return (ir.Text(found[1]),)
        return None if " " in ir.with_holes(target.value, "") else _spelled(target)
    submitted = submission(program, job.rules)
    if target is program.word or (submitted and target is submitted.script):
        return _spelled(target)
    if target not in program.arguments or " " in ir.with_holes(target.value, ""):
        return None
    ahead_of_it = (program.word, *program.arguments[: program.arguments.index(target)])
    return _spelled(target) if _may_start(ahead_of_it, target, job) else None


def _may_start(words: tuple[ir.Field, ...], target: ir.Field, job: Job) -> bool:
    """For the words of a command that no pack describes, up to a script's name."""
    for before, word in pairwise(words):
        specs = job.rules.commands_named(base_name(word) or "")
        if any(spec.target == "shell" for spec in specs):
            # In `useradd --shell /bin/bash NAME` the shell is an option's value.
            return not is_flag(before) or known_end(target).endswith(SCRIPT_SUFFIXES)
    name = base_name(words[0])
    return name is None or _STARTS_OTHERS.search(name) is not None


def _spelled(target: ir.Field) -> ir.Value:
    """Where branches choose a part of the name, it has the variable's."""
    choices = (one.condition for one in ir.pieces(target.value) if isinstance(one, ir.Choice))
    if all(isinstance(one, ir.Test) and one.default for one in choices):
        return target.value
    return NamedValues(()).field(target, every_choice=True).value
