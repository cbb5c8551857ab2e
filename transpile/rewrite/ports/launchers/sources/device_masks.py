"""The variable that says which devices the ranks see, which deepspeed and accelerate set."""

import re

from transpile.model.ir.values import constant
from transpile.model.launch.accelerator import detect
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.shell_counts import ShellCount

_CUDA = "CUDA_VISIBLE_DEVICES"


def mask_name(editor: CommandEditor) -> str:
    """Accelerators that torch serves as `torch.cuda` go by CUDA's name."""
    found = detect(editor.plan.job, editor.plan.rules).candidates
    variables = found[0].variables.values() if found else ()
    names = [one.name for one in variables if one.concept == "visible-devices"]
    return names[0] if names and _CUDA not in names else _CUDA


def every_device(editor: CommandEditor) -> str:
    """torchrun's count for one rank on each visible device. Its `gpu` knows only `torch.cuda`."""
    chosen = editor.command.call.environment.get("DS_ACCELERATOR")
    is_cuda = mask_name(editor) == _CUDA and (chosen is None or constant(chosen.value) == "cuda")
    if is_cuda and not editor.plan.goal.is_first_step:  # mpirun and srun need a number
        return "gpu"
    name = editor.plan.free_name("NPROC_PER_NODE")
    editor.plan.start_inputs[name] = "PER_NODE"
    return f"${{{name}:?}}"


def device_numbers(text: str | None) -> list[int]:
    """Empty unless it is a plain list of numbers."""
    listed = text and re.fullmatch(r" ?[0-9]{1,4}(, ?[0-9]{1,4})*", text)
    return [int(number) for number in listed[0].split(",")] if listed else []


def first_devices(count: ShellCount) -> str:
    if count.number:
        return ",".join(map(str, range(count.number)))
    return f"$(seq -s, 0 $(({count.text} - 1)))"
