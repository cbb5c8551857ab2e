"""The scripts that a ported script starts, and whether they are ported with it."""

import re
from collections.abc import Iterable

from transpile.model.ir.facts import Step
from transpile.model.ir.values import Field
from transpile.model.job import Call, Reference
from transpile.model.launch.layers import Program, peel
from transpile.model.launch.options import base_name
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan
from transpile.rewrite.ports.port_comments import script_name

_NEEDS_A_RANK = re.compile(r"dist|mpi|slurm|rank|horovod|\$", re.IGNORECASE)


def calls_inside(plan: LauncherPlan, outer: Call) -> list[Call]:
    return [call for call in plan.job.calls if outer in call.ancestors()]


def is_given(plan: LauncherPlan, reference: Reference) -> bool:
    if reference.path is None:
        return _is_given_by_name(plan, reference.target)
    return plan.is_given(reference.path)


def unread_scripts(plan: LauncherPlan, calls: Iterable[Call]) -> list[tuple[Call, str]]:
    """The scripts that these calls start, and that were neither found nor given."""
    known = {r.call for r in plan.job.references if r.script or is_given(plan, r)}
    found = []
    for call in calls:
        if call in known or call.builtin or call.step:
            continue
        for variant in call.variants(1, environment=False)[:1]:
            program = peel(variant.words, call, plan.rules)[1]
            if program and program.kind == "shell" and not _is_given_by_name(plan, program.word):
                found.append((call, script_name(program.word)))
    return found


def _is_given_by_name(plan: LauncherPlan, word: Field) -> bool:
    return any(path.name == base_name(word) for path in plan.goal.given)


def may_need_port(plan: LauncherPlan, reference: Reference) -> bool:
    """Whether it could not be read, holds a launcher, or names a variable of one."""
    if reference.script is None:
        return reference.call.step is not Step.ENVIRONMENT
    names = plan.job.index_of(reference.script).names
    launchers = plan.rules.launchers.values()
    reads_rank = any(names.intersection(one.variables.values()) for one in launchers)
    return reads_rank or any(reference.call in one.call.ancestors() for one in plan.commands)


def is_chore(plan: LauncherPlan, command: LauncherCommand) -> bool:
    """Whether the launcher starts only tools such as `mkdir`, or Python that needs no rank."""
    inside = [call for call in calls_inside(plan, command.call) if not call.builtin]
    programs = [peel(call.words, call, plan.rules)[1] for call in inside] or [command.program]

    def is_plain(program: Program | None) -> bool:
        if program and program.kind == "code":
            return not _NEEDS_A_RANK.search(program.name)
        return bool(program and program.kind == "command" and plan.rules.is_tool(program.name))

    return all(map(is_plain, programs))
