"""The nodes, ranks and bindings of a job's launches, as far as the model knows them."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from transpile.model.ir.values import constant, render
from transpile.model.launch.launches import Launch
from transpile.model.launch.topology import Setting, Topology
from transpile.syntax.source import Span
from transpile.views.inspect.launch_rows import counts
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
    launches: Sequence[Launch], show: Callable[[str], str], line_of: Callable[[Span], int]
) -> tuple[Picture, ...]:
    """One for each distinct launch and size. A helper such as `python prepare.py` gets none."""
    found: dict[str, Picture] = {}
    for variants in group(launches):
        by_size: dict[str, list[Launch]] = {}
        for launch in variants:
            by_size.setdefault(counts(_topology(launch)), []).append(launch)
        for alike in by_size.values():
            others = [one for one in variants if one not in alike]
            picture = _picture(alike, others, show, line_of)
            if picture.size or picture.ranks or picture.shared or alike[0].launcher:
                key = picture.command, picture.size, picture.shared, picture.ranks
                found.setdefault(repr(key), picture)
    return tuple(found.values())


def _topology(launch: Launch) -> Topology:
    return launch.header.topology if launch.header and not launch.launcher else launch.topology


def _picture(
    alike: list[Launch],
    others: list[Launch],
    show: Callable[[str], str],
    line_of: Callable[[Span], int],
) -> Picture:
    launch = alike[0]
    topology = _topology(launch)
    bindings = {one: {name: show(text) for name, text in _bindings(one)} for one in alike}
    ranks: dict[int, dict[str, str]] = {}
    for one, bound in bindings.items():
        for rank in _ranks(one):
            ranks.setdefault(rank, bound)
    shared = {
        name: text
        for name, text in bindings[launch].items()
        if all(bound.get(name) == text for bound in bindings.values())
    }
    own = {
        rank: {name: text for name, text in ranks[rank].items() if name not in shared}
        for rank in sorted(ranks)
    }
    program = [PurePath(launch.program.name).name] if launch.program else []
    if launch.program and launch.program.kind in ("code", "text"):
        program = ["inline code"]
    nodes = _number(topology.nodes)
    return Picture(
        command=show(" → ".join([*(layer.spec.id for layer in launch.launchers), *program])),
        line=line_of(launch.call.outermost.span),
        size=show(counts(topology)).replace(" x ", " × "),
        condition=show(_condition(alike, others)),
        nodes=nodes,
        per_node=_number(topology.processes_per_node),
        total=_number(topology.world_size),
        numbered=nodes == 1 or bool(launch.launcher and launch.launcher.started == "node"),
        shared=shared,
        ranks=own if any(own.values()) else {},
    )


def _number(setting: Setting | None) -> int | None:
    return (setting.number or None) if setting else None


def _condition(alike: list[Launch], others: list[Launch]) -> str:
    """What holds on all paths with this size, and not on all the others."""
    if not others:
        return ""
    return " and ".join(
        text
        for text in alike[0].variant.conditions
        if all(text in one.variant.conditions for one in alike)
        and not any(text in one.variant.conditions for one in others)
    )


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
