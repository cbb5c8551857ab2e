"""The state that the parts of the translation share."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

from transpile.diagnostics import Diagnostic, Level
from transpile.emit.python.code import (
    Expr,
    Type,
    call,
    comment_text,
    provided,
    read_of,
    whole,
    write_to,
)
from transpile.emit.python.last_command import error_line, seen_by_pipe_status, traps_error_line
from transpile.emit.python.option_strings import choose_word_lists
from transpile.emit.python.sourced import Sourced
from transpile.emit.python.tree import Clause, Compound, Line, Suite
from transpile.emit.python.variables import Variables
from transpile.model.index.usage import Usage
from transpile.model.ir.facts import Truth
from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.source import Span


class Unsupported(Exception):
    """A construct has no native form; the statement that holds it goes to bash."""

    def __init__(self, node: n.Node, reason: str) -> None:
        super().__init__(reason)
        self.node, self.reason = node, reason


class Refusal(Exception):
    """Not even bash could stand in for this construct, so the file is not converted."""

    def __init__(self, node: n.Node, reason: str) -> None:
        super().__init__(reason)
        self.node, self.reason = node, reason


class Want(Enum):
    """What happens to a command's exit status."""

    NOTHING = "nothing"
    STORE = "store"
    RETURN = "return"


@dataclass
class Deciding:
    """The command substitution whose status is that of an assignment."""

    node: n.CommandSub
    checks: bool  # a failure ends the script
    exact: bool  # the script looks at the status
    started: bool = False  # it became a real process


@dataclass(frozen=True)
class Frame:
    """Where in the Python the translation stands."""

    suite: Suite
    command: n.Node
    definitions: Suite = field(default_factory=list)  # go ahead of the current statement
    function: n.Function | None = None
    nested: bool = False  # in a def made for a subshell, a pipe or a redirection
    forked: bool = False  # that def runs in a process of its own
    in_trap: bool = False
    loops: int = 0
    loop_status: bool = False  # the loop's status is used, and break or continue makes it 0
    deciding: Deciding | None = None
    before_continue: n.Arith | None = None
    tolerant: bool = False  # `set -e` does not apply
    lazy: bool = False  # in an expression that is not always evaluated
    overlay: dict[str, Expr] = field(default_factory=dict)  # earlier prefix assignments
    holes: dict[n.Node, tuple[str | Expr, ...]] = field(default_factory=dict)  # by a table's row


class Translator:
    def __init__(self, job: Job, usage: Usage, sourced: Sourced, plain: set[str]) -> None:
        self.usage, self.sourced, self.rules = usage, sourced, job.rules
        self.facts = facts = replace(job.facts, steps=sourced.steps)
        self.script = usage.script
        self.variables = Variables(job, usage, sourced, plain)
        choose_word_lists(self.variables)
        self.misfits: set[str] = set()  # keys for `plain` in the next attempt
        self.frame = Frame([], self.script)
        self.preamble: Suite = []  # classes and tables, above the functions
        self.diagnostics: list[Diagnostic] = []
        self.argument_names: dict[int, str] = {}
        self.argument_comments: dict[int, list[str]] = {}
        self.shared_globals: set[str] = set()  # keys that a sourced file reaches by name
        self.status_wanted: set[n.Function] = set()
        self.function_comments: dict[n.Function, Suite] = {}
        self.shell_functions: dict[str, str] = {}  # keys, by the text that bash is given
        self.echoed: dict[n.Node, Expr] = {}  # arguments that were built for the echo before
        self.read_again: set[n.Word] = set()  # by eval, which takes the quotes in their values
        self.around_steps = {holder for one in facts.steps for holder in usage.ancestors(one)}
        self.features: set[str] = {"set_globbing"} if sourced.changes_globbing else set()
        self.seen_by_pipe_status = seen_by_pipe_status(usage)
        self.traps_error_line = traps_error_line(usage)
        self.evaluated: dict[n.Simple, list[n.Word]] = {}  # their words as eval is given them
        self.claimed: dict[n.Comment, None] = {}
        self._comment_starts = [comment.span.start for comment in self.script.comments]
        self._counts: dict[str, int] = {}

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        outer, self.frame = self.frame, replace(self.frame, **changes)
        try:
            yield
        finally:
            self.frame = outer

    @contextmanager
    def collecting(self, **changes: Any) -> Iterator[Suite]:
        suite: Suite = []
        with self.within(suite=suite, **changes):
            yield suite

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Undo what a translation left behind, if it turns out to be unsupported."""
        lists: list[list[Any]] = [self.frame.suite, self.frame.definitions]
        lists += [self.preamble, self.diagnostics]
        sizes, claimed = [len(one) for one in lists], len(self.claimed)
        try:
            yield
        except Unsupported:
            for one, size in zip(lists, sizes, strict=True):
                del one[size:]
            while len(self.claimed) > claimed:
                self.claimed.popitem()
            raise

    # Output

    def emit(self, code: str | Expr, constant: bool = False) -> None:
        if self.frame.lazy:
            raise Unsupported(self.frame.command, "an assignment inside a conditional expansion")
        text = code if isinstance(code, str) else code.code
        self.frame.suite.append(Line(text, origin=self.line, constant=constant))

    def emit_compound(self, *clauses: Clause) -> None:
        self.frame.suite.append(Compound(list(clauses), self.line))

    def temporary(self, name: str) -> str:
        """The key of a new Python variable."""
        self._counts[name] = self._counts.get(name, 0) + 1
        return f"{name}#{self._counts[name]}"

    def hold(self, name: str, value: Expr) -> Expr:
        key = self.temporary(name)
        self.emit(f"{write_to(key)} = {value.code}")
        return read_of(key, value.type)

    # Exit statuses

    @property
    def status(self) -> Expr:
        return read_of("status#", Type.INT)

    def finish(self, status: Expr | None, want: Want) -> None:
        """Emit a command's call. None stands for a command that is done and cannot fail."""
        code = "0" if status is None else status.code
        if want is Want.RETURN:
            self.emit(f"return {code}")
        elif want is Want.STORE:
            if code != self.status.code:
                self.emit(f"{write_to('status#')} = {code}")
        elif status is not None and status.constant is None and status != self.status:
            self.emit(code)

    @cached_property
    def _traps_errors(self) -> bool:
        return bool(self.usage.traps("ERR"))

    @cached_property
    def _ever_errexit(self) -> bool:
        return any(one.errexit is not Truth.NO for one in self.facts.settings.values())

    @property
    def may_exit_on_error(self) -> bool:
        holders = (self.frame.command, *self.usage.ancestors(self.frame.command))
        known = next((one for one in holders if one in self.facts.settings), None)
        if self._traps_errors:
            return True
        if known is None or known is not self.frame.command and self.usage.named("trap"):
            return self._ever_errexit
        settings = self.facts.before(known)
        return settings.errexit is not Truth.NO or (
            settings.after_source and self.variables.has_sources
        )

    def checked(self, status: Expr) -> Expr:
        """A status that no helper has held against `set -e`."""
        if status.constant == "0" or self.frame.tolerant or not self.may_exit_on_error:
            return status
        return call("checked", status, gives=Type.INT)

    @cached_property
    def traps_errors_in_functions(self) -> bool:
        inherited = "errtrace" in self.usage.options | self.sourced.all.options
        traps = self.usage.traps("ERR")
        return inherited or any(self.usage.enclosing(one, n.Function) for one in traps)

    @property
    def error_line(self) -> Expr | None:
        """The line of the command at hand, where an ERR trap can report it."""
        frame = self.frame
        if not self.traps_error_line or frame.tolerant or frame.in_trap:
            return None
        if frame.function and not self.traps_errors_in_functions:
            return None
        line = error_line(frame.command)
        if line is None or frame.command.span.source is self.script.source:
            return None if line is None else whole(line)
        return whole(self.line)

    def invoke(self, helper: str, *arguments: Expr) -> Expr:
        """A call of a helper that returns a status, and that exits on failure under `set -e`."""
        if not (self.frame.tolerant and self.may_exit_on_error):
            return call(helper, *arguments, gives=Type.INT)
        if helper in ("run", "pipeline"):
            return call(helper, *arguments, gives=Type.INT, check=Expr("False"))
        return call("attempt", provided(helper), *arguments, gives=Type.INT)

    # Places, messages and comments

    def span_of(self, node: n.Node) -> Span:
        """The node's place in the script; code inside a string counts as its command."""
        for one in (node, *self.usage.ancestors(node), self.frame.command):
            if one.span.source is self.script.source:
                return one.span
        return self.script.span

    @property
    def line(self) -> int:
        return self.span_of(self.frame.command).line

    def report(self, level: Level, node: n.Node, message: str) -> None:
        found = Diagnostic.at(level, self.span_of(node), message)
        self.diagnostics.append(found)

    def take_comments(self, where: Span, start: int, end: int) -> list[n.Comment]:
        """The comments in a range that have not been placed yet."""
        if where.source is not self.script.source:
            return []
        first, last = (bisect_left(self._comment_starts, edge) for edge in (start, end))
        found = [one for one in self.script.comments[first:last] if one not in self.claimed]
        self.claimed.update(dict.fromkeys(found))
        return found

    def comment_after(self, span: Span, between: str = " \t;") -> str:
        """The comment that ends the line, if only these characters lead up to it."""
        index = bisect_left(self._comment_starts, span.end)
        if index == len(self._comment_starts) or span.source is not self.script.source:
            return ""
        start = self._comment_starts[index]
        if start - span.end > 400 or span.source.text[span.end : start].strip(between):
            return ""
        return "".join(comment_text(one.text) for one in self.take_comments(span, start, start + 1))
