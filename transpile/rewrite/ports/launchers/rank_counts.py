"""How many ranks an mpirun or srun command starts, and on how many nodes, as shell text."""

from transpile.model.ir.values import Operation, pieces
from transpile.model.launch.options import Option, last_option
from transpile.model.launch.topology import Topology, launcher_topology
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.source_words import split_outside_brackets
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest

_COUNTS = ("nodes", "processes_per_node", "world_size")
# Where no tasks are asked for, Slurm derives them from these in ways that vary with its version.
_IMPLYING_TASKS = (
    "--ntasks-per-gpu", "--ntasks-per-socket", "--ntasks-per-core", "--sockets-per-node",
    "--cores-per-socket", "--extra-node-info",
)  # fmt: skip
# Variables that stand in for a launcher's options.
_OPTION_VARIABLES = {
    "srun": ("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES", "SLURM_JOB_NUM_NODES"),
    "mpirun": ("OMPI_MCA_rmaps_", "OMPI_MCA_orte_default_", "OMPI_MCA_mca_base_env_list"),
    "mpich": ("I_MPI_PERHOST", "I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE"),
}


def rank_request(editor: CommandEditor, *, per_node: bool) -> RankRequest:
    """None stands for a count that the script leaves open. With `per_node`, a task is a node."""
    command = editor.command
    _check(editor)
    topology = _for_any_input(editor)
    nodes, each, total = (editor.count_of(concept, topology) for concept in _COUNTS)
    if total and total.number:  # no input can change the counts
        nodes = nodes or _number_of(topology, "nodes")
    asked = RankRequest(nodes, each, total)
    if command.family == "srun":
        return _completed(_of_srun(editor, asked, topology, per_node=per_node))
    return _completed(_of_mpirun(editor, asked, per_node=per_node))


def _check(editor: CommandEditor) -> None:
    command, name = editor.command, editor.layer.spec.id
    if command.header and command.header.heterogeneous:
        raise refusal(editor.span, "the job has several components, each with its own counts")
    if command.topology.uneven:
        total, nodes = command.topology.world_size, command.topology.nodes
        raise refusal(editor.span, f"{total} ranks do not divide evenly among {nodes} nodes")
    for variable, export in command.call.environment.items():
        if variable.startswith(_OPTION_VARIABLES[name]) and export.writes:
            raise refusal(editor.span, f"{name} takes a setting from ${variable}; use an option")
    for read in editor.plan.job.reads if command.family == "mpirun" else ():
        if read.name.startswith(_OPTION_VARIABLES[name]):  # so its platform sets it
            raise refusal(read.span, f"{name} takes a setting from ${read.name}; use an option")
    for concept in _COUNTS:
        editor.count_of(concept)  # refuses what is no count


def _for_any_input(editor: CommandEditor) -> Topology:
    """The topology without the counts that an input can change."""
    command = editor.command
    stated = map(editor.stated, (*_COUNTS, "mapping", "hosts"))
    changing = [option for option in stated if option and not editor.is_fixed(option)]
    return launcher_topology(command.layer, {}, command.header, editor.plan.rules, unknown=changing)


def _number_of(topology: Topology, concept: str) -> ShellCount | None:
    setting = topology.settings().get(concept)
    return exactly(setting.number) if setting and setting.number else None


def _completed(request: RankRequest) -> RankRequest:
    nodes, each, total = request.nodes, request.each, request.total
    if nodes and each and not total:
        total = nodes * each
    elif total and nodes and not each:
        each = total / nodes
    elif total and each and not nodes:
        nodes = total / each
    return RankRequest(nodes, each, total)


def _of_srun(
    editor: CommandEditor, asked: RankRequest, topology: Topology, *, per_node: bool
) -> RankRequest:
    plan, header, options = editor.plan, editor.command.header, editor.all_options
    nodes, each, total = asked.nodes, asked.each, asked.total
    if not total and not each:
        _check_implied_tasks(editor, options)
        each = exactly(1) if header or per_node or nodes else None
    if not nodes and not total and header and not topology.nodes:
        nodes = None if _may_span_nodes(editor, options) else exactly(1)
    if not nodes and total and total.number == 1:
        nodes = total
    if nodes and each and total and not (nodes.number and each.number and total.number):
        each = each if total.text in ((nodes * each).text, (each * nodes).text) else None
    if total and (nodes or each) and not (nodes and each):
        _check_division(editor, total, nodes or each)
    if total and nodes and nodes.number != 1 and total != nodes:
        if not last_option(options, "--ntasks-per-node", "--ntasks-per-gpu", "--gpus-per-task"):
            editor.note("every node now gets the same number of ranks, which Slurm did not promise")
    _check_step(editor, asked)
    if plan.target == "mpirun" and not total and not (nodes and each):
        if each:
            nodes = ShellCount("${SLURM_NNODES:?}")
        else:
            total = ShellCount("${SLURM_NTASKS:?}")
    return RankRequest(nodes, each, total)


def _check_implied_tasks(editor: CommandEditor, options: tuple[Option, ...]) -> None:
    implying = last_option(options, *_IMPLYING_TASKS)
    if last_option(options, "--gpus", "--gpus-per-node", "--gres"):
        implying = implying or last_option(options, "--gpus-per-task")
    if implying:
        reason = f"Slurm derives the number of tasks from {implying.spelling}; state --ntasks"
        raise refusal(editor.span, reason)


def _may_span_nodes(editor: CommandEditor, options: tuple[Option, ...]) -> bool:
    """For a job whose lines name no number of nodes, which `sbatch -N` may still give."""
    gpus = last_option(options, "--gpus")
    hosts = last_option(options, "--nodelist", "--nodefile")
    inner = [one.topology.nodes for one in editor.plan.commands if editor.command.holds(one)]
    return (
        bool(gpus and gpus.text != "1")
        or bool(hosts and (hosts.name == "--nodefile" or set(str(hosts.value)) & set(",[/")))
        or any(count is None or count.number != 1 for count in inner)
    )


def _check_step(editor: CommandEditor, asked: RankRequest) -> None:
    """A step that names no total may take the job's, whatever else it asks for."""
    header = editor.command.header
    whole = header.topology.world_size if header else None
    own = _completed(asked).total
    if whole and own and own.number and own.number != whole.number and not asked.total:
        text = f"The step asks for {own.number} tasks, but Slurm 22.05 starts the job's {whole}."
        editor.comment("topology", f"{text} This starts {own.number}.")


def _check_division(editor: CommandEditor, total: ShellCount, divisor: ShellCount | None) -> None:
    """The shell's division would drop the ranks that are left over."""
    if not divisor or divisor.text in ("1", total.text) or (total.number and divisor.number):
        return
    options = filter(None, map(editor.stated, _COUNTS))
    reads = [read for one in options for read in editor.plan.reads_in(editor.written(one).span)]
    parts = (piece for read in reads for piece in pieces(read.value))
    operators = {piece.operator for piece in parts if isinstance(piece, Operation)}
    if "*" in total.text or operators & {"arith*", "arith/"}:
        return  # the script derives one count from the others
    text = f"{total.text} must be a multiple of {divisor.text}: every node gets as many ranks."
    editor.comment("topology", text)


def _hosts_named(listing: str) -> ShellCount | None:
    """The number of hosts in `a:$N,b:$N`, where only their slots are open."""
    entries = split_outside_brackets(listing, ",")
    names = {split_outside_brackets(entry, ":")[0] for entry in entries}
    return None if any("$" in name or "`" in name for name in names) else exactly(len(names))


def _of_mpirun(editor: CommandEditor, asked: RankRequest, *, per_node: bool) -> RankRequest:
    plan, command = editor.plan, editor.command
    nodes, each, total = asked.nodes, asked.each, asked.total
    listed = editor.stated("host_file") or editor.stated("hosts")
    mapping = str(option.value) if (option := editor.stated("mapping")) else ""
    per_host = editor.stated("processes_per_node") or mapping.startswith("ppr:")
    if not total and not each and not command.header:
        raise refusal(editor.span, "mpirun starts one rank for each slot; state a count with -np")
    if per_node and not each and not nodes and listed:
        return RankRequest(None, exactly(1), total)
    if per_host and each and total and not (total.number and each.number):
        _check_division(editor, total, each)
        return RankRequest(None, each, total)
    if (hosts := editor.stated("hosts")) and not nodes:
        nodes = _hosts_named(editor.value(hosts))
    if not listed and not nodes:
        if command.header:
            nodes = _number_of(command.header.topology, "nodes")
        elif not plan.job.directives and not each:
            nodes = exactly(1)
    if total and nodes and nodes.number != 1 and not per_host and total != nodes:
        if editor.layer.spec.id == "mpich":
            text = f"MPICH and Intel MPI place ranks in their own ways; {plan.target} fills the"
            editor.comment("topology", f"{text} nodes evenly, one after another.")
        elif not (total.number and command.topology.processes_per_node):
            text = f"mpirun filled one host after another; {plan.target} spreads the ranks evenly."
            editor.comment("topology", text)
    if nodes and total and nodes.number and total.number and total.number % nodes.number:
        raise refusal(editor.span, f"{total.number} ranks do not divide among {nodes.number} nodes")
    return RankRequest(nodes, each if per_host or not total else None, total)
