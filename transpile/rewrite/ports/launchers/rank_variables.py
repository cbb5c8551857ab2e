"""Rank variables: in shell text that a launcher runs, and in rank and node scripts."""

import re
from collections.abc import Iterable, Mapping, Sequence

from transpile.model.files.rank_readings import PER_RANK, variable_concepts
from transpile.model.ir.option_words import is_whole_value, lone_param
from transpile.model.ir.paths import explore
from transpile.model.ir.values import ALWAYS, Read, Text, all_of, leaves, render, symbols
from transpile.model.job import Call
from transpile.model.launch.layers import peel
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import start_commands
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand, is_target
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, launcher_fix, refusal
from transpile.rewrite.ports.launchers.program import started_program
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children

_IDENTITY = ("rank", "local_rank", "node_rank")
_REST_OF_LINE = re.compile(r"[ \t]*(?:\n|(?=#))")  # a comment stays
_TCP = re.compile(r"tcp://(.+):([^:/]+)\Z")


def concepts_of(plan: LauncherPlan, launcher: str) -> dict[str, str]:
    return variable_concepts(plan.job, launcher)


def exports(plan: LauncherPlan, wanted: str) -> list[str]:
    """Statements that give the variables of `wanted` the values of the target's."""
    old, new = (plan.rules.launchers[one].variables for one in (wanted, plan.target))
    pairs = [f"{old[concept]}=${new[concept]}" for concept in PER_RANK]
    return [f"export {' '.join(pairs[:2])}", f"export {' '.join(pairs[2:])}"]


def outside_reads(plan: LauncherPlan, names: Iterable[str]) -> list[Read]:
    """Reads that may see what a launcher set."""
    reads = [read for name in names for read in plan.job.reads_of(name)]
    return [read for read in reads if read.assigned is not ALWAYS]


def tcp_address(calls: Iterable[Call]) -> tuple[str, str] | None:
    """The host and port of a tcp:// argument, at which torchrun's own store has to listen."""
    found = (_TCP.search(render(word.value)) for call in calls for word in call.words)
    return next(((one[1], one[2]) for one in found if one), None)


def new_names(plan: LauncherPlan, launcher: str, *, per_node: bool) -> dict[str, str | None]:
    """None where the target has no such variable. With `per_node`, each task is a node."""
    new = dict(plan.rules.launchers[plan.target].variables)
    if per_node and plan.target == "torchrun":
        new = {"rank": plan.free_name("NODE_RANK"), "world_size": node_count_name(plan, launcher)}
        if not _differs(plan, "NODE_RANK", launcher, ("rank", "node_rank")):
            new["rank"] = "NODE_RANK"
    if per_node:
        new |= {"node_rank": new["rank"], "nodes": new["world_size"]}
    return {name: new.get(concept) for name, concept in concepts_of(plan, launcher).items()}


def node_count_name(plan: LauncherPlan, launcher: str = "srun") -> str:
    """The input for the number of nodes, which the script may copy into a variable of that name."""
    differs = _differs(plan, "NNODES", launcher, ("world_size", "nodes"))
    return plan.free_name("NNODES") if differs else "NNODES"


def _differs(plan: LauncherPlan, name: str, launcher: str, concepts: tuple[str, ...]) -> bool:
    """Whether the script sets a variable to anything but one of these concepts."""
    known = concepts_of(plan, launcher)
    for write in plan.job.writes_of(name):
        sources = [one.name for one in symbols(write.value)]
        if not any(one == name or known.get(one) in concepts for one in sources):
            return True
    return False


def rename(plan: LauncherPlan, reads: Iterable[Read], launcher: str, *, per_node: bool) -> None:
    names, concepts = new_names(plan, launcher, per_node=per_node), concepts_of(plan, launcher)
    copies: dict[str, Span] = {}
    for span, old in dict.fromkeys((read.span, read.name) for read in reads):
        new = names[old]
        if new is None:
            raise refusal(span, f"{plan.target} has no variable for ${old}")
        if not per_node and _overwritten(plan, new, launcher, concepts[old], span.start):
            raise refusal(span, f"${old} becomes ${new}, which the script sets to something else")
        places = _occurrences(span, old) or _in_launched_text(plan, old)
        if not places:
            raise refusal(span, f"${old} is read by a name that is put together")
        plan.renamed_inputs[old] = new
        if not per_node and new not in copies and (line := _copying_line(plan, span, new)):
            copies[new] = line
            continue
        reason = f"${old} becomes ${new} under {plan.target}"
        edits = [Edit(place, new) for place in places]
        plan.renames.append(launcher_fix("rank-variable", span, reason, edits))
    if copies:
        reason = f"removes the copies of {', '.join(copies)}: {plan.target} itself exports them"
        edits = [Edit(line, "") for line in copies.values()]
        plan.renames.append(launcher_fix("rank-variable", edits[0].span, reason, edits))


def _copying_line(plan: LauncherPlan, read: Span, name: str) -> Span | None:
    """The statement around a read, if a rename would leave no more of it than `RANK=$RANK`."""
    index, copies = plan.job.index, plan.job.index.assignments_to(name)
    if len(copies) != 1 or len(plan.job.writes_of(name)) > 1:
        return None
    copy, statement = copies[0], index.top_statement(copies[0])
    param = lone_param(copy.value) if isinstance(copy.value, nodes.Word) else None
    if param is None or not is_whole_value(param) or not copy.span.contains(read):
        return None
    span, rest = statement.span, _REST_OF_LINE.match(read.source.text, statement.span.end)
    exports = isinstance(statement, nodes.Declaration) and statement.builtin == "export"
    alone = children(statement) == [copy] and (exports or isinstance(statement, nodes.Simple))
    plain = alone and not copy.append and span.column == 1
    return span._replace(end=rest.end()) if plain and rest else None


def _occurrences(span: Span, name: str) -> list[Span]:
    found = re.finditer(rf"(?<!\w){name}(?!\w)", span.text)
    return [span._replace(start=span.start + f.start(), end=span.start + f.end()) for f in found]


def _in_launched_text(plan: LauncherPlan, name: str) -> list[Span]:
    """Where a launcher's shell text holds an escaped `\\$NAME`, whose read has no exact span."""
    words = [word for command in plan.commands for word in command.started]
    texts = (leaf for word in words for leaf in leaves(word.value))
    spans = [leaf.span for leaf in texts if isinstance(leaf, Text) and name in leaf.text]
    own = [span for span in spans if span and plan.is_own(span)]
    return list(dict.fromkeys(place for span in own for place in _occurrences(span, name)))


def reads_concept(plan: LauncherPlan, launcher: str, concept: str) -> bool:
    names = [name for name, one in concepts_of(plan, launcher).items() if one == concept]
    return bool(outside_reads(plan, names))


def _overwritten(plan: LauncherPlan, name: str, launcher: str, concept: str, offset: int) -> bool:
    early = [w for w in plan.job.writes_of(name) if w.span.end <= offset and w.kind != "prefix"]
    return bool(early) and _differs(plan, name, launcher, (concept,))


def reads_in_text(plan: LauncherPlan, launcher: str) -> list[Read]:
    """Those in this file that the launched shell expands, and not the script itself."""
    reads = outside_reads(plan, concepts_of(plan, launcher))
    return [
        read for read in reads if plan.is_own(read.span) and not plan.job.index.is_own(read.node)
    ]


def reads_under(plan: LauncherPlan, command: LauncherCommand, reads: Iterable[Read]) -> list[Read]:
    """The reads, less those that belong to another launcher command of the script."""

    def holds(one: LauncherCommand, read: Read) -> bool:
        texts = [leaf.span for word in one.started for leaf in leaves(word.value)]
        spans = [span for span in (one.call.span, *texts) if span and plan.is_own(span)]
        return plan.is_own(read.span) and any(span.contains(read.span) for span in spans)

    family = [one for one in plan.commands if one.family == command.family]
    others = [one for one in family if one.call.span != command.call.span]
    return [r for r in reads if holds(command, r) or not any(holds(one, r) for one in others)]


def starter_of(plan: LauncherPlan) -> str | None:
    """The MPI or Slurm launcher whose ranks the script reads, the target's family first."""
    if any(directive.effective for directive in plan.job.directives):
        return None
    found = [
        launcher
        for launcher in ("mpirun", "mpich", "srun")
        for name, concept in concepts_of(plan, launcher).items()
        if concept in _IDENTITY and outside_reads(plan, [name])
    ]
    return min(found, key=lambda one: not is_target(one, plan.target), default=None)


def port_started_script(plan: LauncherPlan, launcher: str) -> None:
    """A script that mpirun or srun runs for each rank, or on each node."""
    concepts = concepts_of(plan, launcher)
    reads = [read for read in outside_reads(plan, concepts) if plan.is_own(read.span)]
    if not reads:
        return
    ranked = reads_concept(plan, launcher, "rank")
    per_node = not also_runs_as_rank(plan, launcher, plan.commands)
    per_node = per_node and (bool(plan.commands) or not ranked)
    if per_node and plan.keeps_starter:
        return
    own = plan.rules.launchers[plan.target].variables
    fallbacks = outside_reads(plan, [own["local_rank"]])
    if not per_node and any(read.defaulted for read in fallbacks):
        plan.notes.append((fallbacks[0].span, f"it already allows for {plan.target}"))
        return
    rename(plan, reads, launcher, per_node=per_node)
    address = tcp_address(plan.job.calls)
    port = address[1] if address else "29500"
    if not address and (writes := plan.job.writes_of("MASTER_PORT")):
        port = render(writes[-1].value)
    if plan.target == "torchrun" and not per_node:
        _check_for_torchrun(plan, launcher, port)
    if launcher == "srun" and not plan.keeps_starter:
        others = [read for read in slurm_reads(plan) if read.name not in concepts]
        ask_for_slurm_variables(plan, [read for read in others if not plan.is_replaced(read.span)])
    if not per_node:
        started_program.check_rank_script(plan, launcher, reads[0].span)
    port = port if port.isdecimal() else "PORT"
    plan.start = start_commands.of_rank_script(
        plan, port, per_node=per_node, needs_rendezvous=False
    )


def also_runs_as_rank(plan: LauncherPlan, launcher: str, inner: Sequence[LauncherCommand]) -> bool:
    """Whether a script that holds these torchrun commands is meant for each rank as well.

    It is if it reads a local rank, or if another branch starts a program that is told its rank.
    """
    # What torchrun itself starts is a rank, whichever variables it reads.
    starts = {command.call for command in inner}
    below = [r for r in plan.job.references if starts.intersection((r.call, *r.call.ancestors()))]
    ranks_own = {one.script.source for one in below if one.script}
    local = [name for name, one in concepts_of(plan, launcher).items() if one == "local_rank"]
    if any(read.span.source not in ranks_own for read in outside_reads(plan, local)):
        return True
    ranks = {name for name, concept in concepts_of(plan, launcher).items() if concept == "rank"}
    live = {call.span for call in plan.job.calls}
    dead = [call for call in plan.job.dead_calls if call.span not in live]
    for call in (*plan.job.calls, *dead):
        beside = [command for command in inner if command.call.parent is call.parent]
        if not beside or call.builtin or call.context.captured:
            continue
        layers, program = peel(call.words, call, plan.rules)
        launched = any(layer.spec.role == "launcher" for layer in layers)
        if launched or program is None or not program.is_python:
            continue
        if call.span in live and all(command.dead for command in beside):
            return True
        told = [word.value for word in call.words]
        told += [one.value for name, one in call.environment.items() if name == "RANK"]
        names = {one.name for value in told for one in symbols(value)}
        if names & ranks and (call in dead or all(_excludes(call, one.call) for one in beside)):
            return True
    return False


def _excludes(one: Call, other: Call) -> bool:
    return next(explore(all_of((one.guard, other.guard))), None) is None


def _check_for_torchrun(plan: LauncherPlan, launcher: str, port: str) -> None:
    for command in plan.commands:
        if plan.is_own(command.call.span):
            text = "This branch starts torchrun itself: it is not for a start of each rank."
            plan.comment(command.call.span, "cadence", text)
    for name, concept in concepts_of(plan, "torchrun").items():
        writes = plan.own_writes(name)
        if concept in PER_RANK and writes and _differs(plan, name, launcher, (concept,)):
            text = f"torchrun exports {name}, so this now changes what the program sees."
            plan.comment(writes[0].span, "environment", text)
    if tcp_address(plan.job.calls) or plan.job.writes_of("MASTER_PORT"):
        text = f"torchrun's --master_addr and --master_port must be those used here (port {port})"
        plan.notes.append((plan.script.body.commands[0].span, text))


def port_torchrun_rank_script(plan: LauncherPlan) -> None:
    """The program needs torchrun's variables as much as the script does, so they are set."""
    reads = [read for read in outside_reads(plan, ["LOCAL_RANK"]) if plan.is_own(read.span)]
    if not reads or any(directive.effective for directive in plan.job.directives):
        return
    lines = ["# The variables that torchrun would set.", *torchrun_exports(plan), ""]
    edit = Edit.before(plan.script.body.commands[0].span, "\n".join(lines) + "\n")
    reason = f"torchrun's rank variables are set from those of {plan.target}"
    plan.renames.append(launcher_fix("rank-variable", reads[0].span, reason, [edit]))
    plan.start = start_commands.of_rank_script(plan, "29500", per_node=False, needs_rendezvous=True)


def torchrun_exports(plan: LauncherPlan) -> list[str]:
    nodes = "GROUP_RANK=$((RANK / LOCAL_WORLD_SIZE))"
    count = "GROUP_WORLD_SIZE=$((WORLD_SIZE / LOCAL_WORLD_SIZE))"
    return [*exports(plan, "torchrun"), f"export {nodes} {count}"]


def slurm_reads(plan: LauncherPlan, *, defaulted: bool = False) -> list[Read]:
    """Those that need a Slurm job around the script, whatever the launcher is."""
    renamed = reads_in_text(plan, "srun")
    reads = outside_reads(plan, {r.name for r in plan.job.reads if r.name.startswith("SLURM")})
    reads = [r for r in reads if plan.is_own(r.span) and r not in renamed]
    reads = [read for read in reads if defaulted or not read.defaulted]
    return sorted(reads, key=lambda read: read.span.start)


def ask_for_slurm_variables(
    plan: LauncherPlan, reads: list[Read], known: Mapping[str, str] | None = None
) -> None:
    """The script no longer runs as a Slurm job. `known` are the values that some had."""
    if reads:
        names, known = dict.fromkeys(read.name for read in reads), known or {}
        text = f"Outside a Slurm job, supply {', '.join(names)}."
        plan.comment(reads[0].span, "environment", text)
        plan.start_inputs |= {name: known.get(name, "VALUE") for name in names}
