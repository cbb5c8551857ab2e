"""deepspeed to torchrun."""

from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand


def port(editor: CommandEditor) -> MultiNodeCommand | None:
    raise refusal(editor.span, "deepspeed is not one of torchrun, mpirun, srun")
