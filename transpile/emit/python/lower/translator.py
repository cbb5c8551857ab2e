"""The state that the parts of the lowering share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

from transpile.diagnostics import Diagnostic
from transpile.emit.python import tree as py
from transpile.emit.python.lower.comments import CommentPool
from transpile.emit.python.plan.last_command import (
    error_line,
    seen_by_pipe_status,
    traps_error_line,
)
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import written_text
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
    """What the caller wants done with a command's exit status."""

    NOTHING = "nothing"
    STORE = "store"  # in `status`, for a later `$?`
    RETURN = "return"


@dataclass(frozen=True)
class ShellIdioms:
    """Plainer forms for patterns of shell, which lowering tries ahead of the general one.

    One that declines must not have emitted anything, or warned.
    """

    # Each emits the whole command, calls `t.finish` and returns True, or declines with False.
    commands: tuple[Callable[[Translator, n.Command, Want], bool], ...] = ()
    # Each gives the text that `$(...)` prints, less its last line ends, or declines with None.
    substitutions: tuple[Callable[[Translator, n.CommandSub], py.Expr | None], ...] = ()
    # The same for the list of words, where `$(...)` is a whole unquoted word.
    unquoted_substitutions: tuple[Callable[[Translator, n.CommandSub], py.Expr | None], ...] = ()


@dataclass
class StatusSource:
    """The command substitution whose status is that of an assignment."""

    node: n.CommandSub
    checks: bool  # a failure ends the script
    exact: bool  # the script looks at the status
    started: bool = False  # it became a real process


@dataclass
class LoweringFrame:
    """Where in the Python the lowering stands. Only `Translator.within` changes it, by a copy."""

    suite: py.Suite
    command: n.Node
    definitions: py.Suite = field(default_factory=list)  # go ahead of the current statement
    function: n.Function | None = None
    nested: bool = False  # in a def made for a subshell, a pipe or a redirection
    forked: bool = False  # that def runs in a process of its own
    in_trap: bool = False
    loops: int = 0
    loop_status: bool = False  # the loop's status is used, and break or continue makes it 0
    status_source: StatusSource | None = None
    before_continue: n.Arith | None = None
    may_fail: bool = False  # `set -e` does not apply, as in the test of an `if`
    lazy: bool = False  # in an expression that is not always evaluated, so nothing can be emitted
    # Values that reads see in place of their variables, as in `A=1 B=$A train`.
    overlay: dict[str, py.Expr] = field(default_factory=dict)
    # The pieces of text that stand for the parts which a table's row fills in.
    holes: dict[n.Node, tuple[str | py.Expr, ...]] = field(default_factory=dict)

    def status_source_at(self, node: n.CommandSub) -> StatusSource | None:
        found = self.status_source
        return found if found and found.node is node else None


class Translator:
    def __init__(self, job: Job, variables: Variables, idioms: ShellIdioms) -> None:
        self.variables, self.revisions, self.idioms = variables, variables.revisions, idioms
        self.index, self.sourced, self.rules = variables.index, variables.sourced, job.rules
        self.facts = replace(job.facts, steps=self.sourced.steps)
        self.script = job.script
        self.frame = LoweringFrame([], self.script)
        self.comments = CommentPool(self.script)
        self.diagnostics: list[Diagnostic] = []

        # Parts of the module.
        self.definitions: py.Suite = []
        self.argument_fields: dict[int, py.ClassField] = {}  # of `Args`, by position
        self.argument_comments: dict[int, py.Suite] = defaultdict(list)  # above each field
        self.shared_with_bash: set[py.PythonSymbol] = set()
        self.features: set[str] = set()
        self.shell_functions: dict[str, py.PythonSymbol] = {}  # by the text that bash is given

        # What one part of the lowering leaves for another.
        self.status_wanted: set[n.Function] = set()
        self.function_comments: dict[n.Function, py.Suite] = {}
        # Commands such as `SIZE=$1`, with the position.
        self.naming_argument: dict[n.Node, int] = {}
        self.echoed: dict[n.Node, py.Expr] = {}  # arguments that were built for the echo before
        self.read_again: set[n.Word] = set()  # by eval, which takes the quotes in their values
        self.evaluated: dict[n.Node, list[n.Word]] = {}  # their words as eval is given them
        # In a fold: the comments of `LR=$recipe_lr` and its like, which go to the field.
        self.field_comments: dict[str, py.Suite] = defaultdict(list)
        self.naming_field: dict[n.Node, str] = {}
        self.recipe_rows: dict[Span, str] = {}  # the key for each word that recipes can replace
        self.option_tables: list[py.PythonSymbol] = []  # those that have such keys

        self.exchanges = 0  # how often a variable has been given to a bash step, or taken back
        self.around_steps = {up for one in self.facts.steps for up in self.index.ancestors(one)}
        self.seen_by_pipe_status = seen_by_pipe_status(self.index)
        self._traps_error_line = traps_error_line(self.index)
        self._symbols_made: Counter[str] = Counter()

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        outer, self.frame = self.frame, LoweringFrame(**vars(self.frame) | changes)
        try:
            yield
        finally:
            self.frame = outer

    @contextmanager
    def collecting(self, **changes: Any) -> Iterator[py.Suite]:
        """Send what is emitted meanwhile to a new suite."""
        suite: py.Suite = []
        with self.within(suite=suite, **changes):
            yield suite

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Undo what a translation left behind, if it turns out to be unsupported."""
        lists: list[list[Any]] = [self.frame.suite, self.frame.definitions]
        lists += [self.definitions, self.diagnostics]
        sizes, taken = [len(one) for one in lists], len(self.comments.taken)
        try:
            yield
        except Unsupported:
            for one, size in zip(lists, sizes, strict=True):
                del one[size:]
            while len(self.comments.taken) > taken:
                self.comments.taken.popitem()
            raise

    # Output

    def emit(self, code: py.Statement | py.Expr) -> None:
        if self.frame.lazy:
            raise Unsupported(self.frame.command, "an assignment inside a conditional expansion")
        statement = code if isinstance(code, py.StatementNode) else py.ExprStatement(code)
        statement.origin = statement.origin or self.origin
        self.frame.suite.append(statement)

    def emit_if(self, *clauses: py.IfClause) -> None:
        self.emit(py.IfChain(list(clauses)))

    def assign(self, symbol: py.PythonSymbol, value: py.Expr) -> None:
        self.emit(py.Assign(py.write_to(symbol), value))

    def set_option(self, name: str, value: py.Expr) -> None:
        self.emit(py.Assign(py.global_name(f"STATE.{name}"), value))

    def new_symbol(
        self, name: str, kind: py.SymbolKind = py.SymbolKind.TEMPORARY
    ) -> py.PythonSymbol:
        self._symbols_made[name] += 1
        return py.PythonSymbol(name, kind, self._symbols_made[name])

    def hold(self, name: str, value: py.Expr) -> py.Expr:
        """Store the value in a new variable, and return a read of that."""
        symbol = self.new_symbol(name)
        self.assign(symbol, value)
        return py.read_of(symbol, value.type)

    # Exit statuses

    def finish(self, status: py.Expr | None, want: Want) -> None:
        """Emit a command's call. None stands for a command that is done and cannot fail."""
        status = status or py.number(0)
        if want is Want.RETURN:
            self.emit(py.Jump("return", status))
        elif want is Want.STORE and status != py.STATUS:
            self.assign(py.EXIT_STATUS, status)
        elif status.constant is None and status != py.STATUS:
            self.emit(status)

    @cached_property
    def _traps_errors(self) -> bool:
        return bool(self.index.traps("ERR"))

    @cached_property
    def _ever_errexit(self) -> bool:
        return any(one.errexit is not Truth.NO for one in self.facts.settings.values())

    @property
    def may_exit_on_error(self) -> bool:
        holders = (self.frame.command, *self.index.ancestors(self.frame.command))
        known = next((one for one in holders if one in self.facts.settings), None)
        if self._traps_errors:
            return True
        if known is None or known is not self.frame.command and self.index.named("trap"):
            return self._ever_errexit
        settings = self.facts.before(known)
        return settings.errexit is not Truth.NO or (
            settings.after_source and self.variables.has_sources
        )

    @property
    def checks_status(self) -> bool:
        """Can a failure of the command at hand end the script?"""
        return not self.frame.may_fail and self.may_exit_on_error

    def checked(self, status: py.Expr) -> py.Expr:
        """A status that no helper has held against `set -e`."""
        if status.constant == "0" or not self.checks_status:
            return status
        return py.call("checked", status, gives=py.Type.INT)

    @cached_property
    def traps_errors_in_functions(self) -> bool:
        traps = self.index.traps("ERR")
        inherited = "errtrace" in self.sourced.shell_options
        return inherited or any(self.index.enclosing(one, n.Function) for one in traps)

    @property
    def error_line(self) -> py.Expr | None:
        """The line of the command at hand, where an ERR trap can report it."""
        frame = self.frame
        if not self._traps_error_line or frame.may_fail or frame.in_trap:
            return None
        if frame.function and not self.traps_errors_in_functions:
            return None
        line = error_line(frame.command)
        if line is None or frame.command.span.source is self.script.source:
            return None if line is None else py.number(line)
        return py.number(self.origin.line)

    def invoke(self, helper: str, *arguments: py.Expr) -> py.Expr:
        """A call of a helper that returns a status, and that exits on failure under `set -e`."""
        if not (self.frame.may_fail and self.may_exit_on_error):
            return py.call(helper, *arguments, gives=py.Type.INT)
        if helper in ("run", "run_piped", "pipeline", "call"):
            self.features.add("STATE.exit_on_error")  # without which they take no `check`
            return py.call(helper, *arguments, py.Keyword("check", py.FALSE), gives=py.Type.INT)
        return py.call("attempt", py.global_name(helper), *arguments, gives=py.Type.INT)

    # Bash steps

    @property
    def follows_whole_shell(self) -> bool:
        """Do the steps pass on all that a shell holds, or only an environment? They never mix."""
        return self.sourced.needs_whole_shell or self.revisions.has(Revision.WHOLE_SHELL)

    @cached_property
    def spells_trap(self) -> bool:
        words = (one for one in self.index.parents if isinstance(one, n.Word))
        return any("trap" in written_text(one) for one in words)

    def use_whole_shell(self, node: n.Node) -> None:
        self.note_machinery(node, "bash runs this and may change anything in the shell")
        self.features.add("run_step")
        is_login = self.index.shebang is not None and "l" in dict(self.index.shebang.options)
        if self.facts.steps or is_login:
            self.require_whole_shell()

    def require_whole_shell(self) -> None:
        if not self.follows_whole_shell:
            self.revisions.request(Revision.WHOLE_SHELL)

    # Places and messages

    def span_of(self, node: n.Node) -> Span:
        """The node's place in the script; code inside a string counts as its command."""
        for one in (node, *self.index.ancestors(node), self.frame.command):
            if one.span.source is self.script.source:
                return one.span
        return self.script.span

    @property
    def origin(self) -> Span:
        """The lines of the command at hand, here-documents included. Of a compound, the first."""
        command, span = self.frame.command, self.span_of(self.frame.command)
        if not isinstance(command, n.Simple | n.Declaration | n.Pipeline):
            return Span(span.source, span.start, span.start)
        parts = command.commands if isinstance(command, n.Pipeline) else [command]
        redirects = (one for part in parts for one in getattr(part, "redirects", ()))
        texts = (self.span_of(one.heredoc) for one in redirects if one.heredoc)
        return Span(span.source, span.start, max(one.end for one in (span, *texts)))

    def warn(self, node: n.Node, message: str) -> None:
        self.diagnostics.append(Diagnostic.at("warning", self.span_of(node), message))

    def note_machinery(self, node: n.Node, why: str) -> None:
        """Tell the owner which line makes the launcher longer. Each reason is given once."""
        message = f"{why}, so the launcher carries longer helpers"
        if not any(one.message == message for one in self.diagnostics):
            self.diagnostics.append(Diagnostic.at("note", self.span_of(node), message))
