"""Summarizes a value as a Shape, and builds the pieces that carry one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import count
from typing import TypeVar

from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.syntax.source import Span

Item = TypeVar("Item")

MAX_CONSTANTS = 64
MAX_SIZE = 4000  # pieces in a value's tree; a larger value is known by its shape alone
MAX_DEPTH = 220  # of that tree, which is walked recursively
MAX_TEXT = 200_000
MAX_HISTORY = 16  # earlier reads that a piece remembers in `via`
# A value that a script keeps adding to is summarized in cached chunks, to avoid quadratic time.
CHUNK = 64

_LEAST_WORTH_SHARING = 32  # pieces
_LONGEST_CONSTANT = 16_000
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NESTING = ir.Choice, ir.Operation
_serial = count()

ANYTHING = Shape(may_be_unset=False, inherited=False)
OUTPUT = replace(ANYTHING, written=frozenset(), from_outside=False)
OUTSIDE = replace(ANYTHING, written=frozenset(), from_output=False)
PATH = replace(OUTSIDE, may_be_empty=False)
INTEGER = replace(PATH, integer=True, from_outside=False, written=frozenset("-0123456789"))
COUNT = replace(INTEGER, non_negative=True, written=frozenset("0123456789"))


@lru_cache(maxsize=4096)
def text_shape(text: str) -> Shape:
    integer = _INTEGER.fullmatch(text) is not None
    return Shape(
        frozenset((text,)),
        may_be_unset=False,
        may_be_empty=not text,
        integer=integer,
        non_negative=integer and text[0] != "-",
        written=frozenset(text),
        from_outside=False,
        from_output=False,
        inherited=False,
    )


EMPTY = text_shape("")


def join(a: Shape, b: Shape) -> Shape:
    """What holds for a value that has either shape."""
    if a is b:
        return a
    constants = None if a.constants is None or b.constants is None else a.constants | b.constants
    return Shape(
        constants if constants is None or len(constants) <= MAX_CONSTANTS else None,
        a.may_be_unset or b.may_be_unset,
        a.may_be_empty or b.may_be_empty,
        a.integer and b.integer,
        a.non_negative and b.non_negative,
        None if a.written is None or b.written is None else a.written | b.written,
        a.from_outside or b.from_outside,
        a.from_output or b.from_output,
        a.inherited or b.inherited,
        a.overridable or b.overridable,
        a.argument if a.argument == b.argument else None,
    )


def join_all(shapes: Iterable[Shape]) -> Shape:
    found = list(shapes)
    return reduce(join, found) if found else EMPTY


def blurred(shape: Shape, *, may_be_empty: bool = True) -> Shape:
    """The shape of some text that is made from a value's characters."""
    return Shape(
        None,
        False,
        may_be_empty,
        written=shape.written,
        from_outside=shape.from_outside,
        from_output=shape.from_output,
        inherited=False,
    )


def shape_of(value: ir.Value) -> Shape:
    if len(value) == 1:
        return text_shape(only.text) if isinstance(only := value[0], ir.Text) else only.shape
    if len(value) <= 2 * CHUNK:
        return _shape_after(None, value)
    return reduce(_cached_shape, chunks(value), EMPTY)


def chunks(items: tuple[Item, ...], size: int = CHUNK) -> list[tuple[Item, ...]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _shape_after(before: Shape | None, value: ir.Value) -> Shape:
    shapes: list[Shape] = [before] if before else []
    text = ""
    for piece in value:
        if isinstance(piece, ir.Text):
            text += piece.text
            continue
        if text:
            shapes.append(text_shape(text))
            text = ""
        shapes.append(piece.shape)
    if text or not shapes:
        shapes.append(text_shape(text))
    return shapes[0] if len(shapes) == 1 else _concatenated(shapes)


_cached_shape = lru_cache(maxsize=256)(_shape_after)


def _concatenated(shapes: list[Shape]) -> Shape:
    texts: set[str] | None = {""}
    written: set[str] | None = set()
    empty, outside, output = True, False, False
    for shape in shapes:
        if texts is None or shape.constants is None:
            texts = None
        else:
            few = len(texts) * len(shape.constants) <= MAX_CONSTANTS
            texts = {a + b for a in texts for b in shape.constants} if few else None
        if written is None or shape.written is None:
            written = None
        else:
            written |= shape.written
        empty &= shape.may_be_empty
        outside |= shape.from_outside
        output |= shape.from_output
    if texts and max(map(len, texts)) > _LONGEST_CONSTANT:
        texts = None  # or a growing string would leave a copy of itself at each step
    integer = texts is not None and all(map(_INTEGER.fullmatch, texts))
    return Shape(
        None if texts is None else frozenset(texts),
        False,
        empty,
        integer,
        integer and written is not None and "-" not in written,
        None if written is None else frozenset(written),
        outside,
        output,
        inherited=False,
    )


def fresh(
    name: str, shape: Shape, span: Span | None = None, origin: ir.Origin = ir.Origin.UNKNOWN
) -> ir.Symbol:
    """A symbol that equals no other."""
    return ir.Symbol(origin, name, f"#{next(_serial)}", shape, span)


def size_of(value: ir.Value) -> int:
    return sum(one.size if isinstance(one, _NESTING) else 1 for one in value)


def depth_of(value: ir.Value) -> int:
    return max((one.depth for one in value if isinstance(one, _NESTING)), default=0)


def _extent(value: ir.Value) -> tuple[int, int]:
    length, size = 0, len(value)
    for piece in value:
        if isinstance(piece, ir.Text):
            length += len(piece.text)
        elif not isinstance(piece, ir.Symbol):
            size += piece.size - 1
    return length, size


_cached_extent = lru_cache(maxsize=256)(_extent)


def clear_caches() -> None:
    """Let go of cached pieces, which keep their whole job alive."""
    _cached_shape.cache_clear()
    _cached_extent.cache_clear()


def bounded(name: str, value: ir.Value) -> ir.Value:
    """The value, or a symbol for it if it has grown too large to carry around."""
    if len(value) <= 2 * CHUNK:
        length, size = _extent(value)
    else:
        length, size = map(sum, zip(*map(_cached_extent, chunks(value)), strict=True))
    if length <= MAX_TEXT and size <= MAX_SIZE:
        return value
    shape = shape_of(value)
    return (fresh(name, replace(shape, constants=None)),)


def shared_ends(one: tuple[object, ...], other: tuple[object, ...]) -> tuple[int, int]:
    """How many items both have at their start, and then at their end. Items compare by identity."""
    shared = min(len(one), len(other))
    if one[:shared] == other[:shared]:
        return shared, 0
    head = tail = 0
    while one[head] is other[head]:
        head += 1
    if one[head - shared :] == other[head - shared :]:
        return head, shared - head
    while one[-1 - tail] is other[-1 - tail]:
        tail += 1
    return head, tail


def _shared_middle(one: ir.Value, other: ir.Value) -> tuple[int, int, int] | None:
    """Where a large part that one value begins with stands in each, and its length.

    It comes from `cmd="nsys profile $cmd --steps 5"`, on one branch only.
    """
    if one and one[0] in other:
        starts = 0, other.index(one[0])
    elif other and other[0] in one:
        starts = one.index(other[0]), 0
    else:
        return None
    length = shared_ends(one[starts[0] :], other[starts[1] :])[0]
    shared = one[starts[0] : starts[0] + length]
    return (*starts, length) if size_of(shared) >= _LEAST_WORTH_SHARING else None


def choose(
    condition: ir.Condition, then: ir.Value, otherwise: ir.Value, shape: Shape | None = None
) -> ir.Value:
    """One value or the other. What they share at either end stays outside the choice."""
    if condition is ir.ALWAYS or then is otherwise:
        return then
    if condition is ir.NEVER:
        return otherwise
    head, tail = shared_ends(then, otherwise) if shape is None else (0, 0)
    a, b = then[head : len(then) - tail], otherwise[head : len(otherwise) - tail]
    if not a and not b:
        return then
    if shape is None and len(a) + len(b) > 2 and (middle := _shared_middle(a, b)):
        at_a, at_b, length = middle
        before = choose(condition, a[:at_a], b[:at_b])
        after = choose(condition, a[at_a + length :], b[at_b + length :])
        return then[:head] + before + a[at_a : at_a + length] + after + then[len(then) - tail :]
    shape = shape or join(shape_of(a) if a else EMPTY, shape_of(b) if b else EMPTY)
    size, depth = len(a) + len(b) + 1, 1
    for inner in a + b:
        if isinstance(inner, _NESTING):
            size += inner.size - 1
            depth = max(depth, inner.depth + 1)
    small = size <= MAX_SIZE and depth <= MAX_DEPTH
    piece = ir.Choice(condition, a, b, shape, size, depth=depth) if small else fresh("...", shape)
    return (*then[:head], piece, *then[len(then) - tail :])


def copied(piece: ir.Piece, via: tuple[ir.Read, ...], split: bool | None = None) -> ir.Piece:
    """The piece with another history, or with another `split` flag."""
    if isinstance(piece, ir.Text):
        return ir.Text(piece.text, piece.span, via)
    if isinstance(piece, ir.Choice):
        return ir.Choice(
            piece.condition, piece.then, piece.otherwise, piece.shape, piece.size, via, piece.depth
        )
    split = piece.split if split is None else split
    if isinstance(piece, ir.Operation):
        return ir.Operation(
            piece.operator,
            piece.operands,
            piece.shape,
            piece.span,
            piece.size,
            via,
            split,
            piece.depth,
        )
    span = piece.span or (via[0].span if via else None)
    return ir.Symbol(
        piece.origin,
        piece.name,
        piece.key,
        piece.shape,
        span,
        piece.position,
        piece.command,
        via,
        split,
        piece.each,
    )


def through(value: ir.Value, via: tuple[ir.Read, ...]) -> ir.Value:
    """The value once it has come through more variables."""
    if not via:
        return value
    if len(value) == 1 and isinstance(only := value[0], ir.Text):  # a fast path for most values
        return (ir.Text(only.text, only.span, only.via[-MAX_HISTORY:] + via),)
    return tuple([copied(piece, piece.via[-MAX_HISTORY:] + via) for piece in value])


def cut(piece: ir.Text, start: int, end: int) -> ir.Text:
    """A part of some text, with the span of just that part where the source shows it as it is."""
    span = piece.span
    if span is not None and span.end - span.start == len(piece.text):
        span = Span(span.source, span.start + start, span.start + end)
    return ir.Text(piece.text[start:end], span, piece.via)
