"""Short ways to make expressions, with their types filled in."""

import builtins
import re
from collections.abc import Iterable, Sequence
from functools import cache

from transpile.emit.python.tree.expressions import (
    Attribute,
    BinOp,
    Display,
    Expr,
    FixedName,
    FunctionCall,
    HelperName,
    IfExp,
    Int,
    KeyValue,
    Keyword,
    Lambda,
    ListComp,
    Name,
    StackedStr,
    Starred,
    Str,
    Type,
    UnaryOp,
    merged_pieces,
)
from transpile.emit.python.tree.literals import fits_in_field
from transpile.emit.python.tree.size import LINE_WIDTH, width
from transpile.emit.python.tree.symbols import (
    ARGUMENT_LIST,
    EXIT_STATUS,
    OPTION_PARSER,
    PythonSymbol,
)

_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,17}")
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
OPPOSITES = _OPPOSITES | {second: first for first, second in _OPPOSITES.items()}

MOST_ROWS = 5000  # of a StackedStr, which libcst prints recursively
EMPTY = Str(("",))
NONE = FixedName("None", type=Type.OTHER)
TRUE = FixedName("True", type=Type.BOOL)
FALSE = FixedName("False", type=Type.BOOL)
ARGV = Name(ARGUMENT_LIST, type=Type.LIST)
STATUS = Name(EXIT_STATUS, type=Type.INT)
GETOPTS = Name(OPTION_PARSER, type=Type.OTHER)


def read_of(symbol: PythonSymbol, type: Type = Type.OTHER) -> Expr:
    return Name(symbol, type=type)


def write_to(symbol: PythonSymbol) -> Name:
    return Name(symbol, written=True)


@cache
def global_name(name: str, type: Type = Type.OTHER) -> Expr:
    """A builtin, a helper of the runtime, or a dotted name in a standard module."""
    owner, dot, last = name.rpartition(".")
    if dot:
        return Attribute(global_name(owner), last, type=type)
    return FixedName(name, type=type) if hasattr(builtins, name) else HelperName(name, type=type)


def string(text: str) -> Expr:
    return Str((text,))


def number(value: int) -> Expr:
    return Int(value, type=Type.INT)


def boolean(value: bool) -> Expr:
    return TRUE if value else FALSE


def is_decimal(text: str) -> bool:
    """Would Python spell this number the same way?"""
    return _DECIMAL.fullmatch(text) is not None


def as_number(value: Expr) -> Expr:
    """Constant text as a number, where that keeps its spelling. Anything else stays as it is."""
    text = value.constant
    return number(int(text)) if text is not None and is_decimal(text) else value


def as_str(value: Expr) -> Expr:
    if value.type is Type.STR:
        return value
    return Str((value,)) if value.constant is None else string(value.constant)


def concat(*values: str | Expr, block: bool = False) -> Expr:
    """Joined text. A lone expression stays as it is, and so keeps its type."""
    pieces = merged_pieces(values)
    return pieces[0] if len(pieces) == 1 and not isinstance(pieces[0], str) else Str(pieces, block)


def spaced(values: Iterable[Expr]) -> Expr:
    """Joined text, with a blank between the values."""
    return concat(*[piece for value in values for piece in (" ", value)][1:])


def without_prefix(value: Expr, length: int) -> Expr:
    """Text less the first characters of its constant prefix."""
    return concat(value.prefix[length:], *value.pieces[1:])


def stacked(rows: Sequence[Sequence[str | Expr]]) -> Expr:
    """Joined text that keeps the script's line breaks, if it is long."""
    text = concat(*(piece for row in rows for piece in row))
    if (
        not 2 <= len(rows) <= MOST_ROWS
        or not isinstance(text, Str)
        or width(text) < LINE_WIDTH - 20
    ):
        return text
    if not all(isinstance(piece, str) or fits_in_field(piece) for piece in text.parts):
        return text
    return StackedStr(tuple(Str(pieces) for row in rows if (pieces := merged_pieces(row))))


def spread(values: Expr) -> Expr:
    return Starred(values, type=Type.OTHER)


def keywords(named: Iterable[tuple[str, Expr]]) -> list[Expr]:
    return [Keyword(name, value) for name, value in named]


def call(function: str | Expr, *arguments: Expr, gives: Type = Type.STR) -> Expr:
    callee = global_name(function) if isinstance(function, str) else function
    return FunctionCall(callee, arguments, type=gives)


def method(owner: Expr, name: str, *arguments: Expr, gives: Type = Type.STR) -> Expr:
    return call(Attribute(owner, name), *arguments, gives=gives)


def listing(items: Iterable[Expr]) -> Expr:
    return Display("[]", tuple(items), type=Type.LIST)


def tuple_of(items: Iterable[Expr]) -> Expr:
    return Display("()", tuple(items), type=Type.OTHER)


def as_list(items: Sequence[Expr]) -> Expr:
    """Items as one list, which may be the very list that they spread."""
    return items[0].value if len(items) == 1 and isinstance(items[0], Starred) else listing(items)


def dictionary(entries: Iterable[tuple[Expr, Expr]]) -> Expr:
    return Display("{}", tuple(KeyValue(key, value) for key, value in entries), type=Type.OTHER)


def integer_operation(left: Expr, operator: str, right: Expr) -> Expr:
    return BinOp(left, operator, right, type=Type.INT)


def compare(left: Expr, operator: str, right: Expr, invertible: bool = True) -> Expr:
    return BinOp(left, operator, right, invertible, type=Type.BOOL)


def negate(test: Expr) -> Expr:
    if isinstance(test, BinOp) and test.invertible:
        return compare(test.left, OPPOSITES[test.operator], test.right)
    if isinstance(test, UnaryOp) and test.operator == "not":
        return test.operand
    return boolean(test == FALSE) if test in (TRUE, FALSE) else UnaryOp("not", test, type=Type.BOOL)


def both(left: Expr, right: Expr) -> Expr:
    return BinOp(left, "and", right, type=Type.BOOL)


def either(left: Expr, right: Expr, gives: Type = Type.BOOL) -> Expr:
    if isinstance(left, BinOp) and left.operator == "or" and left.right == EMPTY:
        left = left.left
    return BinOp(left, "or", right, type=gives)


def choice(then: Expr, test: Expr, otherwise: Expr) -> Expr:
    if {then.type, otherwise.type} == {Type.STR, Type.INT}:
        then, otherwise = as_str(then), as_str(otherwise)
    return IfExp(then, test, otherwise, type=then.type)


def status_of(test: Expr) -> Expr:
    """0 if the test holds, else 1."""
    return choice(number(0), test, number(1))


def succeeded(status: Expr) -> Expr:
    """The test that an exit status is 0."""
    if isinstance(status, IfExp) and status == status_of(status.test):
        return status.test.typed(Type.BOOL)
    if status.constant in ("0", "1"):
        return boolean(status.constant == "0")
    return compare(status, "==", number(0))


def comprehension(variable: str, result: Expr, items: Expr) -> Expr:
    return ListComp(result, variable, items, type=Type.LIST)


def joined(items: Expr, separator: Expr | None = None) -> Expr:
    return method(separator or string(" "), "join", items)


def lambda_of(body: Expr) -> Expr:
    return Lambda((), body, type=Type.OTHER)
