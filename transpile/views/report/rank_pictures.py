"""The nodes, ranks and bindings of a job's launches, as far as the model knows them."""

import re
from collections.abc import Callable, Iterator, Sequence

from transpile.model.ir.path_search import PathSearch
from transpile.model.ir.values import (
    Origin,
    Symbol,
    Text,
    Value,
    constant,
    only_piece,
    outer_leaves,
    render,
)
from transpile.model.job import Job
from transpile.model.launch.launch_cases import LaunchCases
from transpile.model.launch.launch_parts import Part
from transpile.model.launch.launches import Launch
from transpile.model.launch.topology import Setting, Topology
from transpile.syntax.source import Span
from transpile.views.inspect.condition_text import ConditionText
from transpile.views.inspect.launch_rows import ONE_PROCESS, counts
from transpile.views.inspect.variant_merging import group
from transpile.views.report.page_data import Picture

_LOCAL_RANK = re.compile(r"(?i)local_?(?:rank|id)|(?:rank|procid).*%")
_NUMBER = re.compile(r"\[?([0-9]{1,4})\]?")
_VARIABLES = (
    (re.compile(r"_VISIBLE_DEVICES\Z"), "device"),
    (re.compile(r"_NET_DEVICES\Z|_IB_HCA\Z"), "adapter"),
)
_OPTIONS = {
    ("numactl", "--physcpubind"): "cores",
    ("numactl", "--cpunodebind"): "NUMA node",
    ("numactl", "--membind"): "memory",
    ("taskset", "cpus"): "cores",
}


def pictures(
    job: Job, launches: Sequence[Launch], show: Callable[[str], str], line_of: Callable[[Span], int]
) -> tuple[Picture, ...]:
    """One for each distinct launch and size. A helper such as `python prepare.py` gets none,
    unless it stands in a batch script."""
    found: dict[str, Picture] = {}
    search = PathSearch()
    for variants in group(launches):
        for sized, condition in _sizes(job, variants, search):
            alike = [one for one in variants if _size(one) == _size(sized)] or variants
            picture = _picture(sized, alike, show(condition), show, line_of)
            if picture.size or picture.ranks or picture.shared or sized.launcher:
                key = picture.command, picture.size, picture.shared, picture.ranks
                found.setdefault(repr(key), picture)
    return tuple(found.values())


def _sizes(job: Job, variants: list[Launch], search: PathSearch) -> list[tuple[Launch, str]]:
    """A launch of each size, and when it has that size."""
    if len(set(map(_size, variants))) == 1:
        return [(variants[0], "")]
    cases = LaunchCases(job, variants, search)
    counting: set[Part] = set()
    launching: set[Part] = set()
    for sample in cases.samples:
        for setting in _counts_of(sample.launch.topology):
            words = setting.option.words if setting.option else ()
            counting |= sample.origins(words, [setting.given_by])
        for layer in sample.launch.launchers:
            words = tuple(word for option in layer.options for word in option.words)
            launching |= sample.origins((*layer.command, *words))
    found = cases.explain((counting, counting | launching), lambda one: [_size(one.launch)])
    sized = {_size(one.launch): one.launch for one in reversed(cases.samples)}
    wording = ConditionText(cases.names, job.script.source)
    return [(sized[size], wording.of_row(when)) for size, when in found.items()]


def _counts_of(topology: Topology) -> Iterator[Setting]:
    return filter(None, (topology.nodes, topology.processes_per_node, topology.world_size))


def _size(launch: Launch) -> str:
    if launch.topology.world_size and not launch.launcher:
        return ONE_PROCESS
    return counts(launch.topology, lambda setting: _label(setting.value)).replace(" x ", " × ")


def _label(value: Value) -> str:
    """A formula or a command gives way to the name of the variable that holds it."""
    piece = only_piece(value)
    is_plain = isinstance(piece, Symbol) and piece.origin is not Origin.OUTPUT
    if piece and not is_plain and not isinstance(piece, Text):
        own = (read for read in piece.via if read.name.isidentifier() and _is_one(read.value))
        return next((f"${read.name}" for read in own), render(value))
    return render(value)


def _is_one(value: Value) -> bool:
    """Is it a single unknown or number on each path, and not a command that holds one?"""
    texts = (leaf.text for leaf in outer_leaves(value) if isinstance(leaf, Text))
    return only_piece(value) is not None and all(map(str.isdigit, filter(None, texts)))


def _picture(
    launch: Launch,
    alike: list[Launch],
    condition: str,
    show: Callable[[str], str],
    line_of: Callable[[Span], int],
) -> Picture:
    topology = launch.topology
    bindings = {one: {name: show(text) for name, text in _bindings(one)} for one in alike}
    ranks: dict[int, dict[str, str]] = {}
    for one, bound in bindings.items():
        for rank in _ranks(one):
            ranks.setdefault(rank, bound)
    shared = {
        name: text
        for name, text in bindings[alike[0]].items()
        if all(bound.get(name) == text for bound in bindings.values())
    }
    own = {
        rank: {name: text for name, text in ranks[rank].items() if name not in shared}
        for rank in sorted(ranks)
    }
    program = [launch.program.short_name] if launch.program else []
    if launch.program and launch.program.kind in ("code", "text"):
        program = ["inline code"]
    nodes = _number(topology.nodes)
    return Picture(
        command=show(" → ".join([*(layer.spec.id for layer in launch.launchers), *program])),
        line=line_of(launch.call.outermost.span),
        size=show(_size(launch)),
        condition=condition,
        nodes=nodes,
        per_node=_number(topology.processes_per_node),
        total=_number(topology.world_size),
        numbered=nodes == 1 or bool(launch.launcher and launch.launcher.started == "node"),
        shared=shared,
        ranks=own if any(own.values()) else {},
    )


def _number(setting: Setting | None) -> int | None:
    return (setting.number or None) if setting else None


def _bindings(launch: Launch) -> Iterator[tuple[str, str]]:
    for name, value in launch.environment.items():
        yield from ((label, render(value)) for pattern, label in _VARIABLES if pattern.search(name))
    for layer in launch.wrappers:
        for option in layer.options:
            if (label := _OPTIONS.get((layer.spec.id, option.name))) and option.value:
                yield label, str(option.value)


def _ranks(launch: Launch) -> Iterator[int]:
    """The local ranks for which a script's branches choose this launch."""
    for decision in (one for path in launch.paths for one in path.decisions):
        if decision.holds and decision.operator in ("=", "-eq", "match"):
            subject, other = decision.operands
            number = _NUMBER.fullmatch(constant(other) or "")
            if number and _LOCAL_RANK.search(render(subject)):
                yield int(number[1])
