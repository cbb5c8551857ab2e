"""What the started program needs of its launcher: MPI, rank variables or --local-rank."""

import re
from collections.abc import Sequence
from dataclasses import replace

from transpile.model.files.local_rank_use import local_rank_use
from transpile.model.files.locations import repository
from transpile.model.files.program_ranks import LauncherChange, RankNeeds, rank_needs
from transpile.model.files.python_sources import python_program
from transpile.model.files.rank_readings import PER_RANK, Evidence, variable_concepts
from transpile.model.ir.values import render, symbols
from transpile.model.launch.batch_jobs import gpus_on_a_node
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
        _check_one_for_all_devices(editor, launch, needs)
        if option := needs.local_rank_option:
            _add_local_rank(editor, launch, option)
    return any(needs.old_variable for _, needs in found)


def further_old_variables(editor: CommandEditor) -> list[str]:
    """Lines for the shim: what the program reads besides the usual rank variables."""
    if editor.plan.target != "torchrun":
        return []
    usual = editor.layer.spec.variables
    names = {name for _, needs in _needs(editor) for name in needs.old_names}
    names -= {usual.get(concept) for concept in (*PER_RANK, "node_rank")}
    return _copies(editor.plan, sorted(names), _change(editor))


def _copies(plan: LauncherPlan, names: Sequence[str], change: LauncherChange) -> list[str]:
    """Statements that give the old launcher's variables the values of the new one's."""
    old, new = variable_concepts(plan.job, change.old), plan.rules.launchers[change.new].variables
    pairs = [f"{name}=${new[old[name]]}" for name in names if old[name] in new]
    return [f"export {' '.join(pairs[at : at + 2])}" for at in range(0, len(pairs), 2)]


def _add_local_rank(editor: CommandEditor, launch: Launch, option: Evidence) -> None:
    argument = f"{option.what}={local_rank_argument.PLACEHOLDER}"
    why = f"{_name(launch)} now takes its local rank from {option.what}"
    why += _at(editor.plan, option.place)
    words = editor.command.started
    if launch.program and launch.program.word in words:
        at, reason = words.index(launch.program.word), f"{argument}: {why}"
        if fix := local_rank_argument.passing(editor, option.what, reason, at):
            editor.plan.inputs.append(replace(fix, at=None))
            return
    editor.comment("program", f"{why}: give it each rank's LOCAL_RANK.")


def _check_one_for_all_devices(editor: CommandEditor, launch: Launch, needs: RankNeeds) -> None:
    """A lone task may have spread its work over the node's devices, which a rank does not."""
    command, read = editor.command, needs.local_rank
    each = command.topology.processes_per_node
    gpus = gpus_on_a_node(command.header, [command.layer])
    is_lone = _is_alone(editor) or (each and each.number == 1)
    if not is_lone or not gpus or gpus[0] == 1 or needs.old_variable:
        return
    if needs.spawns:
        editor.comment("program", _starts_own_ranks(editor.plan, launch, needs.spawns))
    elif read:
        text = (
            f"One task had {gpus[0]} GPUs, and {_name(launch)} now finds LOCAL_RANK"
            f"{_at(editor.plan, read.place)}: for one rank on each, use --nproc_per_node {gpus[0]}."
        )
        editor.comment("program", text)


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
        source = use.unneeded.what
        where = _at(plan, use.unneeded.place) or ", going by its options"
        text = f"{spelling} is not passed: {_name(launch)} gets its local rank from {source}{where}"
        if use.unneeded.place:  # its source shows it, so the script needs no comment
            editor.note(text)
        else:
            editor.comment("program", f"{text}.", todo=False)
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
        if (read := needs.old_variable) and needs.old_names:
            lines = _copies(plan, needs.old_names, change)
            _export_old_variables(plan, launch, read, lines, first_read)
        if option := needs.local_rank_option:
            text = f"{_name(launch)} now takes its local rank from {option.what}"
            plan.comment(first_read, "program", f"{text}{_at(plan, option.place)}: pass that.")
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
    plan: LauncherPlan, launch: Launch, read: Evidence, lines: list[str], span: Span
) -> None:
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
        reads = "reads" if read.place else "may read"
        text = f"{name} {reads} {read.what}{_at(plan, read.place)}, so each rank still gets that"
        plan.notes.append((span, text))
    if lack := needs.missing:
        verb = "runs" if lack.what == "scontrol" else "reads"
        text = f"{name} {verb} {lack.what}{_at(plan, lack.place)}, which needs a Slurm job"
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
        found.append(_starts_own_ranks(plan, launch, use))
    if needs.own_address:
        text = f"{name} chooses where the ranks meet{_at(plan, needs.own_address)}"
        found.append(f"{text}: give torchrun the same --master_addr and --master_port.")
    return found


def _starts_own_ranks(plan: LauncherPlan, launch: Launch, use: Evidence) -> str:
    text = f"{_name(launch)} may start its own ranks{_at(plan, use.place)}"
    return f"{text}: if it does, start it without torchrun."


def _name(launch: Launch) -> str:
    program = launch.program
    if program is None or program.kind in ("code", "text"):
        return "the program"
    is_named = program.kind != "python" or program.short_name.endswith(".py")
    return program.short_name if is_named else "the program"


def _uses(plan: LauncherPlan, launch: Launch, use: Evidence) -> str:
    return f"{_name(launch)} uses {use.what}{_at(plan, use.place)}"


def _at(plan: LauncherPlan, place: FileLine | None) -> str:
    """The same from any working folder, since it may be written into the script."""
    if place is None:
        return ""
    top = repository(plan.job)
    inside = top is not None and place.path.is_relative_to(top)
    return f" ({place.path.relative_to(top) if top and inside else place.path.name}:{place.line})"
