"""What the started program needs of its launcher: MPI, rank variables or --local-rank."""

import re

from transpile.model.ir.values import render, symbols
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, refusal
from transpile.syntax.source import Span

_USES_MPI = re.compile(r"horovod|hvd|mpi4py|backend[ =]mpi\b", re.IGNORECASE)


def calls_mpi(editor: CommandEditor) -> bool:
    """Going by its name and arguments. A compiled program under mpirun most likely does."""
    command = editor.command
    compiled = command.program is not None and command.program.kind == "command"
    named = _USES_MPI.search(" ".join(map(str, command.started))) is not None
    return named or (compiled and command.family == "mpirun")


def refuse_mpi(editor: CommandEditor) -> None:
    program = editor.command.program
    if program and calls_mpi(editor):
        raise refusal(editor.span, f"{program.name} may call MPI, which torchrun does not serve")


def needs_old_variables(editor: CommandEditor) -> bool:
    """Whether the ranks must keep the variables of mpirun or srun, once torchrun starts them."""
    old_way = (
        "MPI or OMPI_* variables" if editor.command.family == "mpirun" else "SLURM_* variables"
    )
    text = f"The program must take its rank from RANK and LOCAL_RANK, and not from {old_way}."
    editor.comment("program", text)
    return False


def keep_local_rank(editor: CommandEditor) -> None:
    """For a command whose old launcher may have added --local-rank to the program's arguments."""
    if editor.layer.spec.id != "torchrun" and not editor.layer.option("--use-env"):
        text = "The program no longer gets --local-rank: make sure that it reads $LOCAL_RANK."
        editor.comment("program", text)


def check_rank_script(plan: LauncherPlan, launcher: str, first_read: Span) -> None:
    """For a script that `launcher` ran as each rank, and that starts the program itself."""
    rank = plan.rules.launchers[launcher].variables["rank"]
    programs = [call for call in plan.job.calls if not call.builtin and call.name != "tee"]
    told = (one for call in programs for value in call.values for one in symbols(value))
    if not any(one.name == rank for one in told):
        text = f"The program must learn its global rank from {plan.target}, and not {launcher}."
        plan.comment(first_read, "program", text)
    masks = [w for w in plan.job.writes if w.name.endswith("_VISIBLE_DEVICES")]
    masks = [w for w in masks if plan.is_own(w.span) and "," not in render(w.value)]
    if plan.target == "torchrun" and masks and not plan.job.writes_of("LOCAL_RANK"):
        text = "Each rank sees one device: the program must not pick it by torchrun's LOCAL_RANK."
        plan.comment(masks[0].span, "program", text)
