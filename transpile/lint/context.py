"""One script under lint, with what several checks need worked out once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar, cast

from transpile.model.ir.values import Write
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.launch.options import Option
from transpile.model.launch.run_scope import Cadence, script_scope
from transpile.packs import Rules
from transpile.syntax import nodes
from transpile.syntax.source import Source
from transpile.syntax.walk import children

_Node = TypeVar("_Node", bound=nodes.Node)
_Result = TypeVar("_Result")
_MOST_PATHS = 8  # past these, each alternative is still seen once


class LintContext:
    def __init__(self, job: Job, rules: Rules) -> None:
        self.job, self.rules = job, rules
        self.script = job.script
        self.source: Source = job.script.source
        self._results: dict[object, Any] = {}

    def once(self, work: Callable[[LintContext], _Result]) -> _Result:
        """The result of work that several checks share."""
        if work not in self._results:
            self._results[work] = work(self)
        result: _Result = self._results[work]
        return result

    @cached_property
    def _tree(self) -> tuple[dict[type, list[nodes.Node]], dict[nodes.Node, nodes.Node]]:
        by_type: dict[type, list[nodes.Node]] = defaultdict(list)
        parents: dict[nodes.Node, nodes.Node] = {}
        pending: list[nodes.Node] = [self.script]
        while pending:
            node = pending.pop()
            by_type[type(node)].append(node)
            if type(node) is nodes.Literal:
                continue
            if type(node) is nodes.Word and len(node.parts) == 1:  # as most are
                if (only := node.parts[0]) not in parents:
                    parents[only] = node
                    pending.append(only)
                continue
            for child in reversed(children(node)):
                if child not in parents:
                    parents[child] = node
                    pending.append(child)
        return by_type, parents

    def nodes_of(self, kind: type[_Node]) -> Sequence[_Node]:
        """The script's nodes of one class, in order."""
        return cast("Sequence[_Node]", self._tree[0].get(kind, ()))

    @property
    def parents(self) -> dict[nodes.Node, nodes.Node]:
        return self._tree[1]

    @cached_property
    def own_writes(self) -> list[Write]:
        """Those in the linted file that can run."""
        return [one for one in self.job.writes if one.span.source is self.source and not one.dead]

    @cached_property
    def launches(self) -> list[Launch]:
        """Each launch on each path, with its environment."""
        return launches(self.job, self.rules, limit=_MOST_PATHS, every_path=False)

    @cached_property
    def options(self) -> list[Option]:
        """Of every launcher, wrapper and program, each once: paths share most of them."""
        return list(dict.fromkeys(chain.from_iterable(one.options for one in self.launches)))

    def options_where(self, wanted: Callable[[Option], object]) -> Iterator[tuple[Launch, Option]]:
        """Those that pass a test, with each launch that has them."""
        passed = set(filter(wanted, self.options))
        for launch in self.launches if passed else ():
            yield from ((launch, one) for one in launch.options if one in passed)

    @cached_property
    def cadence(self) -> Cadence:
        """Whether the script runs once per job, node or rank."""
        return script_scope(self.job, self.launches, self.rules)
