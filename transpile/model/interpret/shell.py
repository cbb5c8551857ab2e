"""The analysis's stand-in for a running shell: its state, and the record of what it meets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from transpile.model.index.libraries import Libraries
from transpile.model.interpret.built_code import BuiltText
from transpile.model.interpret.state import SOURCED, State, VariableState, maybe, merge
from transpile.model.ir import operations, shapes
from transpile.model.ir.facts import Facts, Settings, Shape, Truth
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.values import Condition, Value, constant, negate
from transpile.model.job import Call, CallContext, Export, Job
from transpile.packs import Rules
from transpile.syntax import nodes
from transpile.syntax.source import Source, Span

T = TypeVar("T")

MAX_NESTING = 8  # of `eval`, `bash -c`, and sourced and started scripts
DEEP_LOOPS = 4  # levels, past which work counts for more


class TooMuchWork(Exception):
    """The analysis has used up its budget."""


@dataclass
class Loop:
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


@dataclass
class CallFrame:
    """A running function or sourced file."""

    function: nodes.Function | None
    returns: list[State] = field(default_factory=list)
    locals: dict[str, None] = field(default_factory=dict)


@dataclass(eq=False)
class Shell:
    """One pass over a script.

    The first pass fills the job: it follows constants, short loops and other files. A `proving`
    pass fills `facts`, which must hold whatever the owner later edits. So it decides no branch,
    unrolls no loop and reads no other file.
    """

    job: Job
    rules: Rules
    proving: bool
    state: State
    execute: Callable[[Shell, nodes.Node], None]
    budget: int  # of commands
    arg0: Value  # $0
    facts: Facts = field(default_factory=Facts)
    libraries: Libraries | None = None  # for a proving pass: what the first pass sourced
    work: int = 0
    context: CallContext = field(default_factory=CallContext)
    parent: Call | None = None
    frames: list[CallFrame] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    exits: list[State] = field(default_factory=list)
    files: list[Source] = field(default_factory=list)  # those being run, the outermost first
    built: dict[Source, BuiltText] = field(default_factory=dict)
    nesting: int = 0
    visited: set[nodes.Node] = field(default_factory=set)
    defined: dict[nodes.Function, None] = field(default_factory=dict)
    # The state in which each function ends if nothing is known before it; None while it runs.
    summaries: dict[nodes.Function, State | None] = field(default_factory=dict)
    call_depth: int = 0  # also through summaries, which start with no frames
    postponed: list[nodes.Function] = field(default_factory=list)  # too deep to summarize there
    # What each loop changes, as it stood at the loop's head on the last visit.
    loop_heads: dict[nodes.Node, dict[str, VariableState]] = field(default_factory=dict)
    loop_visits: Counter[nodes.Node] = field(default_factory=Counter)
    deepest_loop: int = 0  # the most levels of loops so far
    volatile: set[str] = field(default_factory=set)  # a trap may set them; "*" stands for all
    handlers: list[tuple[Value, Call]] = field(default_factory=list)
    tests: list[tuple[str, tuple[Value, ...]]] = field(default_factory=list)
    defaults: list[tuple[Value, Value | None]] = field(default_factory=list)  # None: it is required
    literals: dict[nodes.Node, Value] = field(default_factory=dict)
    known_environment: dict[str, VariableState] = field(default_factory=dict)
    exports: dict[VariableState, Export] = field(default_factory=dict)
    exported: tuple[object, dict[str, Export]] | None = (
        None  # the last exports, and `State.changes` then
    )

    def run(self, node: nodes.Node) -> None:
        self.execute(self, node)

    def spend(self, work: int = 1) -> None:
        self.work += work
        if self.work > self.budget:
            raise TooMuchWork

    @property
    def is_short_of_work(self) -> bool:
        """Is so much of the budget gone that coarser results have to do?"""
        return self.work > self.budget // 4

    @property
    def skips_detail(self) -> bool:
        """Are loops no longer unrolled, and other files no longer followed?"""
        return self.proving or self.is_short_of_work

    def locate(self, span: Span) -> Span:
        """The place in a file that stands for a span, which may be in text built for `eval`."""
        built = self.built.get(span.source) if self.built else None
        return built.locate(span) if built else span

    def code_at(self, span: Span) -> str:
        """The text there, without comments and line continuations."""
        text = span.text
        if "#" in text:
            scripts = {self.job.script, *(one.script for one in self.job.references if one.script)}
            comments = [one.span for tree in scripts for one in tree.comments]
            for _, start, end in reversed(list(filter(span.contains, comments))):
                text = text[: start - span.start] + text[end - span.start :]
        return text.replace("\\\n", "")

    def ask(self, operator: str, operands: tuple[Value, ...], span: Span) -> Condition:
        if self.proving:
            return maybe()
        self.tests.append((operator, operands))
        return operations.ask(operator, operands, self.locate(span))

    def ifs(self) -> str | None:
        variable = self.state.variables.get("IFS")
        if variable is None or variable.items is not None:
            return None
        if "IFS" in self.volatile or "*" in self.volatile:
            return None
        if (text := constant(variable.value)) is not None:
            return text
        options = variable.shape.constants or frozenset()
        return next(iter(options)) if len(options) == 1 else None

    # Paths

    def split_on(self, condition: Condition) -> tuple[State, State]:
        """The current state where a condition holds, and where it does not."""
        if self.proving:
            return self.state.copy(), self.state
        self.spend(len(self.state.guard) // 64)  # each path has its own copy
        return self.state.copy().assume(condition), self.state.assume(negate(condition))

    def merge(self, states: Sequence[State]) -> None:
        self.state = merge(states, self.proving)

    def branch(
        self, condition: Condition, then: Callable[[], T], otherwise: Callable[[], T]
    ) -> tuple[T, T]:
        self.state, other = self.split_on(condition)
        first = then()
        after, self.state = self.state, other
        second = otherwise()
        self.merge([after, self.state])
        return first, second

    def only_if(self, condition: Condition, action: Callable[[], T]) -> T:
        self.state, other = self.split_on(condition)
        result = action()
        self.merge([self.state, other])
        return result

    def leave(self, to: list[State]) -> None:
        """End the current path here; it goes on wherever the list is merged."""
        if not self.state.dead:
            to.append(self.state.copy())
            self.state.dead = True

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        outer = self.context
        self.context = (
            outer if self.proving and "captured" not in changes else outer._replace(**changes)
        )
        try:
            yield
        finally:
            self.context = outer

    @contextmanager
    def nested(self, call: Call) -> Iterator[None]:
        """The commands in here are those of the text or script that a call runs."""
        outer = self.parent, self.context
        self.parent, self.context = call, call.context
        self.nesting += 1
        yield
        self.nesting -= 1
        self.parent, self.context = outer

    def in_subshell(self, action: Callable[[], object], state: State | None = None) -> State:
        """Do something in a subshell, and return the state in which that ends."""
        outer = self.state, self.frames, self.loops, self.exits
        self.state = state or self.state.copy()
        self.loops, self.exits = [Loop() for _ in self.loops], []
        self.frames = [
            CallFrame(frame.function, self.exits, dict(frame.locals)) for frame in self.frames
        ]
        action()
        stopped = [state for loop in self.loops for state in loop.breaks + loop.continues]
        end = merge([*self.exits, *stopped, self.state], self.proving)
        self.state, self.frames, self.loops, self.exits = outer
        return end

    # What is recorded

    def _lists(self) -> list[list[Any]]:
        job = self.job
        found: list[list[Any]] = [job.calls, job.dead_calls, job.reads, job.writes, job.branches]
        found += [job.references, self.handlers, self.exits]
        found += [frame.returns for frame in self.frames]
        return found + [states for loop in self.loops for states in (loop.breaks, loop.continues)]

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that forgets whatever is recorded from now on."""
        lengths = [(entries, len(entries)) for entries in self._lists()]

        def forget() -> None:
            for entries, length in lengths:
                del entries[length:]

        return forget

    def collects_facts_for(self, node: nodes.Node) -> bool:
        return self.proving and node.span.source is self.job.script.span.source

    def note_read(self, node: nodes.Node, shape: Shape) -> None:
        if self.collects_facts_for(node):
            self.facts.reads[node] = shapes.join(self.facts.reads.get(node, shape), shape)

    def note_result(self, node: nodes.Node, value: Value | Shape) -> None:
        if self.collects_facts_for(node):
            shape = value if isinstance(value, Shape) else shapes.shape_of(value)
            self.facts.results[node] = shapes.join(self.facts.results.get(node, shape), shape)

    def note_export(self, writer: nodes.Node, name: str, exported: Truth) -> None:
        if self.collects_facts_for(writer):
            earlier = self.facts.exports.get((writer, name), exported)
            self.facts.exports[writer, name] = _both(earlier, exported)

    def note_function(self, node: nodes.Node, called: Truth) -> None:
        if self.collects_facts_for(node):
            earlier = self.facts.calls_function.get(node, called)
            self.facts.calls_function[node] = _both(earlier, called)

    def note_settings(self, node: nodes.Node) -> None:
        if not self.collects_facts_for(node):
            return
        option = self.state.option
        now = Settings(
            option("errexit"),
            option("nounset"),
            option("pipefail"),
            self.ifs() == BLANKS,
            option(SOURCED) is not Truth.NO,
        )
        if earlier := self.facts.settings.get(node):
            now = Settings(
                _both(earlier.errexit, now.errexit),
                _both(earlier.nounset, now.nounset),
                _both(earlier.pipefail, now.pipefail),
                earlier.default_ifs and now.default_ifs,
                earlier.after_source or now.after_source,
            )
        self.facts.settings[node] = now


def _both(a: Truth, b: Truth) -> Truth:
    return a if a is b else Truth.MAYBE
