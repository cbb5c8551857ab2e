"""Which variables a node reads and writes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from transpile.model.index.builtin_options import declared_flags, split_options
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
NUMERIC_TESTS = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
_VALUED_OPTIONS = {"read": "adinNptu", "mapfile": "dnOsuCc", "readarray": "dnOsuCc"}


@dataclass(slots=True, eq=False)
class Mention:
    """One read or write of a variable. The script's arguments have the name "@"."""

    name: str
    node: n.Node
    writes: bool = False
    array: bool = False  # it makes the variable an array
    # The index fills these in.
    function: n.Function | None = None
    position: int = 0  # in the script; a write counts from its end


def names_in(nodes: Iterable[n.Node]) -> set[str]:
    """Every name that they spell. Any word of their text counts, as `eval` may make one of it."""
    found = set()
    for node in nodes:
        if isinstance(node, n.Literal | n.Quoted):
            found.update(NAME.findall(node.text))
        elif isinstance(node, n.Param | n.ArithName | n.Assignment | n.For | n.Function | n.Coproc):
            found.add(node.name)
    return found


def is_prefix(assignment: n.Assignment, parent: n.Node | None) -> bool:
    if isinstance(parent, n.Declaration):
        return assignment in parent.assignments
    return isinstance(parent, n.Simple) and bool(parent.words)


def mentions_by(node: n.Node, parent: n.Node | None) -> Iterator[Mention]:
    """Those of the node itself. Its children have their own."""
    if isinstance(node, n.Param):
        yield Mention(node.name, node)
        if node.operator in ("=", ":="):
            yield Mention(node.name, node, writes=True)
    elif isinstance(node, n.ArithName):
        if (
            not isinstance(parent, n.ArithAssign)
            or parent.target is not node
            or parent.operator != "="
        ):
            yield Mention(node.name, node)
    elif isinstance(node, n.ArithAssign | n.Increment):
        yield Mention(node.target.name, node, True, array=node.target.index is not None)
    elif isinstance(node, n.Assignment) and not is_prefix(node, parent):
        if node.append or node.index:
            yield Mention(node.name, node)
        array = bool(node.index) or isinstance(node.value, n.ArrayLiteral)
        yield Mention(node.name, node, True, array)
    elif isinstance(node, n.For):
        yield Mention(node.name, node, writes=True)
        if node.words is None:
            yield Mention("@", node)
    elif isinstance(node, n.Declaration):
        yield from _by_declaration(node)
    elif isinstance(node, n.UnaryTest) and node.operator == "-v":
        yield from _named([node.operand])
    elif isinstance(node, n.BinaryTest) and node.operator in NUMERIC_TESTS:
        yield from _named([node.left, node.right])
    elif isinstance(node, n.Simple) and node.words:
        yield from _by_builtin(node)


def _named(
    words: Sequence[n.Word], *, writes: bool = False, array: bool = False
) -> Iterator[Mention]:
    """For words that are a variable's name, or that of one element."""
    for word in words:
        if NAME.fullmatch(name := written_text(word).partition("[")[0]):
            yield Mention(name, word, writes, array)


def _by_declaration(node: n.Declaration) -> Iterator[Mention]:
    flags = declared_flags(node)
    array = "a" in flags or "A" in flags
    keeps_value = node.builtin in ("export", "readonly") or "x" in flags
    for item in node.items if "f" not in flags else ():
        if isinstance(item, n.Word):
            yield from _named([item], writes=not keeps_value, array=array)
            if node.builtin == "export" and "n" in flags:  # the value leaves the environment
                yield from _named([item], writes=True)
        elif array:
            yield Mention(item.name, item, writes=True, array=True)


def _by_builtin(node: n.Simple) -> Iterator[Mention]:
    name, words = command_name(node), node.words[1:]
    targets: list[str | None] = []
    array = False
    if name in _VALUED_OPTIONS:
        options, operands = split_options(words, _VALUED_OPTIONS[name])
        given = options.get("a")
        array = name != "read" or given is not None
        targets = [literal_text(word) for word in ([given] if given else operands)]
        targets = targets or ["MAPFILE" if array else "REPLY"]
    elif name == "printf" and (word := split_options(words, "v")[0].get("v")):
        targets = [literal_text(word)]
    elif name == "getopts" and len(words) > 1:
        targets = [literal_text(words[1]), "OPTARG"]
        yield Mention("@", node)
    elif name == "unset":
        options, operands = split_options(words)
        targets = [one.name for one in _named(operands) if "f" not in options]
    elif name in ("[", "test"):
        pairs = zip(node.words, words, strict=False)
        yield from _named([word for flag, word in pairs if literal_text(flag) == "-v"])
    elif name == "shift" or (name == "set" and _sets_arguments(node)):
        yield Mention("@", node, writes=True)
    for target in targets:
        if target and NAME.fullmatch(target):
            yield Mention(target, node, True, array)


def _sets_arguments(command: n.Simple) -> bool:
    _, operands = split_options(command.words[1:], "o")
    return bool(operands) or literal_text(command.words[-1]) == "--"
