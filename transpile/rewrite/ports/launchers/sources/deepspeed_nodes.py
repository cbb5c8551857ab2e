"""deepspeed on several nodes, which it reached over ssh. torchrun is started on each of them."""

from transpile.model.files.locations import start_folders
from transpile.model.ir.values import ALWAYS, Text, render
from transpile.model.launch.options import Option
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import start_commands
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.rank_environment import RankSetting
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.sources import device_masks
from transpile.rewrite.ports.launchers.sources.command_settings import settings_of
from transpile.rewrite.ports.launchers.sources.option_by_option import OptionRewrite
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand
from transpile.rewrite.ports.launchers.targets import to_torchrun
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest
from transpile.syntax import nodes

_DEFAULT_FILE = "/job/hostfile"
_NO_FILE = ("", "None", "none", "/dev/null")  # the usual ways to do without the default one
_ENVIRONMENT_FILE = ".deepspeed_env"
_FORWARDED = ("NCCL", "PYTHON", "MV2", "UCX", "MLFLOW")  # the beginnings of names
_READ_BY_A_SHELL = set("\"'\\$`;&|<>()")


def host_file(editor: CommandEditor) -> Option | None:
    option = editor.stated("host_file")
    return option if option and option.text not in _NO_FILE else None


def may_be_several(editor: CommandEditor) -> bool:
    if included := _included_hosts(editor):
        return len(included) > 1
    if editor.stated("host_file") and not host_file(editor):
        return False
    if editor.stated("nodes") and (nodes := editor.count_of("nodes")):
        return nodes.number != 1
    return bool(host_file(editor) or editor.layer.option("--no_ssh")) or _uses_default_file(editor)


def _included_hosts(editor: CommandEditor) -> list[str]:
    option = editor.stated("devices")
    entries = str(option.value).split("@") if option and option.text != "" else []
    return list(dict.fromkeys(entry.partition(":")[0] for entry in entries))


def _uses_default_file(editor: CommandEditor) -> bool:
    """Whether the script shows that its machines have one. ds_ssh reads it too."""
    for call in editor.plan.job.calls:
        targets = [render(one.target) for one in call.context.redirections]
        if call.name == "ds_ssh" or _DEFAULT_FILE in (*targets, *(w.text for w in call.words)):
            return True
    return False


def port(
    rewrite: OptionRewrite, each: ShellCount | None
) -> tuple[ShellCount, MultiNodeCommand | None]:
    """Returns the ranks of a node, and the command unless it was started on each node before."""
    editor = rewrite.editor
    plan, file, per_node = editor.plan, host_file(editor), editor.layer.option("--no_ssh")
    place = editor.written(file) if file else editor.name
    options = {}
    nodes = _node_count(rewrite, file)
    if not editor.stated("nodes"):
        options["--nnodes"] = nodes.text
    if per_node:
        rewrite.keep(editor.stated("node_rank"), "--node_rank")
    else:
        options["--node_rank"] = to_torchrun.new_input(plan, "NODE_RANK", "K")
    if each is None:
        each = slots(rewrite, file) if file else ShellCount(device_masks.every_device(editor))
        options["--nproc_per_node"] = each.text
    if address := editor.stated("master_address"):
        rewrite.keep(address, "--master_addr")
    elif file and not _included_hosts(editor):
        # Where the file is missing and its counts are given, deepspeed ran on this node.
        default = "" if "--nnodes" in options else ":-localhost"
        options["--master_addr"] = f"${{{_host_names(rewrite, file)}[0]{default}}}"
    else:
        options["--master_addr"] = to_torchrun.new_input(plan, "MASTER_ADDR", "HOST_OF_NODE_0")
    written = [f"{name} {place.quote(value)}" for name, value in options.items()]
    if file:
        rewrite.replace(file, written)
    else:
        rewrite.added += written
        editor.note(f"the nodes were those of {_DEFAULT_FILE}, which torchrun does not read")
    if not per_node:
        keep_remote_setup(rewrite)
    if per_node or plan.goal.is_first_step:  # mpirun and srun start the script once again
        return each, None
    if file:
        _check_made_here(editor, file)
    order = " in the host file's order" if file else ""
    plan.start = f"{start_commands.invocation(plan)}  # on each node, K from 0{order}"
    meeting = {"MASTER_ADDR": address, "MASTER_PORT": editor.stated("master_port")}
    kept = [RankSetting(name, rewrite.value(one)) for name, one in meeting.items() if one]
    return each, MultiNodeCommand(editor, RankRequest(nodes, each, None, kept), per_node=False)


def _node_count(rewrite: OptionRewrite, file: Option | None) -> ShellCount:
    editor = rewrite.editor
    if (option := editor.stated("nodes")) and (nodes := editor.count_of("nodes")):
        rewrite.keep(option, "--nnodes", nodes.text)
        return nodes
    if included := _included_hosts(editor):
        editor.note(f"the ranks ran on {', '.join(included)}: start the script there")
        return exactly(len(included))
    if file:
        return ShellCount(f"${{#{_host_names(rewrite, file)}[@]}}")
    return to_torchrun.node_count_input(editor.plan)


def _host_names(rewrite: OptionRewrite, file: Option) -> str:
    name = rewrite.editor.plan.free_name("NODE_NAMES")
    _prepare(rewrite, file, f"{name}=($(awk 'NF && $1 !~ /^#/ {{print $1}}' FILE))")
    return name


def slots(rewrite: OptionRewrite, file: Option) -> ShellCount:
    """Should the hosts come to differ, this is several numbers, and torchrun stops."""
    editor = rewrite.editor
    hosts = settings_of(editor.plan, editor.command).of_launcher("hosts")
    if hosts and len({entry.value for entry in hosts.document.entries.values()}) > 1:
        raise refusal(editor.span, f"the hosts of {file.value} have different numbers of slots")
    name = editor.plan.free_name("NODE_SLOTS")
    program = "$2 ~ /^slots=/ && $1 !~ /^#/ {print substr($2, 7) + 0}"
    _prepare(rewrite, file, f"{name}=$(awk '{program}' FILE | sort -u)")
    return ShellCount(f"${name}")


def _prepare(rewrite: OptionRewrite, file: Option, line: str) -> None:
    """Add a statement that reads the host file, for which FILE stands in it."""
    editor, path = rewrite.editor, rewrite.value(file)
    if isinstance(editor.written(file).holder, nodes.Quoted) or "\\" in path:
        reason = f"another shell reads {file.spelling}; state the nodes, the GPUs and --master_addr"
        raise refusal(editor.span, reason)
    path = f'"{path}"' if set(path) & set("$` ") and not set(path) & set("\"'~") else path
    rewrite.prepare(path.join(line.rsplit("FILE", 1)), file)


def _check_made_here(editor: CommandEditor, file: Option) -> None:
    if _is_written(editor, str(file.value)):
        text = "Every node now writes the host file: see that all get the same hosts, or keep one."
        editor.comment("cadence", text)


def _is_written(editor: CommandEditor, ending: str) -> bool:
    redirections = (one for call in editor.plan.job.calls for one in call.context.redirections)
    outputs = (one for one in redirections if ">" in one.node.operator)
    return any(render(one.target).endswith(ending) for one in outputs)


def keep_remote_setup(rewrite: OptionRewrite) -> None:
    """What deepspeed did for ranks that it started over ssh."""
    editor = rewrite.editor
    job, call = editor.plan.job, editor.command.call
    if (option := editor.layer.option("--launcher")) and str(option.value).lower() != "pdsh":
        reason = f"with {option} the ranks are not deepspeed's own, and may use MPI or Slurm"
        raise refusal(editor.span, reason)
    _keep_python_path(editor)
    if withheld := [name for name in call.environment if not name.startswith(_FORWARDED)]:
        editor.note(
            f"the ranks now also get {', '.join(withheld)}, which deepspeed did not pass on"
        )
    is_there = any(job.project.read_bytes(one / _ENVIRONMENT_FILE, 1) for one in start_folders(job))
    if is_there or _is_written(editor, _ENVIRONMENT_FILE) or "DS_ENV_FILE" in call.environment:
        name = "$DS_ENV_FILE" if "DS_ENV_FILE" in call.environment else _ENVIRONMENT_FILE
        text = f"torchrun does not read {name}: export those of its variables that the job needs."
        editor.comment("environment", text)
    else:
        editor.note(f"torchrun does not read ~/{_ENVIRONMENT_FILE}, should you have one")
    for word in editor.command.started:
        text = "".join(piece.text for piece in word.value if isinstance(piece, Text))
        if " " not in text and not _READ_BY_A_SHELL.isdisjoint(text):
            text = f"A shell on each host read the argument {word} again; now it arrives as it is."
            editor.comment("program", text)


def _keep_python_path(editor: CommandEditor) -> None:
    """It goes ahead of the statement that runs the command: a string may be built earlier."""
    plan, call = editor.plan, editor.command.call
    export = call.environment.get("PYTHONPATH")
    is_set = export and export.when is ALWAYS and export.writes
    path = '"$PWD:$PYTHONPATH"' if is_set else '"$PWD${PYTHONPATH:+:$PYTHONPATH}"'
    runs = next((one for one in (call, *call.ancestors()) if plan.job.index.is_own(one.node)), None)
    if runs and runs.folder == call.folder and "PYTHONPATH" not in call.prefix:
        editor.edits.append(Edit.before(runs.node.words[0].span, f"PYTHONPATH={path} "))
        text = "deepspeed put the working folder on PYTHONPATH, and so does this command."
        editor.comment("environment", text, todo=False)
    else:
        editor.comment("environment", "Put the working folder on PYTHONPATH, as deepspeed did.")
