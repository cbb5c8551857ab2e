"""Fields and lists of them: their shapes, and joining and merging them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from transpile.model.ir import shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.shapes import blurred, choose, copied, join_all, shape_of
from transpile.model.ir.splitting import with_arms

_SPECIAL = frozenset(BLANKS + "*?[(")
_JOINED_AT_ONCE = 16  # the last, unfinished chunk of a growing array is made anew each time

Fields = tuple[ir.Field, ...]


def unsplit(value: ir.Value) -> ir.Value:
    """A field's value as a variable holds it."""
    result: list[ir.Piece] = []
    for piece in value:
        if isinstance(piece, ir.Choice):
            piece = with_arms(piece, *_unsplit_arms(piece.then, piece.otherwise))
        elif not isinstance(piece, ir.Text) and piece.split:
            piece = copied(piece, piece.via, split=False)
        result.append(piece)
    return tuple(result)


@lru_cache(maxsize=4096)
def _unsplit_arms(then: ir.Value, otherwise: ir.Value) -> tuple[ir.Value, ir.Value]:
    return unsplit(then), unsplit(otherwise)


def is_single(field: ir.Field) -> bool:
    """Is it exactly one word wherever it is present, whatever the inputs?"""
    if field.many or field.glob:
        return False
    if field.text is not None:
        return True
    for piece in ir.pieces(field.value):
        if not isinstance(piece, (ir.Text, ir.Choice)) and piece.split:
            shape = piece.shape
            if shape.from_outside or shape.from_output or shape.written is None:
                return False
            if shape.written & _SPECIAL or piece.shape.may_be_empty:
                return False
    quoted = any(isinstance(piece, ir.Text) for piece in field.value)
    return quoted or not any(_may_vanish(piece) for piece in field.value)


def _may_vanish(piece: ir.Piece) -> bool:
    if not isinstance(piece, ir.Choice):
        return False
    return any(all(map(_may_vanish, arm)) for arm in (piece.then, piece.otherwise))


def word_shape(field: ir.Field) -> Shape:
    """The shape of each word that a field stands for."""
    shape = shape_of(field.value)
    if is_single(field):
        return shape
    only = field.value[0] if len(field.value) == 1 else None
    if isinstance(only, ir.Symbol) and field.many:
        return shape
    if isinstance(only, ir.Symbol) and only.each is not None:
        shape = only.each
        if shape.integer:
            return shape
        only = None
    bare = only is not None and not isinstance(only, (ir.Text, ir.Choice)) and only.split
    names_files = field.glob or shape.written is None or bool(shape.written & set("*?["))
    shape = blurred(shape, may_be_empty=not bare and not (field.glob and len(field.value) == 1))
    return replace(shape, from_outside=True) if names_files else shape


def each_shape(fields: Sequence[ir.Field]) -> Shape:
    if len(fields) > 2 * shapes.CHUNK:
        return join_all(map(_cached_shape, shapes.chunks(tuple(fields))))
    return join_all(map(word_shape, fields))


_cached_shape = lru_cache(maxsize=256)(each_shape)


def some_word(name: str, fields: Sequence[ir.Field]) -> ir.Symbol:
    """A symbol for any one of the words."""
    symbol = shapes.fresh(name, each_shape(fields))
    only = fields[0].value if len(fields) == 1 else ()
    if len(only) == 1 and isinstance(only[0], ir.Symbol) and only[0].name == "@":
        symbol.origin, symbol.name = only[0].origin, "@"
    return symbol


def any_words(name: str, shape: Shape) -> Fields:
    """A list of unknown length."""
    return (ir.Field((shapes.fresh(name, shape),), many=True),)


def argument(position: int) -> ir.Symbol:
    shape = replace(shapes.OUTSIDE, argument=position)
    return ir.Symbol(ir.Origin.ARGUMENT, str(position), f"${position}", shape)


def arguments_from(position: int) -> Fields:
    rest = ir.Symbol(ir.Origin.ARGUMENT, "@", f"$@{position}", shapes.OUTSIDE, position=position)
    return (ir.Field((rest,), many=True),)


def first_argument(field: ir.Field) -> int:
    """For a field that stands for the script's arguments: the number of the first. Otherwise 0."""
    only = field.value[0] if field.many else None
    return only.position if isinstance(only, ir.Symbol) else 0


def joined(fields: Sequence[ir.Field], separator: str = " ") -> ir.Value:
    if len(fields) <= 2 * shapes.CHUNK:
        return _joined_after(ir.NEVER, fields, separator)[0]
    value: list[ir.Piece] = []
    earlier = ir.NEVER
    for chunk in shapes.chunks(tuple(fields), _JOINED_AT_ONCE):
        more, earlier = _cached_joined(earlier, chunk, separator)
        value += more
    return tuple(value)


def _joined_after(
    earlier: ir.Condition, fields: Sequence[ir.Field], separator: str
) -> tuple[ir.Value, ir.Condition]:
    """`earlier` says when a word stands ahead of these. It is returned too, for the next."""
    value: list[ir.Piece] = []
    for field in fields:
        if field.text is not None and earlier is ir.ALWAYS and field.when is ir.ALWAYS:
            value += (ir.Text(separator), *field.value)
            continue
        word = unsplit(field.value)
        if field.many and isinstance(rest := word[0], ir.Symbol):
            shape = blurred(shapes.join(rest.shape, shapes.text_shape(separator)))
            shape = rest.shape if rest.origin is ir.Origin.ARGUMENT else shape
            word = (replace(rest, shape=shape),)
        gap = choose(earlier, (ir.Text(separator),), ())
        value += choose(field.when, gap + word, ())
        earlier = ir.any_of((earlier, field.when))
    return tuple(value), earlier


_cached_joined = lru_cache(maxsize=1024)(_joined_after)


def clear_caches() -> None:
    _unsplit_arms.cache_clear()
    _cached_shape.cache_clear()
    _cached_joined.cache_clear()


def merged(condition: ir.Condition, then: Fields, otherwise: Fields) -> Fields:
    """One list or the other."""
    head, tail = shapes.shared_ends(then, otherwise)
    ours, theirs = then[head : len(then) - tail], otherwise[head : len(otherwise) - tail]
    # A word that both lists have stays one field, or each `elif` would copy the list.
    places = {_origin(field): index for index, field in enumerate(theirs)}
    opposite = ir.negate(condition)
    middle: list[ir.Field] = []
    done = 0
    for field in ours:
        index = places.get(_origin(field), -1)
        if index < done:
            middle.append(_only_when(condition, field))
            continue
        middle += [_only_when(opposite, other) for other in theirs[done:index]]
        when = ir.either(condition, field.when, theirs[index].when)
        middle.append(field.with_value(field.value, when))
        done = index + 1
    middle += [_only_when(opposite, other) for other in theirs[done:]]
    return (*then[:head], *middle, *then[len(then) - tail :])


def _origin(field: ir.Field) -> object:
    """The same for a field and its copies under other conditions."""
    return field.value, field.word, field.many, field.glob, field.key


def _only_when(condition: ir.Condition, field: ir.Field) -> ir.Field:
    return field.with_value(field.value, ir.all_of((condition, field.when)))


def dropped(items: Fields, count: int) -> Fields | None:
    """A list without its first elements; None if it is not known where they end."""
    for index, item in enumerate(items):
        if index == count:
            return items[index:]
        if index == len(items) - 1 and item.when is ir.ALWAYS and (first := first_argument(item)):
            return arguments_from(first + count - index)
        if item.when is not ir.ALWAYS or not is_single(item):
            return None
    return ()


def shifted(items: Fields, count: int) -> Fields | None:
    """As `dropped`, if an unknown word is taken to be one word. Some may be absent."""
    for _ in range(min(count, len(items) + 1)):
        kept: list[ir.Field] = []
        gone = ir.NEVER  # when an earlier element was the first
        for index, item in enumerate(items):
            if gone is ir.ALWAYS:
                kept += items[index:]
                break
            if item.many:
                return None
            if gone is not ir.NEVER:
                kept.append(_only_when(gone, item))
            gone = ir.any_of((gone, item.when))
        items = tuple(kept)
    return items
