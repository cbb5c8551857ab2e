"""What the analysis found out about a script and the scripts that it sources or starts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.index.libraries import Libraries, SourcedFile
from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.shell_options import EXPANSION
from transpile.model.index.visibility import Visibility
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Facts, Settings, Shape, Step, Truth
from transpile.model.ir.paths import MAX_PATHS, Decision, conditions_of, explore
from transpile.packs import Rules
from transpile.project import Project
from transpile.syntax import nodes
from transpile.syntax.source import Span


@dataclass(frozen=True, slots=True, eq=False)
class Export:
    """A variable that the script puts into a command's environment."""

    value: ir.Value
    when: ir.Condition = ir.ALWAYS
    writes: tuple[ir.Write, ...] = ()  # empty for a bare `export NAME` of the caller's variable


@dataclass(frozen=True, slots=True, eq=False)
class Redirection:
    node: nodes.Redirect
    target: ir.Value  # the file or descriptor, or the text of a here-document or here-string


class CallContext(NamedTuple):
    """Where a command stands. Calls inside a function or a group inherit it."""

    background: bool = False
    pipeline: nodes.Pipeline | None = None  # the nearest one with two or more commands
    piped: bool = False  # a later command of that pipeline reads its output
    tested: bool = False  # its status decides an if, while, && or ||, or is negated
    loop: nodes.Node | None = None  # the nearest one
    captured: bool = False  # inside $( ) or <( )
    subshell: bool = False
    trap: bool = False
    functions: tuple[str, ...] = ()  # those that are running, the outermost first
    redirections: tuple[Redirection, ...] = ()  # of enclosing commands, then its own


@dataclass(frozen=True, slots=True, eq=False)
class Variant:
    """A call on one path. Its values hold no choices."""

    decisions: tuple[Decision, ...]  # what the path assumes
    words: tuple[ir.Field, ...]
    exports: Mapping[str, ir.Value]  # the script's exports, with prefix assignments over them
    folder: ir.Value
    extra: tuple[ir.Value, ...] = ()  # the values asked for with `also`

    @property
    def conditions(self) -> tuple[str, ...]:
        """Such as `$1 is "dsw"`. Defaults that merely apply are not mentioned."""
        return conditions_of(self.decisions)

    @property
    def argv(self) -> tuple[str, ...]:
        return tuple(map(str, self.words))

    @property
    def environment(self) -> dict[str, str]:
        return {name: ir.render(value) for name, value in self.exports.items()}


@dataclass(eq=False, repr=False)
class Call:
    """One visit to a command that starts a program, or to a builtin other than a declaration.

    A command in a function or an unrolled loop gives a call for each visit. A call of one of the
    script's functions gives none, but the commands in its body do. `exec`, `command` and
    `builtin` stay in the words of a program that they start.
    """

    node: nodes.Simple  # for text run by `eval` or `bash -c`, a node of that text's own tree
    span: Span  # always in a file
    words: tuple[ir.Field, ...]  # of all paths; see Field.when
    guard: ir.Condition  # when it runs, the guards of its parents included
    exports: Mapping[str, Export]  # what the script, or one that started it, has exported
    prefix: Mapping[str, Export]  # assignments ahead of the command
    folder: ir.Value  # the working folder; `$PWD` is the one that the job starts in
    options: Mapping[str, Truth]  # errexit, nounset, pipefail, xtrace, ...; absent means off
    context: CallContext
    parent: Call | None = None  # the eval, source, `bash -c` or started script that holds it
    builtin: bool = False
    step: Step | None = None
    name: str | None = field(init=False)  # the first word, if it is the same on all paths

    def __post_init__(self) -> None:
        first = self.words[0] if self.words else None
        self.name = first.text if first and first.when is ir.ALWAYS else None

    def __repr__(self) -> str:
        return f"Call({' '.join(map(str, self.words))!r}, line {self.span.line})"

    @property
    def starts_program(self) -> bool:
        """Does it run a program for its effect, and not for its output or to load settings?"""
        return not (self.builtin or self.step or self.context.captured)

    @property
    def environment(self) -> dict[str, Export]:
        """The exports, with the assignments ahead of the command over them."""
        return {**self.exports, **self.prefix}

    @property
    def values(self) -> list[ir.Value]:
        """All that the program is given: its words, then its environment."""
        return [one.value for one in self.words] + [one.value for one in self.environment.values()]

    @property
    def outermost(self) -> Call:
        """The call in the main script that leads to this one, which may be itself."""
        return [self, *self.ancestors()][-1]

    def option(self, name: str) -> Truth:
        return self.options.get(name, Truth.NO)

    def variants(
        self, limit: int = MAX_PATHS, *, environment: bool = True, also: tuple[ir.Value, ...] = ()
    ) -> list[Variant]:
        """The distinct ways in which it can run; none if its guard contradicts itself.

        Past `limit` paths, only those are added that show an alternative not yet seen. A default
        (`${TP:-2}`) is taken to apply, unless a branch depends on it. With `environment` off,
        exports are left out and cause no variants. Values in `also` are resolved on each path.
        """
        exports = self.environment if environment else {}
        found: dict[object, Variant] = {}
        for path in explore(self.guard, limit):
            words = path.fields(self.words)
            values = {
                name: path.resolve(export.value)
                for name, export in exports.items()
                if path.holds(export.when)
            }
            folder, extra = path.resolve(self.folder), tuple(map(path.resolve, also))
            variant = Variant(path.decisions, words, values, folder, extra)
            shown = (variant.argv, *variant.environment.items(), *map(ir.render, (folder, *extra)))
            found.setdefault(shown, variant)
        return list(found.values())

    def ancestors(self) -> Iterator[Call]:
        """Its parent, that call's parent, and so on."""
        call = self.parent
        while call is not None:
            yield call
            call = call.parent


@dataclass(eq=False)
class Input:
    """An argument or a variable that the script reads from outside."""

    origin: ir.Origin  # ARGUMENT, ENVIRONMENT, or SOURCED if an unread file may supply it too
    name: str  # "1", "2", ..., "@" for any or all arguments, "#", or the variable's name
    span: Span  # the first read
    default: ir.Value | None = None
    required: bool = False  # read with `${NAME:?}`
    stored_in: str | None = None  # the first variable that is given just this value
    tested_against: list[str] = field(default_factory=list)  # literal texts and numbers
    patterns: list[str] = field(default_factory=list)  # shell patterns that it is matched with


@dataclass(frozen=True, slots=True)
class Directive:
    """A comment that a scheduler reads."""

    scheduler: str  # "slurm" or "pbs"
    words: tuple[str, ...]  # after the marker, with quotes removed and without a closing comment
    span: Span
    effective: bool  # it precedes the first command


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """A script that is sourced or started."""

    sourced: bool
    target: ir.Field
    call: Call
    path: Path | None = None  # the file, if it was found
    script: nodes.Script | None = None  # its tree, if it was followed
    tree: nodes.Script | None = None  # its tree, if it could be read
    # Where the name is not all known, the trees of the files that fit the rest of it.
    candidates: tuple[nodes.Script, ...] = ()

    @property
    def is_certain(self) -> bool:
        """Was the file read, and does the script itself spell its name?"""
        for piece in reversed(self.target.value):
            if not isinstance(piece, ir.Text):
                return False
            if "/" in piece.text:
                break
        return self.tree is not None

    @property
    def trees(self) -> tuple[nodes.Script, ...]:
        return (self.tree, *self.candidates) if self.tree else self.candidates


@dataclass(eq=False, repr=False)
class Job:
    """Lists are in the order of execution, and cover the scripts that were followed too."""

    script: nodes.Script
    rules: Rules
    prove: Callable[[Job], Facts]
    project: Project = field(default_factory=Project)  # the way to the files around the script
    calls: list[Call] = field(default_factory=list)
    # Those that constants rule out, that follow an exit, or whose function is never called.
    dead_calls: list[Call] = field(default_factory=list)
    gather_inputs: Callable[[Job], list[Input]] = field(default=lambda job: [])
    writes: list[ir.Write] = field(default_factory=list)
    reads: list[ir.Read] = field(default_factory=list)
    # For each Branch, CaseArm, and Block of an `else`: the guard of each visit to its body.
    branches: list[tuple[nodes.Node, ir.Condition]] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)  # of the main script
    references: list[Reference] = field(default_factory=list)
    # The loops that were not unrolled: one pass stands for all. Only the keys count.
    open_loops: dict[nodes.Node, None] = field(default_factory=dict)
    complete: bool = True  # False if the analysis left something out, at its limit of work
    stopped_at: Span | None = None  # the statement at which it gave up, and saw nothing further
    # Variables that have a value of this shape from the start, and that nothing can change.
    fixed: Mapping[str, Shape] = field(default_factory=dict)
    blanks: Collection[nodes.Node] = ()  # assignments whose value the user is to fill in
    _indexes: dict[nodes.Script, ScriptIndex] = field(default_factory=dict, init=False)

    @cached_property
    def index(self) -> ScriptIndex:
        """What the main script's syntax says."""
        return self.index_of(self.script)

    def index_of(self, script: nodes.Script) -> ScriptIndex:
        """The same, for a script that it sources or starts."""
        if script not in self._indexes:
            path = None if script is self.script else script.source.path
            index = self.project.once(_index_of_file, path) if path else None
            if index is None or index.script is not script:
                index = ScriptIndex(script)
            self._indexes[script] = index
        return self._indexes[script]

    @cached_property
    def inputs(self) -> list[Input]:
        """Arguments by number, then variables."""
        return self.gather_inputs(self)

    @cached_property
    def facts(self) -> Facts:
        """What holds whatever the inputs, the sourced files and the script's own path are."""
        return self.prove(self)

    @cached_property
    def libraries(self) -> Libraries:
        files = [
            SourcedFile(
                one.call.node,
                one.call.step,
                self.index_of(one.tree) if one.tree else None,
                tuple(map(self.index_of, one.trees)),
                one.is_certain,
            )
            for one in self.references
            # A started script has a shell of its own.
            if one.sourced and all(outer.builtin for outer in one.call.ancestors())
        ]
        return Libraries(self.index, files, self.writes, self.rules)

    def require_followed(self) -> None:
        """Raises ScriptError if the analysis gave up: what it has not seen cannot be kept."""
        if span := self.stopped_at or self.facts.stopped_at:
            message = "too involved to follow past this statement; move it to a script of its own"
            raise ScriptError(Diagnostic.at("error", span, message))

    def settings_at(self, node: nodes.Node) -> Settings:
        """The shell options in force for the command that holds a node."""
        known = self.facts.settings
        around = (node, *self.index.ancestors(node))
        return next((known[one] for one in around if one in known), Settings())

    def splits_by_default(self, node: nodes.Node) -> bool:
        """Do words split at blanks here, and wildcards work as they do by default?"""
        if self._changes_expansion:
            return False
        sets_ifs = self.index.assignments_to("IFS") or "IFS" in self.libraries.of_anything.assigned
        return not sets_ifs or self.settings_at(node).default_ifs

    @cached_property
    def _changes_expansion(self) -> bool:
        changed = self.libraries.of_anything.options.union(*self.index.option_changes)
        return not EXPANSION.isdisjoint(changed)

    @cached_property
    def visibility(self) -> Visibility:
        elsewhere = {one.name for one in self.reads if one.span.source is not self.script.source}
        starts_job = any(
            call.starts_program and (call.name or "") not in self.rules.housekeeping
            for call in self.calls
        )
        steps = self.facts.steps
        return Visibility(
            self.index, self.libraries, steps, elsewhere & self.from_caller, starts_job
        )

    def unused_name(self, wanted: str, taken: Collection[str] = ()) -> str:
        """The name, with a number if need be, so that no script of the job spells it."""
        scripts = {self.script, *(one.script for one in self.references if one.script)}
        used = [taken, *(self.index_of(script).names for script in scripts)]
        names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        return next(name for name in names if not any(name in one for one in used))

    @cached_property
    def from_caller(self) -> set[str]:
        """The variables that the script, or a script that it sources or starts, takes as inputs."""
        return {
            read.name
            for read in self.reads
            if read.assigned is ir.NEVER
            or (read.assigned is not ir.ALWAYS and read.span.source is not self.script.source)
        }

    @cached_property
    def has_unread_source(self) -> bool:
        """Is a file sourced that was not followed, and that may do more than set up exports?"""
        return any(
            one.sourced and one.script is None and one.call.step is not Step.ENVIRONMENT
            for one in self.references
        )

    def writes_of(self, name: str) -> list[ir.Write]:
        return self._writes_by_name.get(name, [])

    def reads_of(self, name: str) -> list[ir.Read]:
        return self._reads_by_name.get(name, [])

    def calls_before(self, call: Call) -> list[Call]:
        """For a dead call, those that stand above it in the main script."""
        if call in self.calls:
            return self.calls[: self.calls.index(call)]
        start = call.outermost.span.start
        return list(takewhile(lambda one: one.outermost.span.start < start, self.calls))

    def children(self, parent: Call) -> list[Call]:
        return [call for call in self.calls if call.parent is parent]

    @cached_property
    def _writes_by_name(self) -> dict[str, list[ir.Write]]:
        index: dict[str, list[ir.Write]] = {}
        for write in self.writes:
            index.setdefault(write.name, []).append(write)
        return index

    @cached_property
    def _reads_by_name(self) -> dict[str, list[ir.Read]]:
        index: dict[str, list[ir.Read]] = {}
        for read in self.reads:
            index.setdefault(read.name, []).append(read)
        return index


def _index_of_file(project: Project, path: Path) -> ScriptIndex | None:
    """Once for all the scripts that source it."""
    script = project.script(path)
    return ScriptIndex(script) if script else None
