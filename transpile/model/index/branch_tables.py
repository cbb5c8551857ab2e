"""Branches that one value chooses between, and that differ only in constants."""

import re
from dataclasses import dataclass, fields
from itertools import pairwise

from transpile.model.ir.option_words import flat_parts, lone_param
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import has_glob, literal_text, plain_text

_TOKEN = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_CELL = re.compile(r"[\w.,:/+][\w.,:/+-]*", re.ASCII)
_COLUMN_NAMES = (
    (re.compile(r"_VISIBLE_DEVICES\Z"), "device"),
    (re.compile(r"(cpunodebind|membind)\Z"), "numa_node"),
    (re.compile(r"physcpubind\Z"), "cpus"),
)


@dataclass(frozen=True)
class BranchRow:
    keys: tuple[str, ...]
    body: n.Block
    node: n.Branch | n.CaseArm


@dataclass(frozen=True)
class BranchTable:
    """An `if` or `case` that compares one variable with distinct constants."""

    subject: n.Word
    rows: tuple[BranchRow, ...]
    otherwise: n.Block | None


@dataclass(frozen=True)
class Column:
    name: str
    cells: tuple[str, ...]  # one for each row


@dataclass(frozen=True)
class Template:
    """The first row's body, with the places where the other rows differ."""

    columns: tuple[Column, ...]
    holes: dict[n.Node, tuple[str, Column, str]]  # a text's start, what varies, and its end


def branch_table(node: n.If | n.Case) -> BranchTable | None:
    found = _from_case(node) if isinstance(node, n.Case) else _from_if(node)
    if found is None or len(found.rows) < 2 or _variable(found.subject) is None:
        return None
    keys = [key for row in found.rows for key in row.keys]
    return found if len(set(keys)) == len(keys) else None


def _variable(word: n.Word) -> str | None:
    param = lone_param(word)
    if param is None or param.operator or param.prefix or param.index or param.name in "@*?":
        return None
    return param.name


def _keys(word: n.Word) -> tuple[str, ...]:
    if digits := re.fullmatch(r"\[([0-9]+)\]", plain_text(word) or ""):
        return tuple(digits[1])
    text = literal_text(word)
    return (text,) if text and not has_glob(word) and text.split() == [text] else ()


def _from_case(node: n.Case) -> BranchTable | None:
    arms, otherwise = list(node.arms), None
    if arms and [plain_text(word) for word in arms[-1].patterns] == ["*"]:
        otherwise = arms.pop().body
    if any(arm.terminator not in (";;", "") for arm in node.arms):
        return None
    if not all(_keys(word) for arm in arms for word in arm.patterns):
        return None
    rows = [BranchRow(sum(map(_keys, arm.patterns), ()), arm.body, arm) for arm in arms]
    return BranchTable(node.subject, tuple(rows), otherwise)


def _compared(condition: n.Block) -> tuple[n.Word, n.Word] | None:
    """The two sides of `[[ a == b ]]` or `[ a = b ]`."""
    only = condition.commands[0] if len(condition.commands) == 1 else None
    if isinstance(only, n.Conditional) and isinstance(test := only.test, n.BinaryTest):
        return (test.left, test.right) if test.operator in ("=", "==") else None
    if isinstance(only, n.Simple) and len(only.words) == 5:
        start, left, sign, right, end = only.words
        signs = tuple(map(literal_text, (start, sign, end)))
        plain = not (only.assignments or only.redirects or has_glob(right))
        if plain and signs in (("[", "=", "]"), ("[", "==", "]")):
            return left, right
    return None


def _from_if(node: n.If) -> BranchTable | None:
    pairs = [pair for branch in node.branches if (pair := _compared(branch.condition))]
    if len(pairs) < len(node.branches) or len({_variable(left) for left, _ in pairs}) != 1:
        return None
    rows = [
        BranchRow(_keys(right), branch.body, branch)
        for (_, right), branch in zip(pairs, node.branches, strict=True)
    ]
    if not all(row.keys for row in rows):
        return None
    return BranchTable(pairs[0][0], tuple(rows), node.otherwise)


def _outline(node: n.Node) -> tuple[object, ...]:
    """What a node is, apart from its place, its children's contents and any plain text."""
    found: list[object] = [type(node)]
    for one in fields(node):
        value = getattr(node, one.name)
        if isinstance(value, tuple) and one.name not in ("span", "operators"):
            found.append(len(value))
        elif isinstance(value, n.Node):
            found.append(n.Node)
        elif one.name not in ("span", "braced", "text"):
            found.append(value)
    return tuple(found)


def _cell_places(body: n.Block) -> dict[n.Node, str]:
    """The texts that may vary: those of arguments and assigned values, each with its label."""
    places: dict[n.Node, str] = {}
    for command in body.commands:
        words: list[tuple[n.Word | n.ArrayLiteral, str]] = []
        if isinstance(command, n.Simple):
            words += [(one.value, one.name + "=") for one in command.assignments]
            words += [(word, before.span.text + "=") for before, word in pairwise(command.words)]
        elif isinstance(command, n.Declaration):
            assigned = [one for one in command.items if isinstance(one, n.Assignment)]
            words += [(one.value, one.name + "=") for one in assigned]
        for word, lead in words:
            if isinstance(word, n.Word):
                places.update((part, lead) for part, _ in flat_parts(word))
    return places


def template(rows: tuple[BranchRow, ...]) -> Template | None:
    """None unless the rows are the same code but for such texts."""
    walks = [list(walk(row.body)) for row in rows]
    if len({len(nodes) for nodes in walks}) != 1:
        return None
    places = _cell_places(rows[0].body)
    columns: dict[tuple[str, ...], Column] = {}
    holes: dict[n.Node, tuple[str, Column, str]] = {}
    for nodes in zip(*walks, strict=True):
        if len(set(map(_outline, nodes))) != 1:
            return None
        texts = [node.text for node in nodes if isinstance(node, n.Literal | n.Quoted)]
        if len(set(texts)) < 2:
            continue
        start, cells, end = _differences(texts)
        if nodes[0] not in places or not all(map(_CELL.fullmatch, cells)) or "{" in start:
            return None
        if cells not in columns:
            name = _column_name(start if "=" in start else places[nodes[0]])
            taken = sum(one.name.rstrip("_0123456789") == name for one in columns.values())
            columns[cells] = Column(f"{name}_{taken + 1}" if taken else name, cells)
        holes[nodes[0]] = (start, columns[cells], end)
    return Template(tuple(columns.values()), holes) if columns else None


def _differences(texts: list[str]) -> tuple[str, tuple[str, ...], str]:
    """The start that all share, what varies, and the end that all share."""
    tokens = [_TOKEN.findall(text) for text in texts]
    room = min(map(len, tokens)) - 1
    head = tail = 0
    while head < room and len({one[head] for one in tokens}) == 1:
        head += 1
    while head + tail < room and len({one[-1 - tail] for one in tokens}) == 1:
        tail += 1
    cells = tuple("".join(one[head : len(one) - tail]) for one in tokens)
    return "".join(tokens[0][:head]), cells, "".join(tokens[0][len(tokens[0]) - tail :])


def _column_name(lead: str) -> str:
    label = lead.split("=")[0]
    for pattern, name in _COLUMN_NAMES:
        if pattern.search(label):
            return name
    name = label.lstrip("-").replace("-", "_").lower()
    return name if re.fullmatch(r"[a-z]\w+", name, re.ASCII) and name != "echo" else "value"
