"""What the started program needs of its launcher: MPI, rank variables or --local-rank."""

import re
from collections.abc import Sequence

from transpile.model.files.locations import repository
from transpile.model.files.program_ranks import (
    Evidence,
    LauncherChange,
    RankNeeds,
    local_rank_use,
    rank_needs,
)
from transpile.model.files.python_sources import python_program
from transpile.model.ir.values import render, symbols
from transpile.model.launch.launches import Launch
from transpile.project.files import FileLine
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, launcher_fix, refusal
from transpile.rewrite.ports.launchers.program import local_rank_argument, program_switch
from transpile.rewrite.ports.launchers.program.command_launches import launches_in, launches_of
from transpile.syntax.source import Span

_USES_MPI = re.compile(r"horovod|hvd|mpi4py|backend[ =]mpi\b", re.IGNORECASE)


def calls_mpi(editor: CommandEditor) -> bool:
    return bool(_mpi_use(editor))


def refuse_mpi(editor: CommandEditor) -> None:
    """And a program of a framework that takes no rank from torchrun."""
    if reason := _mpi_use(editor):
        raise refusal(editor.span, f"{reason}, which torchrun does not serve")
    for launch, needs in _needs(editor) if not _is_alone(editor) else ():
        _refuse_foreign(editor.plan, editor.span, launch, needs)


def needs_old_variables(editor: CommandEditor) -> bool:
    """Whether the ranks must keep the variables of mpirun or srun, once torchrun starts them."""
    found = _needs(editor)
    for launch, needs in found:
        _settle(editor.plan, editor.span, launch, needs, _change(editor), _is_alone(editor))
    return any(needs.old_variable for _, needs in found)


def keep_local_rank(editor: CommandEditor) -> bool:
    """For a command whose old launcher may have added --local-rank to the program's arguments.

    Returns whether the argument is now written out, for torchrun to fill in.
    """
    plan, is_torch = editor.plan, editor.command.family == "torchrun"
    if editor.command.name == "torchrun" or editor.layer.option("--use-env", "--no_local_rank"):
        return False
    if not editor.command.started:
        return False
    found = [(one, local_rank_use(plan.job, one)) for one in launches_of(plan.job, editor.command)]
    # A guess from the options gains nothing where the argument can be kept just as it was.
    needed = [
        (launch, use)
        for launch, use in found
        if not use.unneeded or not (use.unneeded.place or is_torch) or _is_wrapped(editor, launch)
    ]
    launch, use = (needed or found)[0]
    spelling = "--local-rank" if is_torch else "--local_rank"  # PyTorch 2 changed it
    if is_torch and use.spellings and spelling not in use.spellings:
        spelling = "--local_rank"
    if not needed and use.unneeded:
        source = "LOCAL_RANK" if use.unneeded.what == "LOCAL_RANK" else use.unneeded.what
        text = f"{_name(launch)} needs no {spelling}: it gets its local rank from {source}"
        editor.comment("program", f"{text}{_at(plan, use.unneeded.place)}.", todo=False)
        return False
    takes = "takes" if use.place else "may take"
    why = f"{_name(launch)} {takes} its local rank from {spelling}{_at(plan, use.place)}"
    fix = local_rank_argument.passing(editor, spelling, f"{why}, so that is still passed")
    if fix is None:
        text = f"{why}, and no longer gets it: make it read LOCAL_RANK."
        editor.comment("program", text)
        return False
    plan.renames.append(fix)
    if is_torch and not use.spellings:
        editor.note(f"{spelling} is spelled as by PyTorch 2; earlier releases passed --local_rank")
    return True


def check_rank_script(plan: LauncherPlan, launcher: str, first_read: Span) -> None:
    """For a script that `launcher` ran as each rank, and that starts the program itself."""
    change = LauncherChange(launcher, plan.target, plan.keeps_starter)
    own = [one for one in launches_in(plan.job) if not one.launchers]
    found = [(one, rank_needs(plan.job, one, change)) for one in own]
    rank = plan.rules.launchers[launcher].variables["rank"]
    programs = [call for call in plan.job.calls if not call.builtin and call.name != "tee"]
    told = any(one.name == rank for c in programs for value in c.values for one in symbols(value))
    told = told or bool(plan.job.writes_of("RANK"))
    for launch, needs in found:
        if plan.target == "torchrun" and needs.mpi:
            reason = f"{_uses(plan, launch, needs.mpi)} and so needs MPI"
            raise refusal(launch.span, f"{reason}, which torchrun does not serve")
        if plan.target == "torchrun" and not told:
            _refuse_foreign(plan, launch.span, launch, needs)
        _settle(plan, first_read, launch, needs, change, told)
        if needs.old_variable:
            _export_old_variables(plan, launch, needs.old_variable, change, first_read)
    if not found and not told:
        text = f"The program must learn its global rank from {plan.target}, and not {launcher}."
        plan.comment(first_read, "program", text)
    if plan.target == "torchrun" and not plan.job.writes_of("LOCAL_RANK"):
        _check_device_mask(plan, found)


def _check_device_mask(plan: LauncherPlan, found: Sequence[tuple[Launch, RankNeeds]]) -> None:
    masks = [w for w in plan.job.writes if w.name.endswith("_VISIBLE_DEVICES")]
    masks = [w for w in masks if plan.is_own(w.span) and "," not in render(w.value)]
    read = next((needs.local_rank for _, needs in found if needs.local_rank), None)
    if masks and (read or not found or any(needs.unknown for _, needs in found)):
        text = "Each rank sees one device: the program must not pick it by torchrun's LOCAL_RANK"
        plan.comment(masks[0].span, "program", f"{text}{_at(plan, read and read.place)}.")


def _export_old_variables(
    plan: LauncherPlan, launch: Launch, read: Evidence, change: LauncherChange, span: Span
) -> None:
    old, new = (plan.rules.launchers[one].variables for one in (change.old, change.new))
    pairs = [f"{old[one]}=${new[one]}" for one in old if one in new and one != "nodes"]
    lines = [f"export {' '.join(pairs[at : at + 2])}" for at in range(0, len(pairs), 2)]
    reason = f"{_name(launch)} reads {read.what}{_at(plan, read.place)}"
    if edit := program_switch.lines_ahead(plan, launch, lines):
        plan.renames.append(launcher_fix("program", span, f"{reason}, so it is set", [edit]))
    else:
        plan.comment(span, "program", f"{reason}, which {plan.target} does not set.")


def _change(editor: CommandEditor) -> LauncherChange:
    """A batch script for one node is still submitted, so Slurm's variables are there."""
    command, nodes = editor.command, editor.command.topology.nodes
    in_job = command.name == "srun" and command.header and nodes and nodes.number == 1
    return LauncherChange(command.name, "torchrun", editor.plan.keeps_starter or bool(in_job))


def _needs(editor: CommandEditor) -> list[tuple[Launch, RankNeeds]]:
    job, change = editor.plan.job, _change(editor)
    return [(one, rank_needs(job, one, change)) for one in launches_of(job, editor.command)]


def _is_alone(editor: CommandEditor) -> bool:
    total = editor.command.topology.world_size
    return total is not None and total.number == 1


def _is_wrapped(editor: CommandEditor, launch: Launch) -> bool:
    """Whether the added argument goes to a script or command that stands ahead of the program."""
    return launch.program is None or str(launch.program.word) != str(editor.command.started[0])


def _mpi_use(editor: CommandEditor) -> str:
    """What shows that the program needs MPI. One that is not found is judged by its words."""
    plan, command = editor.plan, editor.command
    for launch, needs in _needs(editor):
        if needs.mpi:
            return f"{_uses(plan, launch, needs.mpi)} and so needs MPI"
        if launch.program and python_program(plan.job, launch) is None:
            named = _USES_MPI.search(" ".join(map(str, command.started)))
            compiled = launch.program.kind == "command" and launch.call is command.call
            if named or (compiled and command.family == "mpirun"):
                return f"{launch.program.name} may call MPI"
    return ""


def _refuse_foreign(plan: LauncherPlan, span: Span, launch: Launch, needs: RankNeeds) -> None:
    if needs.foreign:
        reason = f"{_uses(plan, launch, needs.foreign)}, which takes no rank from torchrun"
        raise refusal(span, reason)


def _settle(
    plan: LauncherPlan,
    span: Span,
    launch: Launch,
    needs: RankNeeds,
    change: LauncherChange,
    has_rank: bool,
) -> None:
    """Set the program's switch, and mark what is left. `has_rank`: it needs no variable for it."""
    name, todo = _name(launch), []
    if switch := needs.switch:
        setting = f"{switch.name}={switch.value}"
        why = f"{name} is told its launcher by {switch.name}{_at(plan, switch.place)}"
        if edit := program_switch.setting(plan, launch, switch):
            # With the inputs, it is made first and has its own line in the account.
            plan.inputs.append(launcher_fix("program", edit.span, f"{setting}: {why}", [edit]))
        else:
            todo.append(f"{why}: give it {setting}.")
    if read := needs.old_variable:
        text = f"{name} reads {read.what}{_at(plan, read.place)}, so each rank still gets that"
        plan.notes.append((span, text))
    if lack := needs.missing:
        verb = "runs" if lack.what == "scontrol" else "reads"
        text = f"{name} {verb} {lack.what}{_at(plan, lack.place)}, which {plan.target}'s ranks lack"
        keep = change.new == "torchrun" and not change.old_remains
        todo.append(f"{text}: change that{', or port with --keep-starter' * keep}.")
    if plan.target == "torchrun":
        todo += _torchrun_doubts(plan, launch, needs)
    if needs.unknown and not has_rank:
        old, new = (plan.rules.launchers[one].variables["rank"] for one in change[:2])
        text = f"Check that {name} takes its global rank from {new}, and not from {old}"
        todo.append(f"{text}{' or MPI' * (change.old != 'srun')}: {needs.unknown}.")
    for text in todo:
        plan.comment(span, "program", text)


def _torchrun_doubts(plan: LauncherPlan, launch: Launch, needs: RankNeeds) -> list[str]:
    name, found = _name(launch), []
    if use := needs.optional_mpi:
        found.append(f"{_uses(plan, launch, use)} on some runs, which torchrun cannot serve.")
    if needs.old_variable and (use := needs.spawns):
        text = f"{name} may start its own ranks{_at(plan, use.place)}"
        found.append(f"{text}: if so, start it on each node without torchrun.")
    if needs.own_address:
        text = f"{name} chooses where the ranks meet{_at(plan, needs.own_address)}"
        found.append(f"{text}: give torchrun the same --master_addr and --master_port.")
    return found


def _name(launch: Launch) -> str:
    program = launch.program
    return program.short_name if program and program.kind not in ("code", "text") else "the program"


def _uses(plan: LauncherPlan, launch: Launch, use: Evidence) -> str:
    return f"{_name(launch)} uses {use.what}{_at(plan, use.place)}"


def _at(plan: LauncherPlan, place: FileLine | None) -> str:
    """The same from any working folder, since it may be written into the script."""
    if place is None:
        return ""
    top = repository(plan.job)
    inside = top is not None and place.path.is_relative_to(top)
    return f" ({place.path.relative_to(top) if top and inside else place.path.name}:{place.line})"
