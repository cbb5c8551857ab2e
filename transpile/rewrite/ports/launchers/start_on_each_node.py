"""Adapts a script that ran once, with mpirun or srun, to being started on each node."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from transpile.model.index.comparisons import comparisons
from transpile.model.index.mentions import NAME
from transpile.model.ir.values import Read
from transpile.model.launch.options import last_option
from transpile.model.launch.topology import launcher_topology
from transpile.model.launch.varying_values import scheduler_questions
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import (
    rank_variables,
    review_comments,
    shared_values,
    start_commands,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand, is_target
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, launcher_fix, refusal
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest
from transpile.rewrite.ports.port_comments import MARK, comment_above
from transpile.syntax import nodes

# #SBATCH options that shape what the script itself sees.
_OF_THE_SCRIPT = ("--chdir", "--export", "--array")
_JOB_IDS = ("SLURM_JOB_ID", "SLURM_JOBID")


@dataclass(frozen=True)
class MultiNodeCommand:
    """A command that spanned several nodes."""

    editor: CommandEditor
    request: RankRequest
    per_node: bool  # it started one task on each node


def adapt_script(plan: LauncherPlan, ported: Sequence[MultiNodeCommand]) -> None:
    for one in ported:
        shared_values.make_inputs(plan, one.editor.command)
    shared_values.replace_scheduler_answers(plan)
    for one in ported:
        review_comments.now_runs_on_each_node(one.editor)
    last = ported[-1]
    header = last.editor.command.header
    concepts = rank_variables.concepts_of(plan, "srun")
    tasks_are_nodes = all(one.per_node for one in ported)
    counting_nodes = ("nodes", "world_size") if tasks_are_nodes else ("nodes",)
    others = []
    # In a batch script, a read with a default counts too: it has never needed that default.
    for read in rank_variables.slurm_reads(plan, defaulted=header is not None):
        if plan.is_replaced(read.span) or any(_is_dropped(read, one) for one in ported):
            continue
        if concepts.get(read.name) in counting_nodes and _names_it(read):
            _take_node_count(plan, read, start_commands.shown(last.request.nodes, "NODES"))
        elif _is_job_id(plan, read):
            _take_job_id(plan, read)
        else:
            others.append(read)
    asked = header.topology.settings() if header else {}
    numbers = {concept: str(one.number) for concept, one in asked.items() if one.number}
    known = {name: numbers[concept] for name, concept in concepts.items() if concept in numbers}
    cpus = last_option(header.options, "--cpus-per-task") if header else None
    known |= {"SLURM_CPUS_PER_TASK": cpus.text} if cpus and cpus.text else {}
    known["SLURM_LAUNCH_NODE_IPADDR"] = "HOST_OF_NODE_0"
    rank_variables.ask_for_slurm_variables(plan, others, known)
    for call in scheduler_questions(plan.job):
        if plan.is_own(call.span) and not plan.is_replaced(call.span):
            plan.comment(call.span, "environment", f"{call.words[0]} works only under Slurm.")
        elif not plan.is_own(call.span):
            name, command = call.span.source.name, call.words[0]
            text = f"{name} asked {command}, which needs Slurm: give it the answer as an input."
            last.editor.comment("environment", text)
    if header and not all(one.editor.command.dead for one in ported):
        _retire_header(plan)
    lost = [last_option(header.options, name) for name in _OF_THE_SCRIPT] if header else []
    if shown := " ".join(str(one) for one in lost if one and one.text != "ALL"):
        text = f"Started by hand, the script does without {shown} of the #SBATCH lines."
        last.editor.comment("environment", text)


def _retire_header(plan: LauncherPlan) -> None:
    """The lines stay, as they say what machines the job needs, but must not mislead."""
    line = [one.span for one in plan.job.directives if one.effective][-1]
    reason = "it is now started on each node, and the #SBATCH lines only show what it needs"
    edit = Edit.after(line, f"\n{MARK} Start this script on each node, and not with sbatch.")
    plan.command_fixes.append(launcher_fix("cadence", line, reason, [edit]))


def _is_dropped(read: Read, multi_node: MultiNodeCommand) -> bool:
    """Whether it goes with an option of the old launcher, as in `--jobid $SLURM_JOB_ID`."""
    editor, request = multi_node.editor, multi_node.request
    carried = [one.text for one in (request.nodes, request.each, request.total) if one]
    carried += [one.value for one in request.settings]
    inside = any(editor.written(option).span.contains(read.span) for option in editor.options)
    return inside and not any(read.name in NAME.findall(text) for text in carried)


def _names_it(read: Read) -> bool:
    """Whether the variable's name stands in the file as the start of the read."""
    return read.span.text.lstrip("${").startswith(read.name)


def _is_plain(read: Read) -> bool:
    return not (isinstance(read.node, nodes.Param) and read.node.operator)


def _is_job_id(plan: LauncherPlan, read: Read) -> bool:
    """A read in a test, or with a default, asks whether the script runs under Slurm at all."""
    is_tested = any(comparisons(one) for one in plan.job.index.ancestors(read.node))
    return read.name in _JOB_IDS and _names_it(read) and _is_plain(read) and not is_tested


def _take_job_id(plan: LauncherPlan, read: Read) -> None:
    """It names files and the rendezvous, so any value will do that all nodes share."""
    name = plan.free_name("JOB_ID")
    reason = f"{name} was Slurm's job id: give every node the same value, and each run a new one."
    edits = [Edit(read.span, f"${{{name}:?}}")]
    if name not in plan.start_inputs and (comment := comment_above(plan.script, read.span, reason)):
        edits.insert(0, comment)
    plan.inputs.append(launcher_fix("shared-value", read.span, reason, edits))
    plan.renamed_inputs[read.name] = name
    plan.start_inputs[name] = "VALUE"


def _take_node_count(plan: LauncherPlan, read: Read, shown: str) -> None:
    name = rank_variables.node_count_name(plan)
    text = f"${{{name}:?}}" if _is_plain(read) else read.span.text.replace(read.name, name, 1)
    reason = f"${read.name} is the input ${name} outside Slurm"
    plan.inputs.append(launcher_fix("shared-value", read.span, reason, [Edit(read.span, text)]))
    plan.renamed_inputs[read.name] = name
    plan.start_inputs[name] = shown


def follow_started_script(plan: LauncherPlan, command: LauncherCommand) -> None:
    """The launcher stands in another script, which is ported along and cannot see this one."""
    source, name = command.call.span.source, command.name
    given = plan.is_given(source.path)
    if not given or command.family not in ("mpirun", "srun") or is_target(name, plan.target):
        return
    entry = command.call.outermost.span
    alone = launcher_topology(command.layer, {}, None, plan.rules)
    if command.header and _depends_on_header(command, alone.settings().keys()):
        reason = f"{name} in {source.name} takes counts from this script's #SBATCH lines"
        raise refusal(entry, f"{reason}; state them there")
    nodes = command.topology.nodes
    names_hosts = alone.host_file or command.layer.option("--host", "-hosts")
    elsewhere = command.family == "srun" or names_hosts
    if plan.target == "torchrun" and (nodes.number != 1 if nodes else elsewhere):
        shared_values.make_inputs(plan, command)
        where = f"on each node, with the inputs of {source.name}"
        plan.start = f"{start_commands.invocation(plan)}  # {where}"
        plan.notes.append((entry, f"like {source.name}, this now runs on each node"))


def _depends_on_header(command: LauncherCommand, stated: Collection[str]) -> bool:
    """Whether the command, seen without the header, would be taken for other counts."""
    assert command.header is not None
    asked = command.header.topology
    if command.family == "srun":
        each = asked.processes_per_node
        return set(stated) == {"nodes"} and each is not None and each.number != 1
    several = asked.nodes is not None and asked.nodes.number != 1
    return several and set(stated) == {"world_size"}
