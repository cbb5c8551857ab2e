"""Values as the analysis knows them, and the conditions that choose between them.

A value is a tuple of pieces, read from left to right. Nothing here is changed once it is built;
the classes are not frozen only because the analysis makes a great many of them. Values share their
parts, so a full repr would be exponential in size: the classes that nest have none.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import final

from transpile.model.ir.facts import Shape
from transpile.syntax import nodes
from transpile.syntax.source import Span


class Origin(Enum):
    ENVIRONMENT = "environment"  # a variable that the caller supplies, or leaves unset
    ARGUMENT = "argument"  # named "1", "2", ..., "#", or "@" for any or all of the rest
    OUTPUT = "output"  # what a command printed; named by the command's text
    SOURCED = "sourced"  # a variable that the caller or an unread sourced file may supply
    SHELL = "shell"  # kept by bash: $0, $PWD, $?, $RANDOM
    UNKNOWN = "unknown"  # read from input, changed by a loop, or beyond the analysis


@final
@dataclass(slots=True, eq=False)
class Text:
    """Known text. It has no span if it was computed, or given to the analysis from outside."""

    text: str
    span: Span | None = None
    via: tuple[Read, ...] = field(default=(), repr=False)  # its variables, the earliest first

    @property
    def verbatim(self) -> bool:
        """Does the span hold just this text, so that an edit can address a part of it?"""
        return self.span is not None and self.span.text == self.text


@final
@dataclass(slots=True, eq=False)
class Symbol:
    """Text that is known only when the script runs."""

    origin: Origin
    name: str
    key: str  # symbols with one key have one value
    shape: Shape
    span: Span | None = None
    position: int = 0  # for "@": the number of the first argument that it stands for, if known
    command: tuple[Field, ...] = ()  # for an output: the words of the first command
    via: tuple[Read, ...] = field(default=(), repr=False)
    split: bool = False  # it stands unquoted in a command, so it may be any number of words
    each: Shape | None = None  # of each word, where it is known to be a list


@final
@dataclass(slots=True, eq=False)
class Operation:
    """A computation that waits for its operands.

    The operator is "arith" and an arithmetic operator ("arith*"; "arith" alone reads text as a
    number), a parameter operator such as "%%" or "//", "length", "slice", "dirname", "basename"
    or "abspath".
    """

    operator: str
    operands: tuple[Value, ...]
    shape: Shape
    span: Span | None = None
    size: int = 1  # of the whole tree
    via: tuple[Read, ...] = field(default=(), repr=False)
    split: bool = False
    depth: int = 1


@final
@dataclass(slots=True, eq=False, repr=False)
class Choice:
    """One of two values."""

    condition: Condition
    then: Value
    otherwise: Value
    shape: Shape
    size: int = 1
    via: tuple[Read, ...] = field(default=(), repr=False)  # follows that of each piece inside
    depth: int = 1


Piece = Text | Symbol | Operation | Choice
Value = tuple[Piece, ...]


@final
@dataclass(slots=True, eq=False, repr=False)
class Test:
    """One question about the inputs or the machine.

    The operator is "=", "match" (a shell pattern), "=~", "<", ">", a numeric or file operator of
    `test`, "unset", or "?" for a question that only its wording describes.
    """

    operator: str
    operands: tuple[Value, ...]
    span: Span | None = None
    default: bool = False  # it asks whether the default in `${NAME:-default}` applies
    wording: tuple[str, str] = ("", "")  # for "?": when it holds, and when it does not


@final
@dataclass(slots=True, eq=False)
class Not:
    operand: Condition


@final
@dataclass(slots=True, eq=False, repr=False)
class AllOf:
    operands: tuple[Condition, ...]


@final
@dataclass(slots=True, eq=False, repr=False)
class AnyOf:
    operands: tuple[Condition, ...]


Condition = Test | Not | AllOf | AnyOf
ALWAYS: Condition = AllOf(())
NEVER: Condition = AnyOf(())


@dataclass(slots=True, eq=False)
class Field:
    """One word of a command after splitting, or one element of an array."""

    value: Value
    when: Condition = ALWAYS  # it is there only under this condition
    word: nodes.Word | None = None  # the word of the command that gave it
    many: bool = False  # it stands for any number of words, as "$@" does
    glob: bool = False  # it holds an unquoted pattern, which file names may replace
    key: str | None = None  # its subscript, where the script gave a known one
    text: str | None = field(init=False, repr=False)  # the word, if it is all known
    known_start: str = field(init=False, repr=False)  # up to the first piece that is not
    _rendered: str | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.text, self.known_start = None, ""
        for piece in self.value:
            if not isinstance(piece, Text):
                return
            self.known_start += piece.text
        self.text = self.known_start

    @property
    def span(self) -> Span | None:
        """Where it begins as the user wrote it, which may be inside an option string."""
        if self.value and isinstance(first := self.value[0], Text) and first.span is not None:
            return first.span
        for piece in leaves(self.value):
            if piece.span is not None:
                return piece.span
        return self.word.span if self.word else None

    @property
    def via(self) -> tuple[Read, ...]:
        """Every variable that some part of it came through."""
        return tuple(dict.fromkeys(read for piece in pieces(self.value) for read in piece.via))

    def with_value(self, value: Value, when: Condition | None = None) -> Field:
        """A copy with another value, and with another condition if one is given."""
        return Field(value, when or self.when, self.word, self.many, self.glob, self.key)

    def __str__(self) -> str:
        if self._rendered is None:
            self._rendered = render(self.value) if self.text is None else self.text
        return self._rendered


@dataclass(slots=True, eq=False, repr=False)
class Write:
    """One visit to something that sets a variable."""

    name: str
    node: nodes.Node  # an Assignment, For, ArithAssign, Increment, Param (:=) or Simple (read)
    span: Span  # always in a file, even if the node was parsed from text built for `eval`
    value: Value  # the variable afterwards; an array's elements are joined by blanks
    guard: Condition
    exported: Condition  # once the write is done
    kind: str = "assign"  # or "prefix" (to one command), "local", "loop", "input" or "default"
    dead: bool = False  # constants, or an earlier exit, keep it from running


@dataclass(slots=True, eq=False, repr=False)
class Read:
    """One visit to something that reads a variable or an argument."""

    name: str
    node: nodes.Node
    span: Span
    value: Value  # before any operator
    guard: Condition
    writes: Mapping[nodes.Node, Write]  # those that can reach it, by their node
    assigned: Condition  # when the script has set the variable by now
    defaulted: bool = False  # the read allows for an unset variable, as `${NAME:-x}` does
    nounset: bool = False  # `set -u` is certainly on
    after_source: bool = False  # an unread file or an environment step may have supplied it
    dead: bool = False


def constant(value: Value) -> str | None:
    """The text of a value that is all known."""
    text = ""
    for piece in value:
        if not isinstance(piece, Text):
            return None
        text += piece.text
    return text


def with_holes(value: Value, hole: str) -> str:
    """Its text, with `hole` for each piece that is not known."""
    return "".join(piece.text if isinstance(piece, Text) else hole for piece in value)


def only_piece(value: Value) -> Piece | None:
    """Its one piece, if it has no other but empty text."""
    filled = (piece for piece in value if not isinstance(piece, Text) or piece.text)
    first = next(filled, None)
    return first if next(filled, None) is None else None


def pieces(value: Value) -> Iterator[Piece]:
    """Every piece in order, with those inside choices and operations."""
    pending = list(reversed(value))
    while pending:
        piece = pending.pop()
        yield piece
        if isinstance(piece, Choice):
            pending += reversed(piece.then + piece.otherwise)
        elif isinstance(piece, Operation):
            for operand in reversed(piece.operands):
                pending += reversed(operand)


def leaves(value: Value) -> Iterator[Text | Symbol]:
    return (piece for piece in pieces(value) if isinstance(piece, (Text, Symbol)))


def symbols(value: Value) -> Iterator[Symbol]:
    return (piece for piece in pieces(value) if isinstance(piece, Symbol))


def outer_leaves(value: Value) -> Iterator[Text | Symbol | Operation]:
    """The pieces that can stand in the result: those of choices, but not operands."""
    pending = list(reversed(value))
    while pending:
        piece = pending.pop()
        if isinstance(piece, Choice):
            pending += reversed(piece.then + piece.otherwise)
        else:
            yield piece


def render(value: Value) -> str:
    """The value for people to read, with unknown pieces as `$NAME`, `$1` or `$(command)`."""
    shown = ""
    for piece in reversed(value):
        if isinstance(piece, Text):
            shown = piece.text + shown
        elif isinstance(piece, Symbol):
            shown = _render_symbol(piece, shown[:1].isalnum() or shown[:1] == "_") + shown
        elif isinstance(piece, Operation):
            shown = _render_operation(piece) + shown
        elif isinstance(piece.condition, Test) and piece.condition.default:
            shown = f"${{{_bare(piece.otherwise)}:-{render(piece.then)}}}{shown}"
        else:
            shown = f"{{{render(piece.then)}|{render(piece.otherwise)}}}{shown}"
    return shown


def _render_symbol(symbol: Symbol, glued: bool) -> str:
    if symbol.origin is Origin.OUTPUT:
        return f"$({symbol.name})"
    if symbol.position > 1:
        return f"${{@:{symbol.position}}}"
    plain = symbol.name.isidentifier() or len(symbol.name) == 1
    return f"${symbol.name}" if plain and not glued else f"${{{symbol.name}}}"


def _bare(value: Value) -> str:
    if len(value) == 1 and isinstance(value[0], Symbol) and value[0].origin is not Origin.OUTPUT:
        return value[0].name
    return render(value)


def _render_operation(operation: Operation) -> str:
    operator, operands = operation.operator, operation.operands
    if operator.startswith("arith"):
        return f"$(({_render_arithmetic((operation,), nested=False)}))"
    if operator in ("dirname", "basename"):
        return f"$({operator} {' '.join(map(render, operands))})"
    if operator == "abspath":
        return f"$(cd {render(operands[0])} && pwd)"
    if operator == "length":
        return f"${{#{_bare(operands[0])}}}"
    if operator == "slice":
        return f"${{{_bare(operands[0])}:{':'.join(map(render, operands[1:]))}}}"
    return f"${{{_bare(operands[0])}{operator}{'/'.join(map(render, operands[1:]))}}}"


def _render_arithmetic(value: Value, nested: bool) -> str:
    piece = value[0] if len(value) == 1 else None
    if not isinstance(piece, Operation) or not piece.operator.startswith("arith"):
        return render(value)
    operator = piece.operator.removeprefix("arith")
    operands = [_render_arithmetic(operand, nested or bool(operator)) for operand in piece.operands]
    if len(operands) == 1:
        return operator + operands[0]
    text = f" {operator} ".join(operands)
    return f"({text})" if nested else text


def negate(condition: Condition) -> Condition:
    if condition is ALWAYS:
        return NEVER
    if condition is NEVER:
        return ALWAYS
    return condition.operand if isinstance(condition, Not) else Not(condition)


def opposite(left: Condition, right: Condition) -> bool:
    return (isinstance(left, Not) and left.operand is right) or (
        isinstance(right, Not) and right.operand is left
    )


def _without(idle: Condition, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """The same tuple where it can be, since guards are long and many."""
    if idle not in conditions:
        return conditions
    return tuple([one for one in conditions if one is not idle])


def all_of(conditions: Iterable[Condition]) -> Condition:
    kept = _without(ALWAYS, tuple(conditions))
    if NEVER in kept or (len(kept) == 2 and opposite(*kept)):
        return NEVER
    return ALWAYS if not kept else kept[0] if len(kept) == 1 else AllOf(kept)


def any_of(conditions: Iterable[Condition]) -> Condition:
    kept = _without(NEVER, tuple(conditions))
    if ALWAYS in kept or (len(kept) == 2 and opposite(*kept)):
        return ALWAYS
    return NEVER if not kept else kept[0] if len(kept) == 1 else AnyOf(kept)


def either(condition: Condition, then: Condition, otherwise: Condition) -> Condition:
    """`then` where the condition holds, and `otherwise` elsewhere."""
    if then is otherwise:
        return then
    if then is ALWAYS:
        return any_of((condition, otherwise))
    if otherwise is ALWAYS:
        return any_of((negate(condition), then))
    return any_of((all_of((condition, then)), all_of((negate(condition), otherwise))))


def tests_in(condition: Condition) -> Iterator[Test]:
    """Each test of a condition, once."""
    pending, seen = [condition], set()
    while pending:
        part = pending.pop()
        if part in seen:
            continue
        seen.add(part)
        if isinstance(part, Test):
            yield part
        else:
            pending += [part.operand] if isinstance(part, Not) else reversed(part.operands)
