"""`accelerate launch` to torchrun, which it runs itself where it starts several ranks."""

import re
import shlex

from transpile.rewrite.ports.launchers import review_comments, start_commands
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.rank_environment import RankSetting
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.sources import device_masks
from transpile.rewrite.ports.launchers.sources.accelerate_config import AccelerateConfig
from transpile.rewrite.ports.launchers.sources.option_by_option import OptionRewrite
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand

# accelerate hands these to torchrun as they are.
_OF_TORCHRUN = (
    "--module", "--no-python", "--tee", "--log-dir", "--role", "--max-restarts",
    "--monitor-interval", "--rdzv-conf",
)  # fmt: skip
# The program learns of these from a variable. A switch gives it the value that stands here.
_VARIABLES = {
    "--mixed-precision": ("ACCELERATE_MIXED_PRECISION", ""),
    "--dynamo-backend": ("ACCELERATE_DYNAMO_BACKEND", ""),
    "--dynamo-mode": ("ACCELERATE_DYNAMO_MODE", ""),
    "--dynamo-use-fullgraph": ("ACCELERATE_DYNAMO_USE_FULLGRAPH", "True"),
    "--dynamo-use-dynamic": ("ACCELERATE_DYNAMO_USE_DYNAMIC", "True"),
    "--dynamo-use-regional-compilation": ("ACCELERATE_DYNAMO_USE_REGIONAL_COMPILATION", "True"),
    "--debug": ("ACCELERATE_DEBUG_MODE", "true"),
    "--enable-cpu-affinity": ("ACCELERATE_CPU_AFFINITY", "1"),
    "--num-cpu-threads-per-process": ("OMP_NUM_THREADS", ""),
}
_ALWAYS_SET = ("--mixed-precision", "--dynamo-backend")  # to "no", over what the script exports
_REPLACED = (
    "--", "--multi-gpu", "--gpu-ids", "--same-network", "--rdzv-backend",
    *_OF_TORCHRUN, *_VARIABLES,
)  # fmt: skip
_HARMLESS = ("--quiet", "--main-training-function", "--downcast-bf16")
_PLUG_IN = "sets up {} in the program, by variables that change with accelerate's releases"
_ELSEWHERE = "starts the program in another way than torchrun"
_UNPORTABLE = {
    "--use-deepspeed": _PLUG_IN.format("DeepSpeed"),
    "--use-fsdp": _PLUG_IN.format("FSDP"),
    "--use-megatron-lm": _PLUG_IN.format("Megatron-LM"),
    "--use-parallelism-config": _PLUG_IN.format("parallelism"),
    **dict.fromkeys(("--cpu", "--use-cpu", "--tpu", "--tpu-cluster"), _ELSEWHERE),
    "--mpirun-hostfile": _ELSEWHERE,
}
_TYPES = {"DEEPSPEED": "--use-deepspeed", "FSDP": "--use-fsdp", "MEGATRON_LM": "--use-megatron-lm"}
_FACTOR = r" *([0-9]+|\$?[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}) *"
_PRODUCT = re.compile(rf"\$\(\({_FACTOR}\*{_FACTOR}\)\)")
_DEFAULT_CONFIG = "the default configuration that `accelerate config` keeps in your cache"


def port(editor: CommandEditor) -> MultiNodeCommand | None:
    """It returns none: accelerate is started on each node already, as torchrun is."""
    config, rewrite = AccelerateConfig(editor), OptionRewrite(editor)
    _check(editor, config)
    _keep_variables(rewrite, config)
    if _is_one_process(editor, config):
        if option := editor.layer.option("--no-python"):
            raise refusal(editor.span, f"with {option.spelling}, one process needs no launcher")
        if (nodes := config.option("--num-machines")) and nodes.text != "1":
            raise refusal(editor.span, f"with {config.shown(nodes)}, add --multi_gpu")
        rewrite.keep(editor.layer.option("--module"), "-m")
        rewrite.name, reason = "python", "one process needs no launcher, and accelerate used none"
    else:
        for name in _OF_TORCHRUN:
            rewrite.keep(editor.layer.option(name))
        _keep_topology(rewrite, config)
        reason = "torchrun starts the ranks in place of accelerate"
    if config.file:
        text = f"The settings of {rewrite.value(config.file)} now stand in the command."
        editor.comment("dropped-option", text, todo=False)
    elif editor.layer.option("--multi-gpu", "--num-processes"):
        reason += f"; this does without {_DEFAULT_CONFIG}, should you have one"
    else:
        text = f"This job went by {_DEFAULT_CONFIG}: if you have one, carry over its settings."
        editor.comment("topology", text)
    review_comments.report_dropped(editor, _REPLACED, _HARMLESS)
    rewrite.finish(reason)
    if editor.plan.start_inputs and not editor.plan.start:
        editor.plan.start = start_commands.invocation(editor.plan)
    return None


def _check(editor: CommandEditor, config: AccelerateConfig) -> None:
    found = [(config.in_effect(name), reason) for name, reason in _UNPORTABLE.items()]
    kind = None if editor.layer.option("--multi-gpu") else config.in_effect("--distributed-type")
    if kind and (kind.text == "MULTI_CPU" or not str(kind.value).startswith("MULTI_")):
        found.append((kind, _UNPORTABLE.get(_TYPES.get(str(kind.value), ""), _ELSEWHERE)))
    if (place := config.option("--compute-environment")) and place.text != "LOCAL_MACHINE":
        found.append((place, _ELSEWHERE))
    if (precision := config.option("--mixed-precision")) and precision.text == "fp8":
        found.append((precision, _PLUG_IN.format("FP8")))
    for option, reason in found:
        if option:
            raise refusal(editor.span, f"{config.shown(option)} {reason}")


def _is_one_process(editor: CommandEditor, config: AccelerateConfig) -> bool:
    """Then the program gets no rank, and does not take itself for a distributed one."""
    if editor.layer.option("--multi-gpu"):
        return False
    if config.file:
        return not config.in_effect("--distributed-type")
    total = _count(editor, config, "--num-processes")
    if total and not total.number:
        editor.note("with one process, the program now gets a rank and runs as a distributed one")
    return total is not None and total.number == 1


def _keep_variables(rewrite: OptionRewrite, config: AccelerateConfig) -> None:
    editor = rewrite.editor
    variables = _VARIABLES | {"--gpu-ids": (device_masks.mask_name(editor), "")}
    for name, (variable, value) in variables.items():
        if option := config.in_effect(name):
            if not value and not config.is_stored(option):
                value = editor.value(option, editor.full_name)
            value = value or shlex.quote(str(option.value))
            if name == "--dynamo-backend" and "$" not in value:
                value = value.upper()
            rewrite.settings.append(RankSetting(variable, value))
        elif name in _ALWAYS_SET and variable in editor.command.call.environment:
            rewrite.settings.append(RankSetting(variable, "no"))
            text = f"accelerate set {variable}=no over the script's value. So does this command."
            editor.comment("environment", text, todo=False)
    if (ids := editor.layer.option("--gpu-ids")) and not editor.is_fixed(ids):
        if ids.text == "all":
            raise refusal(editor.span, f"{ids.spelling} is `all` or a list, and a mask is a list")
        editor.note(f"{ids.spelling} took `all` for every device; the mask needs their numbers")


def _count(editor: CommandEditor, config: AccelerateConfig, name: str) -> ShellCount | None:
    option = config.option(name)
    if option is None:
        return None
    number = int(option.text) if option.text and option.text.isdecimal() else None
    if option.text is not None and not number:
        raise refusal(editor.span, f"{config.shown(option)} is no count")
    if number and config.is_stored(option):
        return exactly(number)
    text = editor.value(option, editor.written(option))
    return ShellCount(text, number if editor.is_fixed(option) else None)


def _keep_topology(rewrite: OptionRewrite, config: AccelerateConfig) -> None:
    editor = rewrite.editor

    def carry(name: str, new: str, value: str = "") -> None:
        option = config.option(name)
        if option and not config.is_stored(option):
            rewrite.keep(option, new, value)
        elif option:
            text = value or shlex.quote(str(option.value))
            rewrite.added.append(f"{new} {editor.name.quote(text)}")

    nodes = _count(editor, config, "--num-machines") or exactly(1)
    total = _count(editor, config, "--num-processes")
    if nodes.number != 1:
        carry("--num-machines", "--nnodes")
        if option := editor.stated("node_rank"):
            rewrite.keep(option, "--node_rank")
        else:  # each node had a configuration of its own, with its rank
            name = editor.plan.free_name("NODE_RANK")
            rewrite.added.append("--node_rank " + editor.name.quote(f"${{{name}:?}}"))
            editor.plan.start_inputs[name] = "K"
            editor.plan.start = (
                f"{start_commands.invocation(editor.plan)}  # on each node, K from 0"
            )
    if total is None:
        _count_devices(rewrite, config, nodes)
    else:
        carry("--num-processes", "--nproc_per_node", _per_node(editor, config, total, nodes).text)
    port, address = config.option("--main-process-port"), config.option("--main-process-ip")
    backend = config.option("--rdzv-backend")
    if nodes.number == 1 and port and port.text == "0":  # any free one
        rewrite.added.append("--standalone")
    elif nodes.number == 1 or backend is None or backend.text == "static":
        carry("--main-process-port", "--master_port")
        if nodes.number != 1:
            carry("--main-process-ip", "--master_addr")
    elif address is None or config.in_effect("--same-network"):
        raise refusal(editor.span, f"{config.shown(backend)} is given no host at which to meet")
    else:
        place = editor.name if config.is_stored(address) else editor.written(address)
        ends = [
            str(one.value) if config.is_stored(one) else editor.value(one, place)
            for one in (address, port)
            if one
        ]
        carry("--rdzv-backend", "--rdzv_backend")
        carry("--main-process-ip", "--rdzv_endpoint", ":".join([*ends, "29500"][:2]))


def _per_node(
    editor: CommandEditor, config: AccelerateConfig, total: ShellCount, nodes: ShellCount
) -> ShellCount:
    """Both round down. The count of nodes must mean the same where the total is written."""
    counted, machines = config.option("--num-processes"), config.option("--num-machines")
    if nodes.number == 1:
        return total
    if counted and machines and not config.is_stored(machines):
        place = editor.name if config.is_stored(counted) else editor.written(counted)
        nodes = ShellCount(editor.value(machines, place), nodes.number)
    if product := _PRODUCT.fullmatch(total.text):
        factors = [one.strip("${}") for one in product.groups()]
        if nodes.text.strip("${}") in factors:
            factors.remove(nodes.text.strip("${}"))
            return ShellCount(factors[0] if factors[0].isdecimal() else f"${factors[0]}")
    return total / nodes


def _count_devices(rewrite: OptionRewrite, config: AccelerateConfig, nodes: ShellCount) -> None:
    editor = rewrite.editor
    if config.file or nodes.number != 1:
        raise refusal(editor.span, "the number of ranks is not given; state --num_processes")
    rewrite.added.append(f"--nproc_per_node {device_masks.every_device(editor)}")
    if ids := config.in_effect("--gpu-ids"):
        text = f"This starts a rank for each of {ids.spelling}; accelerate counted all devices."
        editor.comment("topology", text)
