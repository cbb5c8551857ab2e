"""The state of one walk through a program: where it is, what is undecided, what it may spend."""

import ast
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from pathlib import Path

from transpile.project.files import FileLine, Project
from transpile.project.python.evaluation.values import (
    Given,
    Imported,
    Namespace,
    OneOf,
    Thing,
    Trail,
    Value,
    join,
)

MOST_STEPS = 1_000_000
# A walk also ends after this many steps without a sign of what it looks for.
PATIENCE = 40_000
STEPS_FOR_A_MODULE = 600


class Way(IntEnum):
    """How a block is left early, from the nearest target to the farthest."""

    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    RAISE = 4
    END = 5  # nothing further on this path is of interest


class Leave(Exception):
    def __init__(self, way: Way) -> None:
        self.way = way


class Exhausted(Exception):
    """The walk has reached one of its bounds."""


class Walk(ABC):
    def __init__(self, project: Project, roots: Sequence[Path], file: Path) -> None:
        self.project = project
        self.roots = tuple(roots)
        self.scope = Namespace(file)
        self.line = 1
        self.trail: Trail = ()
        self.modules: dict[Path, Namespace | None] = {}
        self.imports: list[Imported] = []  # all that were passed, whether looked up or not
        self.replaced: dict[str, Value] = {}  # by assignments such as `module.name = other`
        self.resolved: dict[Imported, Value] = {}
        self.escaped: dict[Imported, str] = {}  # what they stand for escapes once it is looked up
        self.calls: list[ast.AST] = []
        # For each loop that is under way, the names as they were at each `break` and `continue`.
        self.jumps: list[list[tuple[Way, dict[str, Value]]]] = []
        self._branches = itertools.count()
        self._steps = 0
        self.limit = PATIENCE

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def call(self, callee: Value, given: Given) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def model_of(self, name: str) -> Thing | None:
        """What stands for a dotted name, whether it has source or not."""

    @abstractmethod
    def stand_in_for(self, name: str) -> Thing | None:
        """What stands for a dotted name whose source was not found."""

    @abstractmethod
    def call_unknown(self, name: str, given: Given) -> Value:
        """The result of a call that cannot be followed."""

    @abstractmethod
    def before_test(self, node: ast.If | ast.Assert) -> None: ...

    @property
    def place(self) -> FileLine:
        return FileLine(self.scope.file, self.line)

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > self.limit:
            raise Exhausted

    def renew_patience(self, extra: int = 0) -> None:
        self.limit = max(self.limit, min(self._steps + PATIENCE + extra, MOST_STEPS))

    def is_certain_since(self, born: Trail) -> bool:
        """Whether this point is reached whenever that earlier one was."""
        return born[: len(self.trail)] == self.trail

    def doubt(self) -> None:
        """What follows may not be reached."""
        self.trail += (next(self._branches),)

    @contextmanager
    def inside(self, scope: Namespace, trail: Trail | None = None) -> Iterator[None]:
        before = self.scope, self.line, self.trail
        self.scope = scope
        self.trail = self.trail if trail is None else trail
        try:
            yield
        finally:
            self.scope, self.line, self.trail = before

    def either(self, *branches: Callable[[], Value]) -> Value:
        """Follow each branch from the present state, and join those that come back."""
        scope, trail, names = self.scope, self.trail, self.scope.names
        results, states, ways = [], [], []
        for branch in branches:
            self.spend(1 + len(names) // 20)
            scope.names = dict(names)
            self.doubt()
            depth = len(self.trail)
            try:
                results.append(branch())
                states.append(scope.names)
                if len(self.trail) > depth:
                    ways.append(Way.RETURN)  # a branch within it has left
            except Leave as leave:
                ways.append(leave.way)
            finally:
                self.trail = trail
        if not states:
            raise Leave(min(ways))
        scope.names = self.joined(states)
        if any(way < Way.RAISE for way in ways):
            self.doubt()
        return join(*results)

    def maybe(self, branch: Callable[[], Value]) -> None:
        self.either(branch, lambda: None)

    def for_each(self, value: Value, work: Callable[[Value], Value]) -> Value:
        if not isinstance(value, OneOf):
            return work(value)
        return self.either(*(partial(work, one) for one in value.choices))

    def joined(self, states: Sequence[dict[str, Value]]) -> dict[str, Value]:
        names = dict(states[0])
        for state in states[1:]:
            for name, value in state.items():
                if names.setdefault(name, value) is not value:
                    names[name] = join(names[name], value)
        return names

    def reachable(self, values: Iterable[Value]) -> list[Thing]:
        seen: dict[int, Thing] = {}
        pending = list(values)
        while pending:
            one = pending.pop()
            if isinstance(one, Thing) and id(one) not in seen:
                self.spend()
                seen[id(one)] = one
                pending += one.parts()
        return list(seen.values())

    def escape(self, values: Iterable[Value], to: str) -> None:
        why = f"{to} ({self.scope.file.name}:{self.line})"
        for one in self.reachable(values):
            one.escape(why)
            if isinstance(one, Imported) and one not in self.escaped:
                self.escaped[one] = to
                self.escape([self.resolved.get(one)], to)
