"""Rank variables: in shell text that a launcher runs, and in rank and node scripts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from transpile.model.ir.paths import MAX_PATHS, explore
from transpile.model.ir.values import ALWAYS, Read, Symbol, Text, all_of, leaves, render
from transpile.model.job import Call
from transpile.model.launch.layers import peel
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import starts
from transpile.rewrite.ports.launchers.draft import Draft
from transpile.rewrite.ports.launchers.sites import Site, serves
from transpile.rewrite.ports.launchers.written import refusal
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

PER_RANK = ("rank", "local_rank", "world_size", "processes_per_node")
_IDENTITY = ("rank", "local_rank", "node_rank")
# Other names for a concept. Open MPI's NODE_RANK counts the processes within a node.
_ALIASES = {
    "mpirun": {"OMPI_COMM_WORLD_NODE_RANK": "local_rank"},
    "srun": {"SLURM_NPROCS": "world_size", "SLURM_JOB_NUM_NODES": "nodes"},
}
_TCP = re.compile(r"tcp://(.+):([^:/]+)\Z")


def concepts_of(draft: Draft, launcher: str) -> dict[str, str]:
    """Variable to concept."""
    named = draft.rules.launchers[launcher].variables
    return {name: concept for concept, name in named.items()} | _ALIASES.get(launcher, {})


def exports(draft: Draft, wanted: str) -> list[str]:
    """Statements that give the variables of `wanted` the values of the target's."""
    old, new = (draft.rules.launchers[one].variables for one in (wanted, draft.target))
    pairs = [f"{old[concept]}=${new[concept]}" for concept in PER_RANK]
    return [f"export {' '.join(pairs[:2])}", f"export {' '.join(pairs[2:])}"]


def outside_reads(draft: Draft, names: Iterable[str]) -> list[Read]:
    """Reads that may see what a launcher set."""
    reads = [read for name in names for read in draft.job.reads_of(name)]
    return [read for read in reads if read.assigned is not ALWAYS]


def tcp_address(calls: Iterable[Call]) -> tuple[str, str] | None:
    """The host and port of a tcp:// argument, at which torchrun's own store has to listen."""
    found = (_TCP.search(render(word.value)) for call in calls for word in call.words)
    return next(((one[1], one[2]) for one in found if one), None)


def new_names(draft: Draft, launcher: str, *, per_node: bool) -> dict[str, str | None]:
    """None where the target has no such variable. With `per_node`, each task is a node."""
    new = dict(draft.rules.launchers[draft.target].variables)
    if per_node and draft.target == "torchrun":
        new = {"rank": draft.free_name("NODE_RANK"), "world_size": node_count_name(draft, launcher)}
        if not _differs(draft, "NODE_RANK", launcher, ("rank", "node_rank")):
            new["rank"] = "NODE_RANK"
    if per_node:
        new |= {"node_rank": new["rank"], "nodes": new["world_size"]}
    return {name: new.get(concept) for name, concept in concepts_of(draft, launcher).items()}


def node_count_name(draft: Draft, launcher: str = "srun") -> str:
    """The input for the number of nodes, which the script may copy into a variable of that name."""
    differs = _differs(draft, "NNODES", launcher, ("world_size", "nodes"))
    return draft.free_name("NNODES") if differs else "NNODES"


def _differs(draft: Draft, name: str, launcher: str, concepts: tuple[str, ...]) -> bool:
    """Whether the script sets a variable to anything but one of these concepts."""
    known = concepts_of(draft, launcher)
    for write in draft.job.writes_of(name):
        sources = [leaf.name for leaf in leaves(write.value) if isinstance(leaf, Symbol)]
        if not any(one == name or known.get(one) in concepts for one in sources):
            return True
    return False


def rename(draft: Draft, reads: Iterable[Read], launcher: str, *, per_node: bool) -> None:
    names, concepts = new_names(draft, launcher, per_node=per_node), concepts_of(draft, launcher)
    copies: dict[str, Span] = {}
    for span, old in dict.fromkeys((read.span, read.name) for read in reads):
        new = names[old]
        if new is None:
            raise refusal(span, f"{draft.target} has no variable for ${old}")
        if not per_node and _overwritten(draft, new, launcher, concepts[old], span.start):
            raise refusal(span, f"${old} becomes ${new}, which the script sets to something else")
        places = _occurrences(span, old) or _in_launched_text(draft, old)
        if not places:
            raise refusal(span, f"${old} is read by a name that is put together")
        draft.renamed_inputs[old] = new
        if not per_node and new not in copies and (line := _copying_line(draft, span, new)):
            copies[new] = line
            continue
        reason = f"${old} is ${new} under {draft.target}"
        draft.renames.append((span, reason, [Edit(place, new) for place in places]))
    if copies:
        reason = f"{draft.target} itself exports {', '.join(copies)}"
        edits = [Edit(line, "") for line in copies.values()]
        draft.renames.append((edits[0].span, reason, edits))


def _copying_line(draft: Draft, read: Span, name: str) -> Span | None:
    """The line around a read, if a rename would leave no more of it than `RANK=$RANK`."""
    statement = next((s.span for s in draft.script.body.commands if s.span.contains(read)), None)
    if statement is None or len(draft.job.writes_of(name)) > 1:
        return None
    line = read.source.line_text(statement.line)
    copy = re.fullmatch(rf'(export )?{name}=("?)\$(\w+|\{{\w+\}})\2', line)
    ended = read.source.text[statement.end : statement.end + 1] == "\n"
    whole = copy and ended and statement.text == line
    return statement._replace(end=statement.end + 1) if whole else None


def _occurrences(span: Span, name: str) -> list[Span]:
    found = re.finditer(rf"(?<!\w){name}(?!\w)", span.text)
    return [span._replace(start=span.start + f.start(), end=span.start + f.end()) for f in found]


def _in_launched_text(draft: Draft, name: str) -> list[Span]:
    """Where an escaped `\\$NAME` stands, of which the model knows only the command."""
    texts = (leaf for site in draft.sites for word in site.started for leaf in leaves(word.value))
    spans = [leaf.span for leaf in texts if isinstance(leaf, Text) and name in leaf.text]
    own = [span for span in spans if span and draft.is_own(span)]
    return list(dict.fromkeys(place for span in own for place in _occurrences(span, name)))


def reads_concept(draft: Draft, launcher: str, concept: str) -> bool:
    names = [name for name, one in concepts_of(draft, launcher).items() if one == concept]
    return bool(outside_reads(draft, names))


def _overwritten(draft: Draft, name: str, launcher: str, concept: str, offset: int) -> bool:
    early = [w for w in draft.job.writes_of(name) if w.span.end <= offset and w.kind != "prefix"]
    return bool(early) and _differs(draft, name, launcher, (concept,))


def reads_in_text(draft: Draft, launcher: str) -> list[Read]:
    """Those in this file that the launched shell expands, and not the script itself."""
    own = set(walk(draft.script))
    reads = outside_reads(draft, concepts_of(draft, launcher))
    return [read for read in reads if draft.is_own(read.span) and read.node not in own]


def reads_under(draft: Draft, site: Site, reads: Iterable[Read]) -> list[Read]:
    """Without those that belong to another launcher command of the script."""

    def holds(one: Site, read: Read) -> bool:
        texts = [leaf.span for word in one.started for leaf in leaves(word.value)]
        spans = [span for span in (one.call.span, *texts) if span and draft.is_own(span)]
        return draft.is_own(read.span) and any(span.contains(read.span) for span in spans)

    others = [s for s in draft.sites if s.family == site.family and s.call.span != site.call.span]
    return [r for r in reads if holds(site, r) or not any(holds(one, r) for one in others)]


def starter_of(draft: Draft) -> str | None:
    """The MPI or Slurm launcher whose ranks the script reads, the target's family first."""
    if any(directive.effective for directive in draft.job.directives):
        return None
    found = [
        launcher
        for launcher in ("mpirun", "mpich", "srun")
        for name, concept in concepts_of(draft, launcher).items()
        if concept in _IDENTITY and outside_reads(draft, [name])
    ]
    return min(found, key=lambda one: not serves(one, draft.target), default=None)


def port_started_script(draft: Draft, launcher: str) -> None:
    """A script that mpirun or srun runs for each rank, or on each node."""
    concepts = concepts_of(draft, launcher)
    reads = [read for read in outside_reads(draft, concepts) if draft.is_own(read.span)]
    if not reads:
        return
    ranked = reads_concept(draft, launcher, "rank")
    per_node = not also_runs_as_rank(draft, launcher, draft.sites)
    per_node = per_node and (bool(draft.sites) or not ranked)
    own = draft.rules.launchers[draft.target].variables
    fallbacks = outside_reads(draft, [own["local_rank"]])
    if not per_node and any(read.defaulted for read in fallbacks):
        draft.notes.append((fallbacks[0].span, f"it already allows for {draft.target}"))
        return
    rename(draft, reads, launcher, per_node=per_node)
    address = tcp_address(draft.job.calls)
    port = address[1] if address else "29500"
    if not address and (writes := draft.job.writes_of("MASTER_PORT")):
        port = render(writes[-1].value)
    if draft.target == "torchrun" and not per_node:
        _check_for_torchrun(draft, launcher, port)
    if launcher == "srun":
        others = slurm_reads(draft)
        mark_slurm_reads(
            draft,
            [
                read
                for read in others
                if read.name not in concepts and not draft.is_replaced(read.span)
            ],
        )
    if not per_node and not _hands_on_rank(draft, concepts):
        text = f"The program must learn its global rank from {draft.target}, and not {launcher}."
        draft.mark(reads[0].span, "program", text)
    port = port if port.isdecimal() else "PORT"
    draft.start = starts.of_rank_script(draft, port, per_node=per_node, meets=False)


def also_runs_as_rank(draft: Draft, launcher: str, inner: Sequence[Site]) -> bool:
    """Whether a script that holds these torchrun commands is meant for each rank as well.

    It is if it reads a local rank, or if another branch starts a program that is told its rank.
    """
    if reads_concept(draft, launcher, "local_rank"):
        return True
    ranks = {name for name, concept in concepts_of(draft, launcher).items() if concept == "rank"}
    live = {call.span for call in draft.job.calls}
    dormant = [call for call in draft.job.dead_calls if call.span not in live]
    for call in (*draft.job.calls, *dormant):
        beside = [site for site in inner if site.call.parent is call.parent]
        if not beside or call.builtin or call.context.captured:
            continue
        layers, program = peel(call.words, call, draft.rules)
        launched = any(layer.spec.role == "launcher" for layer in layers)
        if launched or program is None or program.kind not in ("python", "module"):
            continue
        if call.span in live and all(site.dormant for site in beside):
            return True
        told = [word.value for word in call.words]
        told += [
            one.value for name, one in {**call.exports, **call.prefix}.items() if name == "RANK"
        ]
        names = {leaf.name for value in told for leaf in leaves(value) if isinstance(leaf, Symbol)}
        if names & ranks and (call in dormant or all(_excludes(call, one.call) for one in beside)):
            return True
    return False


def _excludes(one: Call, other: Call) -> bool:
    return next(iter(explore(all_of((one.guard, other.guard)), MAX_PATHS)), None) is None


def _hands_on_rank(draft: Draft, concepts: dict[str, str]) -> bool:
    """Whether a program is told its global rank, in an argument or a variable."""
    for call in draft.job.calls:
        if call.builtin:
            continue
        told = [word.value for word in call.words]
        told += [one.value for one in (*call.exports.values(), *call.prefix.values())]
        sources = [leaf for value in told for leaf in leaves(value) if isinstance(leaf, Symbol)]
        if call.name != "tee" and any(concepts.get(leaf.name) == "rank" for leaf in sources):
            return True
    return False


def _check_for_torchrun(draft: Draft, launcher: str, port: str) -> None:
    for site in draft.sites:
        if draft.is_own(site.call.span):
            text = "This branch starts torchrun itself: it is not for a start of each rank."
            draft.mark(site.call.span, "cadence", text)
    for name, concept in concepts_of(draft, "torchrun").items():
        writes = [write for write in draft.job.writes_of(name) if draft.is_own(write.span)]
        if concept in PER_RANK and writes and _differs(draft, name, launcher, (concept,)):
            text = f"torchrun exports {name}, so this now changes what the program sees."
            draft.mark(writes[0].span, "environment", text)
    masks = [w for w in draft.job.writes if w.name.endswith("_VISIBLE_DEVICES")]
    masks = [w for w in masks if draft.is_own(w.span) and "," not in render(w.value)]
    if masks and not draft.job.writes_of("LOCAL_RANK"):
        text = "Each rank sees one device: the program must not pick it by torchrun's LOCAL_RANK."
        draft.mark(masks[0].span, "program", text)
    if tcp_address(draft.job.calls) or draft.job.writes_of("MASTER_PORT"):
        text = f"torchrun's --master_addr and --master_port must be those used here (port {port})"
        draft.notes.append((draft.script.body.commands[0].span, text))


def port_torchrun_rank_script(draft: Draft) -> None:
    """The program needs torchrun's variables as much as the script does, so they are set."""
    reads = [read for read in outside_reads(draft, ["LOCAL_RANK"]) if draft.is_own(read.span)]
    if not reads or any(directive.effective for directive in draft.job.directives):
        return
    lines = ["# The variables that torchrun would set.", *torchrun_exports(draft), ""]
    first: nodes.Node = draft.script.body.commands[0]
    edit = Edit.before(first.span, "\n".join(lines) + "\n")
    reason = f"torchrun's rank variables are set from those of {draft.target}"
    draft.renames.append((reads[0].span, reason, [edit]))
    draft.start = starts.of_rank_script(draft, "29500", per_node=False, meets=True)


def torchrun_exports(draft: Draft) -> list[str]:
    nodes = "GROUP_RANK=$((RANK / LOCAL_WORLD_SIZE))"
    count = "GROUP_WORLD_SIZE=$((WORLD_SIZE / LOCAL_WORLD_SIZE))"
    return [*exports(draft, "torchrun"), f"export {nodes} {count}"]


def slurm_reads(draft: Draft, *, defaulted: bool = False) -> list[Read]:
    """Those that need a Slurm job around the script, whatever the launcher is."""
    renamed = reads_in_text(draft, "srun")
    reads = outside_reads(draft, {r.name for r in draft.job.reads if r.name.startswith("SLURM")})
    reads = [r for r in reads if draft.is_own(r.span) and r not in renamed]
    reads = [read for read in reads if defaulted or not read.defaulted]
    return sorted(reads, key=lambda read: read.span.start)


def mark_slurm_reads(
    draft: Draft, reads: list[Read], known: Mapping[str, str] | None = None
) -> None:
    """The script no longer runs as a Slurm job. `known` are the values that some had."""
    if reads:
        names, known = dict.fromkeys(read.name for read in reads), known or {}
        text = f"Outside a Slurm job, supply {', '.join(names)}."
        draft.mark(reads[0].span, "environment", text)
        draft.start_inputs |= {name: known.get(name, "VALUE") for name in names}
