"""srun or mpirun stays, and starts one torchrun on each node."""

from transpile.model.index.mentions import NAME
from transpile.model.launch.options import Option, last_option
from transpile.rewrite.ports.launchers import (
    containers,
    rank_variables,
    review_comments,
    start_commands,
    started_scripts,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import STARTERS, LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, refusal
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.source_words import split_outside_brackets
from transpile.rewrite.ports.launchers.targets import to_torchrun
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest
from transpile.rewrite.ports.launchers.targets.to_torchrun import NodeLayout

_COUNTS = ("nodes", "processes_per_node", "world_size", "mapping")
_JOB_NODES = ShellCount("$SLURM_JOB_NUM_NODES")
# A node's one task needs what all of its ranks had.
_PER_TASK = ("--cpus-per-task", "--gpus-per-task")
# They would tie all the ranks of a node to the cores or the device of one.
_BINDING = (
    "--cpu-bind", "--gpu-bind", "--mem-bind", "--distribution", "--ntasks-per-gpu",
    "--ntasks-per-socket", "--ntasks-per-core", "--bind-to", "-bind-to", "--rank-by",
    "--cpus-per-proc", "--cpu-list", "--bynode", "--bind-to-core", "--bind-to-socket", "-cpu-bind",
    "-mem-bind", "-membind", "-map-by", "-depth", "-rr", "--pernode",
)  # fmt: skip
_OWN_DEVICES = ("--gpus-per-task", "--ntasks-per-gpu", "--gpu-bind")
_ONE_ON_EACH_NODE = {"mpirun": "--map-by ppr:1:node --bind-to none", "mpich": "-ppn 1"}


def stays(plan: LauncherPlan, command: LauncherCommand) -> bool:
    """Whether it starts no ranks itself, but another launcher or a chore."""
    if command.family not in STARTERS:
        return False
    if inner := [one for one in plan.commands if command.holds(one)]:
        return not rank_variables.also_runs_as_rank(plan, command.name, inner)
    ranks = command.topology.world_size
    is_lone = ranks is not None and ranks.number == 1
    return is_lone or command.call.context.captured or started_scripts.is_chore(plan, command)


def is_needed(command: LauncherCommand) -> bool:
    """On one host, torchrun alone does all that mpirun did."""
    topology, layer = command.topology, command.layer
    places = (*layer.spec.topology.get("hosts", ()), "--wdir", "-wdir")
    names_hosts = topology.host_file or layer.option(*places)
    return command.family == "srun" or bool(names_hosts or command.header or topology.nodes)


def replace(editor: CommandEditor, request: RankRequest, setup: list[str]) -> None:
    """`setup` are lines for each rank to run ahead of the program."""
    is_srun = editor.command.family == "srun"
    request = _in_allocation(editor, request) if is_srun else request
    layout = to_torchrun.node_layout(editor, request)
    torchrun = _torchrun(editor, layout, alone=request.is_local)
    to_torchrun.start_program(editor, setup, torchrun)
    options = _of_srun(editor, layout) if is_srun else _of_mpirun(editor, layout)
    editor.replace([editor.full_name.span.text], options, kept=_kept_options(editor))
    to_torchrun.note_threads(editor)
    if editor.plan.start_inputs:
        editor.plan.start = f"{start_commands.invocation(editor.plan)}  # once, as before"


def _in_allocation(editor: CommandEditor, request: RankRequest) -> RankRequest:
    """Slurm knows the counts that the command leaves to it, and `sbatch -N` may change them."""
    states_size = editor.stated("nodes") or editor.stated("world_size")
    nodes = request.nodes if states_size else _JOB_NODES
    if nodes is None and editor.command.header:
        nodes = _JOB_NODES
    each = request.each
    if each is None and request.total is None and nodes:
        each = ShellCount("${SLURM_NTASKS:?}") / nodes
        editor.note("srun states no count, so the script needs an allocation that asks for tasks")
    return RankRequest(nodes, each, request.total, request.settings)


def _torchrun(editor: CommandEditor, layout: NodeLayout, *, alone: bool) -> str:
    """The words that each node's task begins with."""
    place = editor.program_place
    if place is None:
        raise refusal(editor.span, "it is not clear where the program's name is written")
    name, options = to_torchrun.command_name(editor), {"nproc_per_node": layout.each.text}
    if alone and not layout.port:
        start = f"{name} --standalone"
    elif alone:
        start = f"{name} --nnodes 1"
        options |= {"master_addr": layout.address, "master_port": layout.port}
    else:
        address = layout.address or _first_host(editor)
        start = _numbered_torchrun(editor, name, finds_address=not address)
        options |= {"master_addr": address, "master_port": layout.port or to_torchrun.DEFAULT_PORT}
    if place.holder is not editor.place.holder:
        _check_movable(editor, " ".join(options.values()))
    words = [f"--{option} {place.quote(text)}" for option, text in options.items() if text]
    # The step's own value is that of the whole node, and programs size their workers by it.
    cpus = _share(editor, last_option(editor.all_options, "--cpus-per-task"))
    own_cpus = [f"env SLURM_CPUS_PER_TASK={place.quote(cpus.text)}"] if cpus else []
    return editor.wrapped([*own_cpus, start, *words], place)


def _check_movable(editor: CommandEditor, text: str) -> None:
    """The counts were written for the launcher's options, and now stand beside the program."""
    assert editor.program_place
    start = editor.program_place.span.start
    writes = [one for one in editor.plan.job.writes if editor.plan.is_own(one.span)]
    late = {one.name for one in writes if one.span.start > start}
    if late.intersection(NAME.findall(text)):
        raise refusal(editor.span, "the program is written ahead of the counts that it needs")


def _first_host(editor: CommandEditor) -> str:
    """Empty if each task can ask Slurm itself, which in a container it cannot."""
    command = editor.command
    if hosts := editor.stated("hosts"):
        first = split_outside_brackets(editor.value(hosts), ",")[0]
        if "$" not in (name := split_outside_brackets(first, ":")[0]):
            return name
    if command.family == "srun" and not containers.options_of(command):
        return ""
    if not editor.is_direct or not (command.header or rank_variables.slurm_reads(editor.plan)):
        return to_torchrun.new_input(editor.plan, "MASTER_ADDR", "FIRST_HOST")
    return f'"{start_commands.first_node("SLURM_JOB_NODELIST")}"'


def _numbered_torchrun(editor: CommandEditor, name: str, *, finds_address: bool) -> str:
    """A task learns its number only once it runs, so a shell has to fill that in."""
    known = editor.layer.spec.variables
    nodes, rank = known.get("nodes", known["world_size"]), known.get("node_rank", known["rank"])
    command = f'exec {name} --nnodes "${nodes}" --node_rank "${rank}"'
    lines = [f'{command} "$@"']
    if finds_address:
        first = start_commands.first_node("SLURM_STEP_NODELIST")
        lines = [f"first={first}", f'{command} --master_addr "$first" "$@"']
    purpose = "Runs once on each node, and gives torchrun the node's place in the job."
    return f"{editor.shell_step('ON_EACH_NODE', purpose, lines)} torchrun"


def _of_srun(editor: CommandEditor, layout: NodeLayout) -> list[str]:
    nodes = editor.place.quote(layout.nodes.text)
    options = [f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1"]
    shares = {name: _share(editor, last_option(editor.all_options, name)) for name in _PER_TASK}
    if _asks_for_machines(editor) and not editor.layer.option("--exclusive", "--cpus-per-gpu"):
        shares["--cpus-per-task"] = shares["--cpus-per-task"] or exactly(1)
    for name, share in shares.items():
        if share:
            options.append(f"{name}={editor.place.quote((share * layout.each).text)}")
    _check_step(editor)
    return options


def _check_step(editor: CommandEditor) -> None:
    """Options of srun that stay, and now hold for a node where they held for a rank."""
    header = editor.command.header
    if header and last_option(header.options, "--ntasks-per-gpu"):
        reason = "a step cannot undo #SBATCH --ntasks-per-gpu; state --ntasks-per-node there"
        raise refusal(editor.span, reason)
    exports = last_option(editor.all_options, "--export")
    if exports and "ALL" not in (names := str(exports.value).split(",")):
        if lacking := [name for name in ("PATH", *editor.exported) if name not in names]:
            editor.comment("environment", f"Add {', '.join(lacking)} to --export, for torchrun.")
    binding = last_option(editor.all_options, *_OWN_DEVICES)
    if binding and not (binding in editor.options and binding.name in _BINDING):
        effect = review_comments.effect_of_dropping(binding, "torchrun")
        editor.comment("program", f"{binding.spelling} no longer holds for a rank: {effect}.")
    log = editor.layer.option("--output", "--error")
    if log and "%t" in str(log.value):
        editor.note(f"{log.spelling} now gives a file for each node, and not for each rank")


def _asks_for_machines(editor: CommandEditor) -> bool:
    """Outside an allocation, a task gets one CPU unless it asks for more."""
    asks = editor.layer.option("--partition", "--account") is not None
    return asks and not editor.command.header


def _share(editor: CommandEditor, option: Option | None) -> ShellCount | None:
    if option is None:
        return None
    text = editor.value(option) if option in editor.options else option.text or ""
    if not (text.isdecimal() or text.startswith("$")):
        raise refusal(editor.span, f"{option.spelling} {text} is no plain count; state a number")
    return ShellCount(text)


def _of_mpirun(editor: CommandEditor, layout: NodeLayout) -> list[str]:
    name = editor.command.name
    options = [f"-np {editor.place.quote(layout.nodes.text)}", _ONE_ON_EACH_NODE[name]]
    return options + [f"-x {one}" for one in editor.exported if name == "mpirun"]


def _kept_options(editor: CommandEditor) -> list[Option]:
    topology = editor.layer.spec.topology
    replaced = {*_PER_TASK, *(name for concept in _COUNTS for name in topology.get(concept, ()))}
    bindings = [one for one in editor.options if one.name in _BINDING]
    if editor.command.family == "srun":
        bindings = [one for one in bindings if one.text != "none"]
    lost = [one for one in bindings if one.text != "none"]
    mapping = editor.stated("mapping")
    if mapping and not review_comments.fills_nodes_in_turn(mapping):
        lost.append(mapping)
    review_comments.mark_dropped(editor, lost)
    return [one for one in editor.options if one.name not in replaced and one not in bindings]
