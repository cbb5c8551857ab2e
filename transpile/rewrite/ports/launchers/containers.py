"""Launcher commands that run in a container, or start one."""

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.options import Option
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand, find_commands
from transpile.rewrite.ports.launchers.launcher_plan import KEEP_HINT, refusal

_RUNTIMES = ("docker", "podman", "singularity", "apptainer")


def around(command: LauncherCommand) -> str:
    """The container or remote shell that the command runs inside, if any."""
    names = [layer.spec.id for layer in command.before if layer.spec.id in _RUNTIMES]
    names += [c.name for c in command.call.ancestors() if c.name in ("ssh", "pdsh", *_RUNTIMES)]
    return next(iter(names), "")


def inside(command: LauncherCommand) -> str:
    """The container that the launcher starts for each task, if any."""
    return next((str(one.command[0]) for one in command.after if one.spec.id in _RUNTIMES), "")


def options_of(command: LauncherCommand) -> list[Option]:
    """Those of Slurm and its pyxis plug-in."""
    options = command.layer.options
    return [one for one in options if one.name.startswith(("--container", "--no-container"))]


def in_container(command: LauncherCommand) -> bool:
    return bool(around(command) or options_of(command))


def check_options(editor: CommandEditor) -> None:
    """Only srun can start the container. One that takes an input to switch on is marked."""
    options, target = options_of(editor.command), editor.plan.target
    if not options:
        return
    if _is_on_by_default(editor):
        hint = f"; {KEEP_HINT}" if target == "torchrun" else ""
        raise refusal(editor.span, f"{options[0].spelling} does not carry over to {target}{hint}")
    text = f"Dropped {editor.shown(options)}: on this branch, start the script in that container."
    editor.plan.comment(editor.written(options[0]).span, "dropped-option", text)


def _is_on_by_default(editor: CommandEditor) -> bool:
    job = editor.plan.job
    unset = {one.name: "" for one in job.inputs if one.name.isidentifier()}
    plain = analyze(job.script, env=unset, rules=job.rules, project=job.project)
    commands = [one for one in find_commands(plain) if one.call.span == editor.span]
    return not commands or any(options_of(one) for one in commands)
