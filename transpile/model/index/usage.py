"""An index of where a script mentions each variable, function and command."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from transpile.model.index.embedded_code import embedded_code
from transpile.model.index.shell_options import option_changes, shebang_options
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import children
from transpile.syntax.words import command_name, literal_text

NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
NUMERIC_TESTS = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
LOOPS = (n.For, n.ArithFor, n.While)
_VALUED_OPTIONS = {"read": "adinNptu", "mapfile": "dnOsuCc", "readarray": "dnOsuCc"}
_N = TypeVar("_N", bound=n.Node)


@dataclass(slots=True, eq=False)
class Mention:
    name: str
    node: n.Node
    function: n.Function | None
    position: int  # in the script; a write counts from its end
    writes: bool = False
    array: bool = False  # it makes the variable an array


def split_options(
    words: tuple[n.Word, ...], valued: str = ""
) -> tuple[dict[str, n.Word | None], tuple[n.Word, ...]]:
    """A builtin's leading one-letter options, and its operands."""
    options: dict[str, n.Word | None] = {}
    while words and (text := literal_text(words[0]) or "").startswith("-") and text != "-":
        word, words = words[0], words[1:]
        if text == "--":
            break
        for place, letter in enumerate(text[1:], 2):
            options[letter] = None
            if letter in valued:
                if text[place:]:
                    options[letter] = n.Word(word.span, (n.Quoted(word.span, text[place:], "'"),))
                elif words:
                    options[letter], words = words[0], words[1:]
                break
    return options, words


def declared_flags(command: n.Declaration) -> str:
    texts = (literal_text(item) or "" for item in command.items if isinstance(item, n.Word))
    flags = "".join(text[1:] for text in texts if text.startswith("-"))
    return flags + ("x" if command.builtin == "export" and "n" not in flags else "")


class Usage:
    def __init__(self, script: n.Script) -> None:
        self.script = script
        self.parents: dict[n.Node, n.Node] = {}
        self.mentions: dict[str, list[Mention]] = defaultdict(list)
        self.functions: dict[str, list[n.Function]] = defaultdict(list)
        self.commands: dict[str | None, list[n.Simple]] = defaultdict(list)
        self.declarations: list[n.Declaration] = []
        self.embedded: dict[n.Node, n.Block] = {}  # the code in the text of let, trap and eval
        self.originals: dict[n.Node, n.Node] = {}
        self.trap_handlers: list[n.Function] = []  # each trap's text, as a function with no name
        self.code_of: dict[n.Function | None, list[n.Node]] = defaultdict(list)
        self._inside: dict[n.Node, list[Mention]] = defaultdict(list)
        self._holders: dict[str, set[n.Node]] = {}
        self._index(script.body, None, None)
        for found in self.mentions.values():
            found.sort(key=lambda mention: mention.position)

    def _index(self, root: n.Node, function: n.Function | None, anchor: int | None) -> None:
        pending = [(root, function)]
        while pending:
            node, function = pending.pop()
            self.code_of[function].append(node)
            if isinstance(node, n.Function):
                self.functions[node.name].append(node)
                function = node
            elif isinstance(node, n.Declaration):
                self.declarations.append(node)
            elif isinstance(node, n.Simple) and node.words:
                self.commands[command_name(node)].append(node)
                if (code := embedded_code(node)) is not None:
                    self.embedded[node] = code
                    self.parents[code] = node
                    owner = function
                    if command_name(node) == "trap":  # it runs later, as a function would
                        owner = n.Function(node.span, "", n.Group(node.span, code))
                        self.trap_handlers.append(owner)
                    self._index(code, owner, node.span.start if anchor is None else anchor)
            for name, where, writes, array in self._mentioned(node):
                edge = where.span.end if writes else where.span.start
                if isinstance(where, n.For):
                    edge = where.body.span.start - 1
                position = edge if anchor is None else anchor
                self._record(Mention(name, where, function, position, writes, array), node)
            for child in reversed(list(children(node))):
                self.parents[child] = node
                pending.append((child, function))

    def _record(self, mention: Mention, node: n.Node) -> None:
        self.mentions[mention.name].append(mention)
        for holder in (node, *self.ancestors(node)):
            self._inside[holder].append(mention)

    def add_mention(self, name: str, command: n.Simple, *, writes: bool = False) -> None:
        """Register what a command does to a variable that its own text does not name."""
        function = next(key for key, nodes in self._code_sets.items() if command in nodes)
        place = self.place_of(command)
        position = place.end if writes else place.start
        self._record(Mention(name, command, function, position, writes), command)
        self.mentions[name].sort(key=lambda mention: mention.position)

    @cached_property
    def _code_sets(self) -> dict[n.Function | None, set[n.Node]]:
        return {function: set(nodes) for function, nodes in self.code_of.items()}

    def _mentioned(self, node: n.Node) -> Iterator[tuple[str, n.Node, bool, bool]]:
        match node:
            case n.Literal() | n.Word():
                pass
            case n.Param(name=name):
                yield name, node, False, False
                if node.operator in ("=", ":="):
                    yield name, node, True, False
            case n.ArithName(name=name):
                parent = self.parents[node]
                plain = isinstance(parent, n.ArithAssign) and parent.operator == "="
                if not (plain and isinstance(parent, n.ArithAssign) and parent.target is node):
                    yield name, node, False, False
            case n.ArithAssign(target=target) | n.Increment(target=target):
                yield target.name, node, True, target.index is not None
            case n.Assignment(name=name) if not self.is_prefix(node):
                if node.append or node.index:
                    yield name, node, False, False
                yield name, node, True, bool(node.index) or isinstance(node.value, n.ArrayLiteral)
            case n.For(name=name):
                yield name, node, True, False
                if node.words is None:
                    yield "@", node, False, False
            case n.Declaration():
                yield from self._declared(node)
            case n.UnaryTest(operator="-v", operand=word):
                yield from _named([word], writes=False)
            case n.BinaryTest(operator=operator) if operator in NUMERIC_TESTS:
                yield from _named([node.left, node.right], writes=False)
            case n.Simple() if node.words:
                yield from _by_builtin(node)

    def _declared(self, node: n.Declaration) -> Iterator[tuple[str, n.Node, bool, bool]]:
        flags = declared_flags(node)
        array = "a" in flags or "A" in flags
        if "f" not in flags:
            for item in node.items:
                if isinstance(item, n.Word):
                    reads = node.builtin in ("export", "readonly") or "x" in flags
                    yield from _named([item], writes=not reads, array=array)
                    if (
                        node.builtin == "export" and "n" in flags
                    ):  # the value leaves the environment
                        yield from _named([item], writes=True)
                elif array:
                    yield item.name, item, True, True

    def stand_in(self, node: n.Node, variant: _N, *others: n.Node) -> _N:
        """Register a node that was made from another, such as a command less its redirections."""
        self.parents[variant] = node
        found = [mention for one in (*others, node) for mention in self.inside(one)]
        self._inside[variant] = [one for one in found if variant.span.contains(one.node.span)]
        self.originals[variant] = self.originals.get(node, node)
        return variant

    def is_prefix(self, assignment: n.Assignment) -> bool:
        """Does it hold for one command only?"""
        parent = self.parents.get(assignment)
        if isinstance(parent, n.Declaration):
            return assignment in parent.assignments
        return isinstance(parent, n.Simple) and bool(parent.words)

    def ancestors(self, node: n.Node) -> Iterator[n.Node]:
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def place_of(self, node: n.Node) -> Span:
        """Code inside a string counts as the command that holds it."""
        spans = (one.span for one in (node, *self.ancestors(node)))
        return next((one for one in spans if one.source is self.script.source), self.script.span)

    def enclosing(self, node: n.Node, kind: type[_N]) -> _N | None:
        return next((one for one in self.ancestors(node) if isinstance(one, kind)), None)

    def inside(self, node: n.Node) -> list[Mention]:
        return self._inside.get(node, [])

    def of(self, name: str) -> list[Mention]:
        return self.mentions.get(name, [])

    def named(self, *names: str) -> list[n.Simple]:
        return [command for name in names for command in self.commands.get(name, [])]

    def repeats(self, node: n.Node) -> bool:
        """Can it run more than once, or at another time than its place says?"""
        return any(
            isinstance(one, (*LOOPS, n.Function))
            or (isinstance(one, n.Simple) and one in self.embedded and command_name(one) == "trap")
            for one in self.ancestors(node)
        )

    def top_statement(self, node: n.Node) -> n.Node:
        """The statement of the script's outermost block that holds the node."""
        chain = [node, *self.ancestors(node)]
        return chain[-2] if len(chain) > 1 else node

    def word_of(self, part: n.Node) -> tuple[n.Word | None, bool]:
        """The word that a part lies in directly, and whether the part is quoted there."""
        parent = self.parents.get(part)
        quoted = isinstance(parent, n.DoubleQuoted)
        if parent is not None and quoted:
            parent = self.parents.get(parent)
        return (parent, quoted) if isinstance(parent, n.Word) else (None, True)

    def callees(self, node: n.Node) -> set[n.Function]:
        """The script's functions that can run while the node does."""
        found: set[n.Function] = set()
        pending = [node]
        while pending:
            names = self._called_inside.get(pending.pop(), set())
            if None in names:
                return {one for group in self.functions.values() for one in group}
            new = {one for name in names if name for one in self.functions[name]} - found
            pending += new
            found |= new
        return found

    @cached_property
    def _called_inside(self) -> dict[n.Node, set[str | None]]:
        """The functions that a node's own text calls. None stands for a computed name."""
        called: dict[n.Node, set[str | None]] = defaultdict(set)
        for name in (None, *self.functions):
            for call in self.commands.get(name, []):
                for holder in (call, *self.ancestors(call)):
                    called[holder].add(name)
        return called

    @cached_property
    def options(self) -> set[str]:
        """The shell options that the script turns on anywhere."""
        changes = [shebang_options(self.script), *map(option_changes, self.named("set", "shopt"))]
        return {name for found in changes for name, on in found.items() if on}

    def traps(self, condition: str) -> list[n.Simple]:
        """The `trap` commands that may be for ERR, EXIT or a signal."""
        return [
            one
            for one in self.named("trap")
            if any((literal_text(word) or condition).upper() == condition for word in one.words[2:])
        ]

    @cached_property
    def shifts_arguments(self) -> bool:
        """Does the script change its own arguments, outside functions?"""
        return any(mention.writes and not mention.function for mention in self.of("@"))

    @cached_property
    def long_shifts(self) -> list[n.Simple]:
        """Those that may take more than one argument."""
        counted = (one for one in self.named("shift") if len(one.words) > 1)
        return [one for one in counted if literal_text(one.words[1]) != "1"]

    def holds(self, node: n.Node, command: str) -> bool:
        """Does a command of this name stand somewhere below the node?"""
        if command not in self._holders:
            self._holders[command] = {
                holder for one in self.named(command) for holder in self.ancestors(one)
            }
        return node in self._holders[command]


def _named(
    words: list[n.Word] | tuple[n.Word, ...], writes: bool, array: bool = False
) -> Iterator[tuple[str, n.Node, bool, bool]]:
    for word in words:
        head = word.span.text.strip("\"'").split("[", 1)[0]
        if NAME.fullmatch(head):
            yield head, word, writes, array


def _by_builtin(node: n.Simple) -> Iterator[tuple[str, n.Node, bool, bool]]:
    name = command_name(node)
    targets: list[tuple[str, bool]] = []
    if name in _VALUED_OPTIONS:
        options, operands = split_options(node.words[1:], _VALUED_OPTIONS[name])
        array = options.get("a")
        texts = [literal_text(word) or "" for word in ([array] if array else operands)]
        fills_array = name != "read" or array is not None
        targets = [(text, fills_array) for text in texts or ["MAPFILE" if fills_array else "REPLY"]]
    elif name == "printf" and (word := split_options(node.words[1:], "v")[0].get("v")):
        targets = [(literal_text(word) or "", False)]
    elif name == "getopts" and len(node.words) > 2:
        targets = [(one, False) for one in (literal_text(node.words[2]) or "", "OPTARG")]
        yield "@", node, False, False
    elif name == "unset":
        options, operands = split_options(node.words[1:])
        if "f" not in options:
            targets = [(found, False) for found, *_ in _named(operands, writes=True)]
    elif name in ("[", "test"):
        pairs = zip(node.words, node.words[1:], strict=False)
        yield from _named([word for flag, word in pairs if literal_text(flag) == "-v"], False)
    elif (
        name == "shift"
        or (name == "set" and split_options(node.words[1:], "o")[1])
        or name == "set"
        and literal_text(node.words[-1]) == "--"
    ):
        yield "@", node, True, False
    for target, fills in targets:
        if NAME.fullmatch(target):
            yield target, node, True, fills
