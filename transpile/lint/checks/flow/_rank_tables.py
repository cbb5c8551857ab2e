"""Branches that a process chooses between by its rank."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import filter as matching

from transpile.model.index.comparisons import comparisons
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import is_whole_value, lone_param
from transpile.model.ir.values import constant, render, symbols
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text

_RANK = re.compile(r"(?i)(?<!lora_)rank(?:_?id)?\Z|LOCALID\Z|PROCID\Z")
_LOCAL = re.compile(r"(?i)local|\Al_?rank")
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
    """The rank variables behind the first read in a place; none if `%` limits its range."""
    read = next((one for one in job.reads if place.contains(one.span)), None)
    if read is None or constant(read.value) is not None or "%" in render(read.value):
        return []
    sources = [one.name for one in symbols(read.value)]
    return [name for name in (read.name, *sources) if _RANK.search(name)]


def is_local(names: Iterable[str]) -> bool:
    return any(map(_LOCAL.search, names))


def rank_tables(job: Job, index: ScriptIndex) -> Iterator[RankTable]:
    """Those of one of the job's scripts."""
    for node in (*index.nodes_of(nodes.Case), *index.nodes_of(nodes.If)):
        if isinstance(node, nodes.Case) and not any(map(_is_modulo, walk(node.subject))):
            head, ranks = node.subject.span, _case_ranks(node)
            bodies = tuple(arm.body for arm in node.arms)
        elif isinstance(node, nodes.If) and node.otherwise is None and len(node.branches) > 1:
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


def _is_modulo(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Binary) and node.operator == "%"


def _chain_ranks(node: nodes.If) -> set[int]:
    """The numbers, if each branch compares the same variable with one."""
    tests = [_equality(branch.condition) for branch in node.branches]
    found = [test for test in tests if test]
    if len(found) < len(tests) or len({name for name, _ in found}) > 1:
        return set()
    return {number for _, number in found}


def _equality(condition: nodes.Block) -> tuple[str, int] | None:
    """The variable and the number of a condition such as `[ $RANK -eq 2 ]` or `((RANK == 2))`."""
    left: nodes.Node
    if len(condition.commands) != 1:
        return None
    (command,) = condition.commands
    if isinstance(command, nodes.ArithCommand):
        test = command.expression
        if not isinstance(test, nodes.Binary) or test.operator != "==":
            return None
        left = test.left.word if isinstance(test.left, nodes.ArithWord) else test.left
        number = str(test.right.value) if isinstance(test.right, nodes.Number) else ""
    else:
        found = comparisons(command.test if isinstance(command, nodes.Conditional) else command)
        if len(found) != 1 or found[0].operator not in ("=", "==", "-eq") or found[0].negated:
            return None
        left, number = found[0].left, literal_text(found[0].right or found[0].left) or ""
    name = variable_name(left)
    return (name, int(number)) if name and re.fullmatch(r"[0-9]{1,4}", number) else None


def variable_name(node: nodes.Node) -> str | None:
    """For `$X`, `"${X}"`, or a bare `X` where arithmetic reads it."""
    if not isinstance(node, nodes.Word):
        return node.name if isinstance(node, nodes.ArithName) else None
    if param := lone_param(node):
        return param.name if is_whole_value(param) else None
    text = literal_text(node)
    return text if text and text.isidentifier() else None
