"""A variable with which a script chooses its launcher itself, as in `LAUNCHER=mpirun`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

from transpile.model.index.comparisons import compared_texts
from transpile.model.interpret.analysis import analyze
from transpile.model.ir.option_words import lone_param
from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix, apply_fixes
from transpile.rewrite.ports.launchers.launcher_commands import (
    LauncherCommand,
    find_commands,
    is_target,
)
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

# What scripts call each launcher, its own name first.
_NAMES = {
    "torchrun": ("torchrun", "torch", "pytorch"),
    "mpirun": ("mpirun", "mpiexec", "mpi", "openmpi"),
    "srun": ("srun", "slurm"),
    "deepspeed": ("deepspeed",),
    "accelerate": ("accelerate",),
}
_ANY_NAME = frozenset(name for names in _NAMES.values() for name in names)
# torchrun's variables take the place of these.
_TELLS_THE_RANK = re.compile(r"--((local[-_])?rank|world[-_]size|dist[-_]url|init[-_]method)")


@dataclass(frozen=True)
class ScriptSwitch:
    variable: str
    value: str  # that chooses the target
    rival: str  # a value that chooses another launcher
    setting: Span | None  # its present value or default; None if it has to come from outside

    @property
    def is_set(self) -> bool:
        return self.setting is not None and self.setting.text == self.value


def find_switch(job: Job, target: str) -> ScriptSwitch | None:
    """One that does lead to the target: the script is analysed again with it set."""
    for variable, texts in compared_texts(job.index).items():
        names = sorted(text for text in texts if text.lower() in _ANY_NAME)
        assignments = job.index.assignments_to(variable)
        if not names or not variable.isidentifier() or len(assignments) > 1:
            continue
        value = next((name for name in names if name.lower() in _NAMES[target]), target)
        other = next((name for name in names if name != value), "other")
        chosen = _with_value(job, variable, value)
        if target in names and len(names) > 1:  # then a script that is not found may do the rest
            is_switch = _uses(chosen, target, trusts_unread=True)
        else:
            rival = _with_value(job, variable, other)
            is_switch = _uses(chosen, target) and not _uses(rival, target)
        if is_switch:
            return ScriptSwitch(variable, value, other, _setting(assignments))
    return None


def has_switch(job: Job, script: nodes.Script, target: str) -> bool:
    """For a script that the job starts. Its own port then leaves its rank variables alone."""
    return find_switch(_alone(job, script), target) is not None


def options_left_out(job: Job, target: str) -> Iterator[tuple[str, list[str]]]:
    """For each script of the job with a switch, the program's options that its new branch lacks."""
    started = dict.fromkeys(one.script for one in job.references if one.script and not one.sourced)
    for part in (job, *(_alone(job, script) for script in started)):
        if switch := find_switch(part, target):
            old, new = (
                _program_options(_with_value(part, switch.variable, value))
                for value in (switch.rival, switch.value)
            )
            if lost := sorted(one for one in old - new if not _TELLS_THE_RANK.fullmatch(one)):
                yield os.path.basename(part.script.source.name), lost


def _alone(job: Job, script: nodes.Script) -> Job:
    return analyze(script, rules=job.rules, project=job.project)


def _program_options(job: Job) -> set[str]:
    """Those behind a Python file, in the script's own commands."""
    found = set()
    for call in job.calls:
        if call.starts_program and call.span.source is job.script.source:
            behind = dropwhile(lambda word: not str(word).endswith(".py"), call.words)
            found |= {word.known_start.partition("=")[0] for word in behind}
    return {one for one in found if one.startswith("--")}


def _with_value(job: Job, name: str, value: str) -> Job:
    assignments = job.index.assignments_to(name)
    fixes = [Fix("", (Edit(one.value.span, value),), "") for one in assignments]
    script = apply_fixes(job.script, fixes).script
    return analyze(script, env={name: value}, rules=job.rules, project=job.project)


def _uses(job: Job, target: str, *, trusts_unread: bool = False) -> bool:
    """Whether the target starts all ranks. mpirun or srun may start one torchrun on each node."""
    live = [one for one in find_commands(job) if not one.dead and not one.call.context.captured]

    def serves(command: LauncherCommand) -> bool:
        if is_target(command.name, target):
            return True
        inner = [one for one in live if command.holds(one)]
        if target != "torchrun" or _has_several_tasks_on_a_node(command):
            return False
        if inner:
            return any(one.family == target for one in inner)
        return trusts_unread and command.program is not None and not command.program.is_python

    outermost = [one for one in live if not any(other.holds(one) for other in live)]
    return bool(outermost) and all(map(serves, outermost))


def _has_several_tasks_on_a_node(command: LauncherCommand) -> bool:
    topology = command.topology
    is_local = command.family == "mpirun" and not (topology.host_file or topology.nodes)
    each = topology.processes_per_node or (topology.world_size if is_local else None)
    return each is not None and (each.number or 1) > 1


def _setting(assignments: list[nodes.Assignment]) -> Span | None:
    word = assignments[0].value if assignments else None
    if isinstance(word, nodes.Word) and (param := lone_param(word)):
        word = param.operand if param.operator in (":-", "-", ":=", "=") else None
    text = literal_text(word) if isinstance(word, nodes.Word) else None
    if word is None or not text or text not in word.span.text:
        return None
    start = word.span.start + word.span.text.index(text)
    return word.span._replace(start=start, end=start + len(text))
