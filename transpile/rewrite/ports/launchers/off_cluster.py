"""A script that mpirun or srun fanned out from, and that its owner now starts on each node."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from transpile.model.ir.values import Read
from transpile.model.launch.options import last_option
from transpile.model.launch.topology import launcher_topology
from transpile.model.launch.varying_values import scheduler_questions
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import checks, rank_variables, shared_values, starts
from transpile.rewrite.ports.launchers.draft import Draft, Editor
from transpile.rewrite.ports.launchers.fan_out import Request
from transpile.rewrite.ports.launchers.sites import Site, serves
from transpile.rewrite.ports.launchers.written import refusal
from transpile.syntax import nodes

# #SBATCH options that shape what the script itself sees.
_OF_THE_SCRIPT = ("--chdir", "--export", "--array")


@dataclass(frozen=True)
class Departure:
    """A command that spanned several nodes."""

    editor: Editor
    request: Request
    per_node: bool  # it started one task on each node


def leave(draft: Draft, departures: Sequence[Departure]) -> None:
    for one in departures:
        shared_values.make_inputs(draft, one.editor.site)
    shared_values.replace_scheduler_answers(draft)
    for one in departures:
        checks.now_runs_on_each_node(one.editor)
    last = departures[-1]
    header = last.editor.site.header
    concepts = rank_variables.concepts_of(draft, "srun")
    tasks_are_nodes = all(one.per_node for one in departures)
    counting_nodes = ("nodes", "world_size") if tasks_are_nodes else ("nodes",)
    others = []
    # In a batch script, a read with a default counts too: it has never needed that default.
    for read in rank_variables.slurm_reads(draft, defaulted=header is not None):
        if draft.is_replaced(read.span) or any(_is_dropped(read, one) for one in departures):
            continue
        if concepts.get(read.name) in counting_nodes and _names_it(read):
            _take_node_count(draft, read, starts.shown(last.request.nodes, "NODES"))
        else:
            others.append(read)
    asked = header.topology.settings() if header else {}
    numbers = {concept: str(one.number) for concept, one in asked.items() if one.number}
    known = {name: numbers[concept] for name, concept in concepts.items() if concept in numbers}
    known["SLURM_LAUNCH_NODE_IPADDR"] = "HOST_OF_NODE_0"
    rank_variables.mark_slurm_reads(draft, others, known)
    for call in scheduler_questions(draft.job):
        if draft.is_own(call.span) and not draft.is_replaced(call.span):
            draft.mark(call.span, "environment", f"{call.words[0]} works only under Slurm.")
        elif not draft.is_own(call.span):
            name, command = call.span.source.name, call.words[0]
            text = f"{name} asked {command}, which needs Slurm: give it the answer as an input."
            draft.mark(last.editor.span, "environment", text)
    lost = [last_option(header.options, name) for name in _OF_THE_SCRIPT] if header else []
    if shown := " ".join(str(one) for one in lost if one and one.text != "ALL"):
        text = f"Started by hand, the script does without {shown} of the #SBATCH lines."
        draft.mark(last.editor.span, "environment", text)


def _is_dropped(read: Read, departure: Departure) -> bool:
    """Whether it goes with an option of the old launcher, as in `--jobid $SLURM_JOB_ID`."""
    editor, request = departure.editor, departure.request
    carried = [one.text for one in (request.nodes, request.each, request.total) if one]
    carried += [one.value for one in request.settings]
    inside = any(editor.written(option).span.contains(read.span) for option in editor.options)
    return inside and not any(read.name in text for text in carried)


def _names_it(read: Read) -> bool:
    """Whether the variable's name stands in the file as the start of the read."""
    return read.span.text.lstrip("${").startswith(read.name)


def _take_node_count(draft: Draft, read: Read, shown: str) -> None:
    name = rank_variables.node_count_name(draft)
    plain = isinstance(read.node, nodes.ArithName) or not getattr(read.node, "operator", "")
    text = f"${{{name}:?}}" if plain else read.span.text.replace(read.name, name, 1)
    if not draft.is_replaced(read.span):
        reason = f"${read.name} is the input ${name} outside Slurm"
        draft.inputs.append((read.span, reason, [Edit(read.span, text)]))
    draft.renamed_inputs[read.name] = name
    draft.start_inputs[name] = shown


def follow_started_script(draft: Draft, site: Site) -> None:
    """The launcher stands in another script, which is ported along and cannot see this one."""
    source, name = site.call.span.source, site.layer.spec.id
    given = source.path is not None and source.path.resolve() in draft.given
    if not given or site.family not in ("mpirun", "srun") or serves(name, draft.target):
        return
    alone = launcher_topology(site.layer, {}, None, draft.rules)
    if site.header and _misleads(site, alone.settings().keys()):
        reason = f"{name} in {source.name} takes counts from this script's #SBATCH lines"
        raise refusal(site.entry.span, f"{reason}; state them there")
    nodes = site.topology.nodes
    elsewhere = site.family == "srun" or alone.host_file or site.layer.option("--host", "-hosts")
    if draft.target == "torchrun" and (nodes.number != 1 if nodes else elsewhere):
        shared_values.make_inputs(draft, site)
        draft.start = (
            f"{starts.invocation(draft)}  # on each node, with the inputs of {source.name}"
        )
        draft.notes.append((site.entry.span, f"like {source.name}, this now runs on each node"))


def _misleads(site: Site, stated: Collection[str]) -> bool:
    """Whether the command, seen without the header, would be taken for other counts."""
    assert site.header is not None
    asked = site.header.topology
    if site.family == "srun":
        each = asked.processes_per_node
        return set(stated) == {"nodes"} and each is not None and each.number != 1
    several = asked.nodes is not None and asked.nodes.number != 1
    return several and set(stated) == {"world_size"}
