"""Python expressions as text that knows its type and precedence. All quoting happens here.

Names are written as marks and spelled out last, when every use is known. A mark is made of
control characters, which `quote` and `comment_text` never let through, so text from a script
cannot pose as one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from keyword import iskeyword

READ, WRITE, PROVIDED, END = "\x01", "\x02", "\x03", "\x04"
MARK = re.compile(f"([{READ}{WRITE}{PROVIDED}])([^{END}]*){END}")
LINE_WIDTH = 100
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_BUILTINS = frozenset("str int len range print list dict set sorted max min abs bool".split())


class Type(Enum):
    STR = "str"
    INT = "int"
    BOOL = "bool"
    LIST = "list"
    OTHER = "other"


class Level(IntEnum):
    """Operator precedence, loosest first."""

    LAMBDA = 0
    CHOICE = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARE = 5
    BIT_OR = 6
    BIT_XOR = 7
    BIT_AND = 8
    SHIFT = 9
    SUM = 10
    PRODUCT = 11
    SIGN = 12
    POWER = 13
    ATOM = 14


@dataclass(frozen=True, slots=True)
class Expr:
    code: str
    type: Type = Type.STR
    level: Level = Level.ATOM
    pieces: tuple[str | Expr, ...] | None = None  # set where it is text joined from these
    opposite: Expr | None = None  # its negation, where that reads better than `not`

    @property
    def constant(self) -> str | None:
        if self.pieces is None or not all(isinstance(piece, str) for piece in self.pieces):
            return None
        return "".join(map(str, self.pieces))

    def within(self, level: int) -> str:
        return self.code if self.level >= level else f"({self.code})"

    def typed(self, type: Type) -> Expr:
        return replace(self, type=type)


def read_of(key: str, type: Type = Type.OTHER) -> Expr:
    return Expr(f"{READ}{key}{END}", type)


def write_to(key: str) -> str:
    return f"{WRITE}{key}{END}"


def provided(name: str, type: Type = Type.OTHER) -> Expr:
    """A builtin, a launcher helper, or a dotted name in a standard module."""
    head, dot, rest = name.partition(".")
    return Expr(name if head in _BUILTINS else f"{PROVIDED}{head}{END}{dot}{rest}", type)


def width(code: str) -> int:
    """About how many columns the code takes once its names are spelled out."""
    return len(MARK.sub(lambda found: found[2].split("#")[0].split("@")[0], code))


def _escape(text: str, keep: str = "") -> str:
    if text.isprintable() and "\\" not in text:
        return text
    return "".join(
        char
        if char in keep or (char.isprintable() and char != "\\")
        else _ESCAPES.get(char) or ascii(char)[1:-1]
        for char in text
    )


def quote(text: str) -> str:
    if "\\" in text and text.isprintable() and '"' not in text and not text.endswith("\\"):
        return f'r"{text}"'
    return '"' + _escape(text).replace('"', '\\"') + '"'


def comment_text(text: str) -> str:
    """A comment with nothing in it that ends the line or that Python's tools would obey."""
    text = re.sub(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]", " ", text).rstrip()
    return re.sub(r"#\s*(fmt|yapf|ruff|noqa|type)(?=\s*:)", r"# (\1)", text)


def string(text: str) -> Expr:
    return Expr(quote(text), pieces=(text,))


def whole(value: int) -> Expr:
    return Expr(str(value), Type.INT, Level.ATOM if value >= 0 else Level.SIGN, (str(value),))


def is_decimal(text: str) -> bool:
    """Would Python spell this number the same way?"""
    return _DECIMAL.fullmatch(text) is not None


def plain(value: Expr) -> Expr:
    """Constant text as a number, where that keeps its spelling."""
    text = value.constant
    return whole(int(text)) if text is not None and is_decimal(text) else value


def as_str(value: Expr) -> Expr:
    if value.type is Type.STR:
        return value
    if value.constant is not None:
        return string(value.constant)
    return replace(call("str", value), pieces=(value,))


def _flatten(values: Iterable[str | Expr]) -> list[str | Expr]:
    pieces: list[str | Expr] = []
    for value in values:
        for piece in (value,) if isinstance(value, str) or value.pieces is None else value.pieces:
            if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += piece
            elif piece != "":
                pieces.append(piece)
    return pieces


def _fits_in_braces(value: Expr) -> bool:
    # Before Python 3.12 a field holds no backslash, and no quote of the kind around it.
    bare = MARK.sub("", value.code)
    return not any(char in bare for char in "\\'\n#{}") and "lambda" not in bare


def _f_string(pieces: Sequence[str | Expr], block: bool = False) -> str:
    formatted = any(isinstance(piece, Expr) for piece in pieces)
    if not formatted and not block:
        return quote("".join(map(str, pieces)))
    body = ""
    for place, piece in enumerate(pieces, 1):
        if isinstance(piece, Expr):
            body += "{" + piece.within(Level.CHOICE).replace('"', "'") + "}"
            continue
        text = _escape(piece, keep="\n" if block else "")
        closing = '"(?="|\\Z)' if place == len(pieces) else '"(?=")'
        text = re.sub(closing if block else '"', r'\\"', text)
        if block:  # editors strip blanks at the end of a line
            text = text.replace(" \n", "\\x20\n")
        body += text.replace("{", "{{").replace("}", "}}") if formatted else text
    prefix = "f" if formatted else ""
    return f'{prefix}"""\\\n{body}"""' if block else f'{prefix}"{body}"'


def concat(*values: str | Expr, block: bool = False) -> Expr:
    """Text joined from pieces. `block` lays several lines out as they are, in triple quotes."""
    pieces = _flatten(values)
    if len(pieces) == 1 and isinstance(pieces[0], Expr):
        return pieces[0]
    terms: list[str] = []
    run: list[str | Expr] = []
    for piece in pieces:
        if isinstance(piece, str) or _fits_in_braces(piece):
            run.append(piece)
            continue
        terms += [_f_string(run, block)] if run else []
        terms.append(as_str(piece).within(Level.PRODUCT))
        run = []
    if run or not terms:
        terms.append(_f_string(run, block))
    level = Level.SUM if len(terms) > 1 else Level.ATOM
    return Expr(" + ".join(terms), Type.STR, level, tuple(pieces))


def stacked(rows: Sequence[Sequence[str | Expr]]) -> Expr:
    """Joined text with each row on a line of its own."""
    joined = concat(*(piece for row in rows for piece in row))
    lines = [_flatten(row) for row in rows]
    if len(lines) < 2 or joined.level is not Level.ATOM or width(joined.code) < LINE_WIDTH - 20:
        return joined
    if any(
        isinstance(piece, Expr) and not _fits_in_braces(piece) for row in lines for piece in row
    ):
        return joined
    return replace(joined, code="(\n" + "\n".join(_f_string(row) for row in lines if row) + "\n)")


def spread(values: Expr) -> Expr:
    return Expr("*" + values.within(Level.BIT_OR), Type.OTHER, pieces=(values,))


def spread_of(item: Expr) -> Expr | None:
    """The list that an item spreads, if it does."""
    inner = item.pieces[0] if item.code.startswith("*") and item.pieces else None
    return inner if isinstance(inner, Expr) else None


def keywords(named: Iterable[tuple[str, Expr]]) -> list[Expr]:
    """Keyword arguments, whatever their names."""
    return [
        Expr(f"**{{{quote(name)}: {value.code}}}" if iskeyword(name) else f"{name}={value.code}")
        for name, value in named
    ]


def call(function: str | Expr, *arguments: Expr, gives: Type = Type.STR, **named: Expr) -> Expr:
    target = provided(function) if isinstance(function, str) else function
    listed = [*arguments, *keywords(named.items())]
    return Expr(f"{target.code}({', '.join(argument.code for argument in listed)})", gives)


def method(owner: Expr, name: str, *arguments: Expr, gives: Type = Type.STR) -> Expr:
    return call(Expr(f"{owner.within(Level.ATOM)}.{name}"), *arguments, gives=gives)


def subscript(owner: Expr, index: str, gives: Type = Type.STR) -> Expr:
    return Expr(f"{owner.within(Level.ATOM)}[{index}]", gives)


def listing(items: Sequence[Expr]) -> Expr:
    return Expr(f"[{', '.join(item.code for item in items)}]", Type.LIST)


def as_list(items: Sequence[Expr]) -> Expr:
    """Items as one list, which may be the very list that they spread."""
    only = spread_of(items[0]) if len(items) == 1 else None
    return only or listing(items)


def dictionary(entries: Iterable[tuple[Expr, Expr]]) -> Expr:
    body = ", ".join(f"{key.code}: {value.code}" for key, value in entries)
    return Expr(f"{{{body}}}", Type.OTHER)


def binary(left: Expr, operator: str, right: Expr, level: Level, gives: Type) -> Expr:
    return Expr(f"{left.within(level)} {operator} {right.within(level + 1)}", gives, level)


_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def compare(left: Expr, operator: str, right: Expr, total: bool = True) -> Expr:
    """A comparison. Unless it is total, it and its opposite can both be false."""

    def spelled(word: str) -> Expr:
        code = f"{left.within(Level.BIT_OR)} {word} {right.within(Level.BIT_OR)}"
        return Expr(code, Type.BOOL, Level.COMPARE)

    return replace(spelled(operator), opposite=spelled(_OPPOSITES[operator]) if total else None)


def negate(test: Expr) -> Expr:
    if test.opposite is not None:
        return replace(test.opposite, opposite=replace(test, opposite=None))
    return Expr(f"not {test.within(Level.NOT)}", Type.BOOL, Level.NOT, opposite=test)


def both(left: Expr, right: Expr) -> Expr:
    return Expr(f"{left.within(Level.AND)} and {right.within(Level.AND)}", Type.BOOL, Level.AND)


def either(left: Expr, right: Expr, gives: Type = Type.BOOL) -> Expr:
    return Expr(f"{left.within(Level.OR)} or {right.within(Level.OR)}", gives, Level.OR)


def choice(then: Expr, test: Expr, otherwise: Expr) -> Expr:
    if {then.type, otherwise.type} == {Type.STR, Type.INT}:
        then, otherwise = as_str(then), as_str(otherwise)
    code = f"{then.within(Level.OR)} if {test.within(Level.OR)} else {otherwise.within(1)}"
    return Expr(code, then.type, Level.CHOICE)


def status_of(test: Expr) -> Expr:
    """0 if the test holds, else 1."""
    return choice(whole(0), test, whole(1))


def each(item: str, result: Expr, items: Expr, test: Expr | None = None) -> Expr:
    """A comprehension over the local name `item`."""
    only = f" if {test.within(Level.OR)}" if test else ""
    return Expr(f"[{result.code} for {item} in {items.within(Level.OR)}{only}]", Type.LIST)


def joined(items: Expr, separator: Expr | None = None) -> Expr:
    return method(separator or string(" "), "join", items)


EMPTY = string("")
NONE = Expr("None", Type.OTHER)
TRUE = Expr("True", Type.BOOL, opposite=Expr("False", Type.BOOL))
FALSE = negate(TRUE)
