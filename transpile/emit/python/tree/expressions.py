"""Python expressions. Fields stand in the order of the printed code, and walks follow it.

No expression is changed once it is built. They are not frozen only because so many are made.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cache, cached_property
from operator import is_
from typing import Any, Literal, NamedTuple, cast

from typing_extensions import Self

from transpile.emit.python.tree.symbols import PythonSymbol
from transpile.syntax.source import Span


class Type(Enum):
    STR = "str"
    INT = "int"
    BOOL = "bool"  # only its truth is used
    LIST = "list"
    OTHER = "other"


@dataclass(unsafe_hash=True)
class ExprNode:
    type: Type = field(default=Type.STR, kw_only=True, compare=False)

    @property
    def pieces(self) -> tuple[str | Expr, ...]:
        """Its value as text: constant parts, and the expressions between them."""
        return (cast("Expr", self),)

    @property
    def constant(self) -> str | None:
        text = ""
        for piece in self.pieces:
            if not isinstance(piece, str):
                return None
            text += piece
        return text

    @property
    def prefix(self) -> str:
        """The constant text that its value begins with."""
        return self.pieces[0] if self.pieces and isinstance(self.pieces[0], str) else ""

    def typed(self, type: Type) -> Self:
        return replace(self, type=type)

    @classmethod
    @cache
    def _child_fields(cls) -> list[str]:
        """The names of the fields that can hold expressions."""
        kinds = ("Expr", "Str", "Name", "Parameter")
        return [one.name for one in fields(cls) if any(kind in str(one.type) for kind in kinds)]

    @cached_property
    def children(self) -> list[Expr]:
        found: list[object] = []
        for name in self._child_fields():
            value = getattr(self, name)
            found += value if isinstance(value, tuple) else [value]
        return cast("list[Expr]", [one for one in found if isinstance(one, ExprNode)])

    @property
    def nodes(self) -> list[Expr]:
        """It and all below it. To cache this would make a cycle, which is slow to free."""
        return [cast("Expr", self), *self.descendants]

    @cached_property
    def descendants(self) -> list[Expr]:
        """Each parent before its children."""
        found, pending = [], self.children[::-1]
        while pending:
            found.append(node := pending.pop())
            pending += reversed(node.children)
        return found


@dataclass(unsafe_hash=True)
class Name(ExprNode):
    symbol: PythonSymbol
    written: bool = False  # it is a target


@dataclass(unsafe_hash=True)
class HelperName(ExprNode):
    """A helper of the runtime, or a standard module. Using it brings it into the launcher."""

    name: str


@dataclass(unsafe_hash=True)
class FixedName(ExprNode):
    """A builtin, `None`, `True`, `False`, or the variable of a comprehension or lambda."""

    name: str


@dataclass(unsafe_hash=True)
class Int(ExprNode):
    value: int

    @property
    def pieces(self) -> tuple[str | Expr, ...]:
        return (str(self.value),)


@dataclass(unsafe_hash=True)
class Str(ExprNode):
    """Joined text. It is printed as a literal, an f-string, a sum, or `str()` of one part."""

    parts: tuple[str | Expr, ...]
    block: bool = False  # in triple quotes, with its line ends as they are

    @property
    def pieces(self) -> tuple[str | Expr, ...]:
        return self.parts


@dataclass(unsafe_hash=True)
class StackedStr(ExprNode):
    """Joined text as adjacent literals, one on each line."""

    rows: tuple[Str, ...]

    @cached_property
    def pieces(self) -> tuple[str | Expr, ...]:
        return merged_pieces(self.rows)


@dataclass(unsafe_hash=True)
class ZeroPadded(ExprNode):
    value: Expr
    digits: int


@dataclass(unsafe_hash=True)
class FunctionCall(ExprNode):
    function: Expr
    arguments: tuple[Expr, ...]
    layout: RowLayout | None = field(default=None, compare=False)  # one argument a line


@dataclass(unsafe_hash=True)
class Attribute(ExprNode):
    owner: Expr
    name: str


@dataclass(unsafe_hash=True)
class Indexing(ExprNode):
    owner: Expr
    index: Expr


@dataclass(unsafe_hash=True)
class Slicing(ExprNode):
    owner: Expr
    start: int | None
    stop: int | None


@dataclass(unsafe_hash=True)
class BinOp(ExprNode):
    """Arithmetic, a comparison, `and` or `or`."""

    left: Expr
    operator: str
    right: Expr
    invertible: bool = False  # the opposite comparison is its negation, which NaN would spoil


@dataclass(unsafe_hash=True)
class UnaryOp(ExprNode):
    operator: str
    operand: Expr


@dataclass(unsafe_hash=True)
class IfExp(ExprNode):
    then: Expr
    test: Expr
    otherwise: Expr


@dataclass(unsafe_hash=True)
class ListComp(ExprNode):
    result: Expr
    variable: str
    items: Expr


@dataclass(unsafe_hash=True)
class Lambda(ExprNode):
    parameters: tuple[Parameter, ...]
    body: Expr


class OwnLineComment(NamedTuple):
    text: str
    origin: Span | None = None


@dataclass(frozen=True)
class DisplayRow:
    """The line that one item of a display stands on."""

    origin: Span | None = None
    above: tuple[OwnLineComment, ...] = ()
    comment: str = ""


@dataclass(frozen=True)
class RowLayout:
    rows: tuple[DisplayRow, ...]  # one for each item
    below: tuple[OwnLineComment, ...] = ()
    comment: str = ""  # after the opening bracket


@dataclass(unsafe_hash=True)
class Display(ExprNode):
    """A list, tuple or dict. With a layout, it has one item a line however short it is."""

    brackets: Literal["[]", "()", "{}"]
    items: tuple[Expr, ...]
    layout: RowLayout | None = field(default=None, compare=False)


# These stand only in a display, a call or a definition.


@dataclass(unsafe_hash=True)
class Starred(ExprNode):
    value: Expr


@dataclass(unsafe_hash=True)
class KeyValue(ExprNode):
    key: Expr
    value: Expr


@dataclass(unsafe_hash=True)
class Keyword(ExprNode):
    name: str  # empty for `**value`
    value: Expr


@dataclass(unsafe_hash=True)
class Parameter(ExprNode):
    name: Name | FixedName
    annotation: str = ""
    default: Expr | None = None
    starred: bool = False


Expr = (
    Name
    | HelperName
    | FixedName
    | Int
    | Str
    | StackedStr
    | ZeroPadded
    | FunctionCall
    | Attribute
    | Indexing
    | Slicing
    | BinOp
    | UnaryOp
    | IfExp
    | ListComp
    | Lambda
    | Display
    | Starred
    | KeyValue
    | Keyword
    | Parameter
)


def merged_pieces(values: Iterable[str | Expr]) -> tuple[str | Expr, ...]:
    """The pieces of all the values, with neighbouring constants joined."""
    pieces: list[str | Expr] = []
    for value in values:
        for piece in (value,) if isinstance(value, str) else value.pieces:
            if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += piece
            elif piece != "":
                pieces.append(piece)
    return tuple(pieces)


def rewritten(node: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The expression after a change to each of its nodes, children first."""
    children = [rewritten(one, change) if one.children else change(one) for one in node.children]
    if all(map(is_, children, node.children)):
        return change(node)
    remaining = iter(children)
    values = {name: _swapped(getattr(node, name), remaining) for name in node._child_fields()}
    return change(replace(node, **values))


def _swapped(value: Any, replacements: Iterator[Expr]) -> Any:
    """A field's value, with the next replacement for each expression in it."""
    if isinstance(value, tuple):
        return tuple([_swapped(one, replacements) for one in value])
    return next(replacements) if isinstance(value, ExprNode) else value


def uses_helper(node: Expr, *names: str) -> bool:
    return any(isinstance(one, HelperName) and one.name in names for one in node.nodes)


def call_count(node: Expr) -> int:
    return sum(isinstance(one, FunctionCall) for one in node.nodes)


def program_count(node: Expr) -> int:
    """How many command substitutions it runs as real processes."""
    return sum(is_call_of(one, "capture") for one in node.nodes)


def is_call_of(node: Expr, *helpers: str) -> bool:
    function = node.function if isinstance(node, FunctionCall) else None
    return isinstance(function, HelperName) and function.name in helpers


def call_arguments(node: Expr, *helpers: str) -> tuple[Expr, ...]:
    """Its arguments, if it is a call of one of these helpers."""
    return node.arguments if isinstance(node, FunctionCall) and is_call_of(node, *helpers) else ()
