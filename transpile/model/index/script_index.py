"""The index of one script: how its nodes nest, and where it mentions each name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar, cast

from transpile.model.index.branch_tables import BranchTable, branch_table
from transpile.model.index.embedded_code import embedded_code
from transpile.model.index.mentions import Mention, is_prefix, mentions_by, names_in
from transpile.model.index.shebang import read_shebang, usage_says_sh
from transpile.model.index.shell_options import option_changes
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import children
from transpile.syntax.words import command_name, literal_text

LOOPS = (n.For, n.ArithFor, n.While)
_READ_IN_TEXT = re.compile(r"\$\{?[#!]?(\w+)")
_N = TypeVar("_N", bound=n.Node)
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


class ScriptIndex:
    """Readers share it through `Job.index`, and must not change it.

    It covers embedded code too: the literal text of `let`, `trap` and `eval`. Those nodes have
    their spans in that text, so use `place_of` for a message, and never edit them. `nodes`,
    `nodes_of`, `assignments_to` and `expansions_of` leave them out.
    """

    def __init__(self, script: n.Script) -> None:
        self.script = script
        self.shebang = read_shebang(script.source.text)
        self.nodes: list[n.Node] = []  # in source order, each once
        self.parents: dict[n.Node, n.Node] = {}
        self.scopes: dict[n.Node, n.Function | None] = {}  # the function that each node runs in
        self.functions: dict[str, list[n.Function]] = defaultdict(list)
        self.commands: dict[str | None, list[n.Simple]] = defaultdict(list)  # None: a computed name
        self.declarations: list[n.Declaration] = []
        self.embedded: dict[n.Node, n.Block] = {}  # by the command that holds the text
        self.trap_handlers: list[n.Function] = []  # each trap's text, as a function with no name
        self._add(script, None)
        self._by_class = _grouped(self.nodes, type)
        self._assignments = _grouped(self.nodes_of(n.Assignment), lambda one: one.name)
        self._expansions = _grouped(self.nodes_of(n.Param), lambda one: one.name)

    def _add(self, root: n.Node, function: n.Function | None) -> None:
        pending = [(root, function)]
        while pending:
            node, function = pending.pop()
            if node in self.scopes:  # the two readings of a subscript share their expansions
                continue
            self.scopes[node] = function
            if root is self.script:
                self.nodes.append(node)
            if isinstance(node, n.Literal):  # the commonest by far
                continue
            if isinstance(node, n.Function):
                self.functions[node.name].append(node)
                function = node
            elif isinstance(node, n.Declaration):
                self.declarations.append(node)
            elif isinstance(node, n.Simple) and node.words:
                self._add_command(node, function)
            for child in reversed(children(node)):
                self.parents[child] = node
                pending.append((child, function))

    def _add_command(self, command: n.Simple, function: n.Function | None) -> None:
        name = command_name(command)
        self.commands[name].append(command)
        if (code := embedded_code(command)) is not None:
            self.embedded[command] = code
            self.parents[code] = command
            if name == "trap":  # it runs later, as a function would
                function = n.Function(command.span, "", n.Group(command.span, code))
                self.trap_handlers.append(function)
            self._add(code, function)

    # The tree

    def nodes_of(self, kind: type[_N]) -> Sequence[_N]:
        """The nodes of one class, in source order. For several classes, filter `nodes`."""
        return cast("Sequence[_N]", self._by_class.get(kind, ()))

    def is_own(self, node: n.Node) -> bool:
        """Is it one of `nodes`, and not from another file or from text that is run as code?"""
        return node.span.source is self.script.source and node in self.scopes

    def ancestors(self, node: n.Node) -> Iterator[n.Node]:
        """Its parent, and so on up to the Script."""
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def enclosing(self, node: n.Node, kind: type[_N]) -> _N | None:
        return next((one for one in self.ancestors(node) if isinstance(one, kind)), None)

    def place_of(self, node: n.Node) -> Span:
        """Its span in the file. Embedded code has that of the command that holds it."""
        spans = (one.span for one in (node, *self.ancestors(node)))
        return next((one for one in spans if one.source is self.script.source), self.script.span)

    def code_of(self, function: n.Function | None) -> list[n.Node]:
        """The nodes of a function's own text, or those outside all functions."""
        return self._by_scope.get(function, [])

    @cached_property
    def _by_scope(self) -> dict[n.Function | None, list[n.Node]]:
        return _grouped(self.scopes, self.scopes.__getitem__)

    def top_statement(self, node: n.Node) -> n.Node:
        """The statement of the script's outermost block that holds the node."""
        chain = (node, *self.ancestors(node))
        return next((one for one in chain if self.parents.get(one) is self.script.body), node)

    def word_of(self, part: n.Node) -> tuple[n.Word | None, bool]:
        """The word that a part lies in directly, and whether the part is quoted there."""
        parent = self.parents.get(part)
        quoted = isinstance(parent, n.DoubleQuoted)
        if parent is not None and quoted:
            parent = self.parents.get(parent)
        return (parent, quoted) if isinstance(parent, n.Word) else (None, True)

    def is_prefix(self, assignment: n.Assignment) -> bool:
        """Does it hold for one command only?"""
        return is_prefix(assignment, self.parents.get(assignment))

    def is_statement(self, assignment: n.Assignment) -> bool:
        """Is it a whole command of a block, so that others can be put beside it?"""
        holder = self.parents[assignment]
        alone = isinstance(holder, n.Simple) and holder.span == assignment.span
        return alone and isinstance(self.parents[holder], n.Block)

    def in_backticks(self, node: n.Node) -> bool:
        return any(isinstance(one, n.CommandSub) and one.backticks for one in self.ancestors(node))

    def repeats(self, node: n.Node) -> bool:
        """Can it run more than once, or at another time than its place says?"""
        return any(
            isinstance(one, (*LOOPS, n.Function))
            or (isinstance(one, n.Simple) and one in self.embedded and command_name(one) == "trap")
            for one in self.ancestors(node)
        )

    def may_run_after(self, later: n.Node, earlier: n.Node) -> bool:
        if later.span.start > earlier.span.start:
            return True
        if self.enclosing(later, n.Function) or self.enclosing(earlier, n.Function):
            return True
        shared = set(self.ancestors(later)).intersection(self.ancestors(earlier))
        return any(isinstance(one, LOOPS) for one in shared)

    def has_alternatives(self, node: n.Node) -> bool:
        """Is it inside a `case`, or an `if` with more than one branch?"""
        return any(
            isinstance(one, n.Case) or isinstance(one, n.If) and (one.branches[1:] or one.otherwise)
            for one in self.ancestors(node)
        )

    def exclude_each_other(self, first: n.Node, second: n.Node) -> bool:
        """Are they in different branches of one `if` or `case`? A loop can still run both."""
        ours, theirs = self._branches_around(first), self._branches_around(second)
        return any(theirs.get(fork, branch) is not branch for fork, branch in ours.items())

    def _branches_around(self, node: n.Node) -> dict[n.Node, n.Node]:
        """By `if` or `case`, the branch whose body holds the node, unless branches fall through."""
        found: dict[n.Node, n.Node] = {}
        inner = None
        for child, parent in pairwise([node, *self.ancestors(node)]):
            if isinstance(parent, n.If):
                if not (isinstance(child, n.Branch) and inner is child.condition):
                    found[parent] = child
            elif isinstance(child, n.CaseArm) and parent not in self._falling_cases:
                found[parent] = child
            inner = child
        return found

    @cached_property
    def _falling_cases(self) -> set[n.Node]:
        arms = (one for one in self.parents if isinstance(one, n.CaseArm))
        return {self.parents[one] for one in arms if one.terminator not in (";;", "")}

    @cached_property
    def tables(self) -> dict[n.If | n.Case, BranchTable]:
        """Each `if` and `case` that compares one variable with constants, in source order."""
        found = {one: branch_table(one) for one in self.nodes if isinstance(one, (n.If, n.Case))}
        return {node: chosen for node, chosen in found.items() if chosen}

    # Variables

    @cached_property
    def mentions(self) -> dict[str, list[Mention]]:
        """By name, in the order of their positions."""
        found = _grouped(self.inside(self.script), lambda one: one.name)
        return {name: sorted(group, key=lambda one: one.position) for name, group in found.items()}

    def of(self, name: str) -> list[Mention]:
        return self.mentions.get(name, [])

    def inside(self, node: n.Node) -> list[Mention]:
        """The mentions in a node and below it."""
        return self._inside.get(node, [])

    @cached_property
    def _inside(self) -> dict[n.Node, list[Mention]]:
        found = defaultdict(list)
        for node, function in self.scopes.items():
            for mention in mentions_by(node, self.parents.get(node)):
                mention.function = function
                mention.position = self._position(mention.node, mention.writes)
                for holder in (node, *self.ancestors(node)):
                    found[holder].append(mention)
        return found

    def _position(self, node: n.Node, writes: bool) -> int:
        if node.span.source is not self.script.source:
            return self.place_of(node).start
        if isinstance(node, n.For):
            return node.body.span.start - 1
        return node.span.end if writes else node.span.start

    def assignments_to(self, name: str) -> list[n.Assignment]:
        """Each `name=...`, those ahead of a command included."""
        return self._assignments.get(name, [])

    def expansions_of(self, name: str) -> list[n.Param]:
        """Each `$name` and `${name...}`."""
        return self._expansions.get(name, [])

    @cached_property
    def texts(self) -> list[str]:
        """The literal text of words, strings and here-documents. Comments are no part of it."""
        return [one.text for one in self.nodes if isinstance(one, (n.Literal, n.Quoted))]

    @cached_property
    def read_in_text(self) -> set[str]:
        """The names behind a `$` that is quoted or escaped, which a shell may expand later."""
        joined = "".join(self.texts)  # an escaped `$` is a part of its own
        return {name for text in (*self.texts, joined) for name in _READ_IN_TEXT.findall(text)}

    @cached_property
    def names(self) -> set[str]:
        """Every name that the code spells, in its text too."""
        return names_in(self.nodes)

    @cached_property
    def shifts_arguments(self) -> bool:
        """Does the script change its own arguments, outside functions?"""
        return any(mention.writes and not mention.function for mention in self.of("@"))

    # Commands

    def named(self, *names: str | None) -> list[n.Simple]:
        return [command for name in names for command in self.commands.get(name, [])]

    def callees(self, node: n.Node) -> set[n.Function]:
        """The script's functions that can run while the node does."""
        found: set[n.Function] = set()
        pending = [node]
        while pending:
            names = self._commands_inside.get(pending.pop(), set())
            if None in names:
                return {one for group in self.functions.values() for one in group}
            new = {one for name in names if name for one in self.functions.get(name, ())} - found
            pending += new
            found |= new
        return found

    def holds(self, node: n.Node, name: str) -> bool:
        """Does a command of this name stand in the node, or below it?"""
        return name in self._commands_inside.get(node, ())

    @cached_property
    def _commands_inside(self) -> dict[n.Node, set[str | None]]:
        """The names of the commands in each node and below it."""
        found = defaultdict(set)
        for name, commands in self.commands.items():
            for command in commands:
                for holder in (command, *self.ancestors(command)):
                    found[holder].add(name)
        return found

    @property
    def starts_jobs(self) -> bool:
        return any(isinstance(one, n.Background) for one in self.parents)

    def traps(self, condition: str) -> list[n.Simple]:
        """The `trap` commands that may be for ERR, EXIT or a signal."""
        return [
            one
            for one in self.named("trap")
            if any((literal_text(word) or condition).upper() == condition for word in one.words[2:])
        ]

    # The shell

    @property
    def is_for_zsh(self) -> bool:
        return self.shebang is not None and self.shebang.shell == "zsh"

    @cached_property
    def has_arrays(self) -> bool:
        """False if another shell may run it, whose arrays differ or do not exist."""
        if self.shebang and self.shebang.shell != "bash":
            return False
        # A script that has these already cannot be run by dash, whatever its usage line says.
        only_bash = any(map(self.nodes_of, (n.ArrayLiteral, n.ProcessSub, n.ArithFor)))
        return only_bash or not usage_says_sh(self.script, self.nodes_of(n.DoubleQuoted))

    @cached_property
    def option_changes(self) -> list[dict[str, bool]]:
        """What the shebang and each `set` or `shopt` turn on or off."""
        first = self.shebang.options if self.shebang else {}
        return [first, *map(option_changes, self.named("set", "shopt"))]

    @cached_property
    def options(self) -> set[str]:
        """The shell options that the script turns on anywhere."""
        return {name for found in self.option_changes for name, on in found.items() if on}


def _grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)
