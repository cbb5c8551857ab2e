"""Branches that a process chooses between by its rank."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import filter as matching

from transpile.model.ir.values import Symbol, constant, leaves, render
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_RANK = re.compile(r"(?i)(?<!lora_)rank(?:_?id)?\Z|LOCALID\Z|PROCID\Z")
_LOCAL = re.compile(r"(?i)local|\Al_?rank")
_COMPARISON = re.compile(
    r"""(?:\[\[?|\(\(|test)\s*"?\$?\{?(\w+)\}?"?\s*(?:==?|-eq)\s*["']?(\d{1,4})["']?"""
    r"\s*(?:\]\]?|\)\))?\s*;?\s*"
)
_CANDIDATES = [str(rank) for rank in range(128)]


@dataclass(frozen=True)
class RankTable:
    """A `case` or an `if` chain with no branch for the remaining ranks."""

    node: nodes.Case | nodes.If
    head: Span
    variable: str
    local: bool  # the rank counts within a node
    ranks: frozenset[int]
    bodies: tuple[nodes.Block, ...]

    @property
    def first_missing(self) -> int:
        return next(rank for rank in range(len(self.ranks) + 1) if rank not in self.ranks)


def rank_names(job: Job, place: Span) -> list[str]:
    """The rank variables behind what is read in a place; none if its range is limited."""
    read = next((one for one in job.reads if place.contains(one.span)), None)
    if read is None or constant(read.value) is not None or "%" in render(read.value):
        return []
    sources = [leaf.name for leaf in leaves(read.value) if isinstance(leaf, Symbol)]
    return [name for name in (read.name, *sources) if _RANK.search(name)]


def is_local(names: Iterable[str]) -> bool:
    return any(map(_LOCAL.search, names))


def rank_tables(job: Job, candidates: Iterable[nodes.Node]) -> Iterator[RankTable]:
    for node in candidates:
        if isinstance(node, nodes.Case) and "%" not in node.subject.span.text:
            head, ranks = node.subject.span, _case_ranks(node)
            bodies = tuple(arm.body for arm in node.arms)
        elif isinstance(node, nodes.If) and node.otherwise is None:
            head, ranks = node.branches[0].condition.span, _chain_ranks(node)
            bodies = tuple(branch.body for branch in node.branches)
        else:
            continue
        if len(ranks) > 1 and (names := rank_names(job, head)):
            yield RankTable(node, head, names[0], is_local(names), frozenset(ranks), bodies)


def _case_ranks(node: nodes.Case) -> set[int]:
    patterns = [literal_text(word) or "*" for arm in node.arms for word in arm.patterns]
    if not all(re.fullmatch(r"[\d\[\],-]+", pattern) for pattern in patterns):
        return set()
    return {int(rank) for pattern in patterns for rank in matching(_CANDIDATES, pattern)}


def _chain_ranks(node: nodes.If) -> set[int]:
    tests = [_COMPARISON.fullmatch(branch.condition.span.text) for branch in node.branches]
    found = [test for test in tests if test]
    if len(found) < len(tests) or len({test[1] for test in found}) > 1:
        return set()
    return {int(test[2]) for test in found}
