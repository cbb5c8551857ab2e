"""deepspeed to torchrun, on one node. A job on several is left to deepspeed_nodes.py."""

from transpile.model.files.program_ranks import LauncherChange, rank_needs
from transpile.model.ir.values import ALWAYS, constant, render
from transpile.model.launch.options import Option
from transpile.rewrite.ports.launchers import rank_variables, review_comments, start_commands
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.program import started_program
from transpile.rewrite.ports.launchers.program.command_launches import launches_of
from transpile.rewrite.ports.launchers.rank_environment import RankSetting
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.source_words import split_outside_brackets
from transpile.rewrite.ports.launchers.sources import deepspeed_nodes, device_masks
from transpile.rewrite.ports.launchers.sources.command_settings import settings_of
from transpile.rewrite.ports.launchers.sources.option_by_option import (
    OptionRewrite,
)
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand

_KEPT = ("--module", "--no_python", "--master_port")
_REPLACED = ("--", "--no_local_rank", "--no_ssh", "--force_multi", *_KEPT)
_HARMLESS = (
    "--no_ssh_check", "--ssh_port", "--launcher", "--launcher_args", "--quiet", "--log_level",
)  # fmt: skip
_UNPORTABLE = {
    "--autotuning": "runs experiments of its own",
    "--elastic_training": "changes the number of nodes",
    "--exclude": "leaves open which devices remain; name them with --include",
}
_OFFLOADING = ("zero_optimization.offload_optimizer.device", "zero_optimization.cpu_offload")


def port(editor: CommandEditor) -> MultiNodeCommand | None:
    """Rewrite the command. It is returned if the script now has to be started on each node."""
    for name, reason in _UNPORTABLE.items():
        if (option := editor.layer.option(name)) and option.text != "":
            raise refusal(editor.span, f"{option.spelling} {reason}")
    started_program.refuse_mpi(editor)
    rewrite, multi_node = OptionRewrite(editor), None
    for name in _KEPT:
        rewrite.keep(editor.layer.option(name), name)
    each = _devices(rewrite)
    reason = "torchrun starts the ranks in place of deepspeed"
    is_local = not deepspeed_nodes.may_be_several(editor)
    if not is_local:
        each, multi_node = deepspeed_nodes.port(rewrite, each)
    else:
        each = _on_this_node(rewrite, each)
        if not editor.stated("host_file") and not editor.stated("nodes"):
            reason += ": on this node alone, as deepspeed did unless /job/hostfile exists"
    if not _included(editor):
        _keep_mask(rewrite, each)
    _keep_threads(rewrite, each)
    _check_program(rewrite, each, is_local=is_local)
    review_comments.report_dropped(editor, _REPLACED, _HARMLESS)
    started_program.keep_local_rank(editor)
    rewrite.finish(reason)
    if editor.plan.start_inputs and not editor.plan.start:
        editor.plan.start = start_commands.invocation(editor.plan)
    return multi_node


def _included(editor: CommandEditor) -> Option | None:
    option = editor.stated("devices")
    return option if option and option.text != "" else None


def _devices(rewrite: OptionRewrite) -> ShellCount | None:
    """The ranks of a node, if an option gives them. `gpu` stands for all that the mask lists."""
    editor = rewrite.editor
    counted, option = editor.stated("processes_per_node"), _included(editor)
    if counted and option:
        raise refusal(editor.span, f"deepspeed refuses {counted.spelling} with {option.spelling}")
    if counted and (each := editor.count_of("processes_per_node")):
        rewrite.keep(counted, "--nproc_per_node", each.text)
        return each
    if not option or not (mask := _listed_devices(editor, option)):
        return None
    numbers = device_masks.device_numbers(mask)
    if numbers:  # deepspeed sorts them
        mask, each = ",".join(map(str, sorted(set(numbers)))), exactly(len(set(numbers)))
    else:
        each = ShellCount(device_masks.every_device(editor))
    rewrite.settings.append(RankSetting(device_masks.mask_name(editor), mask))
    rewrite.replace(option, [f"--nproc_per_node {each.text}"])
    return each


def _listed_devices(editor: CommandEditor, option: Option) -> str:
    """The `0,1` of `a:0,1@b:0,1` as shell text. Empty if whole hosts are named."""
    text, shown = editor.value(option, editor.full_name), str(option.value)
    lists = {":".join(split_outside_brackets(one, ":")[1:]) for one in text.split("@")}
    if lists == {""} and "$" in text:  # a variable holds the hosts too
        name = text.strip("${}")
        if not name.isidentifier() or shown.count(":") != 1 or "@" in shown:
            raise refusal(editor.span, f"{option.spelling} does not show its hosts and devices")
        return f"${{{name}#*:}}"
    if len(lists) > 1:
        raise refusal(editor.span, f"{option.spelling} gives the hosts different devices")
    return lists.pop()


def _on_this_node(rewrite: OptionRewrite, each: ShellCount | None) -> ShellCount | None:
    """Returns the count, unless it is that of the visible devices."""
    editor = rewrite.editor
    rewrite.keep(nodes := editor.stated("nodes"), "--nnodes")
    if nodes and rewrite.value(nodes) != "1":
        editor.note("this is for one node: for more, give torchrun --node_rank and --master_addr")
    host_file, address = deepspeed_nodes.host_file(editor), editor.stated("master_address")
    if host_file:
        rewrite.keep(address, "--master_addr")
    elif address:
        text = f"Dropped {address.spelling}: on one node, deepspeed used 127.0.0.1 all the same."
        editor.comment("dropped-option", text, todo=False)
    if host_file and not each:
        each = deepspeed_nodes.slots(rewrite, host_file)
        rewrite.replace(
            host_file, [f"--nproc_per_node {editor.written(host_file).quote(each.text)}"]
        )
    # Of a repeated option the last counts, so this does no harm on a path that has a count.
    counting = ("--num_gpus", "--include", "--hostfile")
    if not each or not all(one.layer.option(*counting) for one in rewrite.variants):
        rewrite.added.append(f"--nproc_per_node {device_masks.every_device(editor)}")
    if editor.layer.option("--force_multi"):
        deepspeed_nodes.keep_remote_setup(rewrite)
        if host_file:
            text = f"The ranks ran on the first host of {rewrite.value(host_file)}: start it there."
            editor.comment("topology", text)
    return each


def _keep_mask(rewrite: OptionRewrite, each: ShellCount | None) -> None:
    """With a count or a host file, deepspeed takes the first devices whatever the mask says."""
    editor = rewrite.editor
    name = device_masks.mask_name(editor)
    export = editor.command.call.environment.get(name)
    numbers = device_masks.device_numbers(constant(export.value)) if export else []
    if each is None:
        if export and export.when is ALWAYS and numbers != sorted(set(numbers)):
            rewrite.settings.append(RankSetting(name, ",".join(map(str, sorted(set(numbers))))))
    elif each.text == "gpu" or export is None:
        editor.note(f"torchrun leaves {name} as it is; deepspeed set it to the first devices")
    elif not each.number or numbers != list(range(each.number)):
        rewrite.settings.append(RankSetting(name, device_masks.first_devices(each)))
        text = f"deepspeed ignored {name}={render(export.value)} and took the first devices."
        editor.comment("environment", f"{text} So does this command.", todo=False)


def _keep_threads(rewrite: OptionRewrite, each: ShellCount | None) -> None:
    """torchrun gives a rank one thread, which would slow an optimizer that runs on the CPU."""
    editor = rewrite.editor
    if "OMP_NUM_THREADS" in editor.command.call.environment or (each and each.number == 1):
        return
    if any(_offloads(editor, one) for one in rewrite.variants):
        rewrite.settings.append(RankSetting("OMP_NUM_THREADS", "${OMP_NUM_THREADS:-$(nproc)}"))
        text = "The optimizer runs on the CPU, where torchrun alone would give it one thread."
        editor.comment("environment", text, todo=False)
    else:
        editor.note("torchrun sets OMP_NUM_THREADS=1 unless it is set, which deepspeed did not")


def _offloads(editor: CommandEditor, command: LauncherCommand) -> bool:
    flags = (word.known_start.replace("_", "-") for word in command.started)
    if any(flag.endswith(("adam-offload", "--cpu-optimizer")) for flag in flags):
        return True
    found = settings_of(editor.plan, command).of_program("deepspeed")
    values = [found.document.value(key) for key in _OFFLOADING] if found else []
    return any(value in ("cpu", "nvme", True) for value in values)


def _check_program(rewrite: OptionRewrite, each: ShellCount | None, *, is_local: bool) -> None:
    """It may read variables that torchrun has under other names, or open a port of its own."""
    editor = rewrite.editor
    plan, old, new = (
        editor.plan,
        editor.layer.spec.variables,
        editor.plan.rules.launchers["torchrun"].variables,
    )
    change = LauncherChange("deepspeed", "torchrun")
    needs = [rank_needs(plan.job, one, change) for one in launches_of(plan.job, editor.command)]
    wanted = {name for one in needs for name in one.old_names}
    wanted |= {
        read.name
        for read in rank_variables.outside_reads(plan, old.values())
        if not plan.job.index.is_own(read.node)
    }
    known = {"node_rank": "0", "nodes": "1"} if is_local else {}
    known |= {"processes_per_node": str(each.number)} if each and each.number else {}
    for concept, name in old.items():
        if name in wanted and name != new[concept]:
            if concept in known:
                rewrite.settings.append(RankSetting(name, known[concept]))
                text = f"The program reads {name}, which deepspeed set and torchrun does not."
                editor.comment("program", text, todo=False)
            else:
                editor.comment("program", f"Make the program read {new[concept]}, and not {name}.")
    url = rank_variables.tcp_address([editor.command.call])
    option = editor.stated("master_port")
    meets_elsewhere = url and url[1] != (option and str(option.value))
    if meets_elsewhere or (not url and any(one.own_address for one in needs)):
        text = "The program chooses where its ranks meet: torchrun needs the same host and port."
        editor.comment("topology", text)
