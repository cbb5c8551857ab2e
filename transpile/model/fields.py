"""Splits expanded words into fields, and works with lists of fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from operator import not_
from typing import cast

from transpile.model import shapes
from transpile.model.facts import Shape
from transpile.model.shapes import blurred, choose, copied, cut, join_all, shape_of, through
from transpile.model.values import (
    ALWAYS,
    NEVER,
    AnyOf,
    Choice,
    Condition,
    Field,
    Origin,
    Piece,
    Symbol,
    Text,
    Value,
    all_of,
    any_of,
    constant,
    either,
    negate,
    outer_leaves,
    pieces,
)
from transpile.regexes import regex
from transpile.syntax import nodes

BLANKS = " \t\n"
GLOB = regex(r"[*?]|\[.+]|[+@!]\(")
_BLANK = regex(r"[ \t\n]")
_WORD = regex(r"[^ \t\n]+")
_SPECIAL = frozenset(BLANKS + "*?[(")
_JOINED_AT_ONCE = 16  # the last, unfinished stretch of a growing array is made anew each time

Fields = tuple[Field, ...]


@dataclass(slots=True, eq=False)
class Fork:
    """A choice that decides where fields end."""

    condition: Condition
    then: Stream
    otherwise: Stream


# An expanded word before it is cut up. None ends a field; empty text keeps one from vanishing.
Stream = list[Piece | Fork | None]
_BRANCHING = frozenset((Fork, Choice))


def split(value: Value, ifs: str | None = BLANKS) -> Stream:
    """The stream of an unquoted expansion. IFS is None if it is not known."""
    if ifs != BLANKS:
        return _split_at(value, ifs)
    stream: Stream = []
    for piece in _with_certain_gaps(value) if len(value) > 2 else value:
        if type(piece) is Text:
            text = piece.text
            if text == " ":
                stream.append(None)
            elif " " in text or "\n" in text or "\t" in text:
                stream += _words_of(piece)
            elif text:
                stream.append(piece)
        elif not isinstance(piece, Choice):
            stream.append(copied(piece, piece.via, split=True))
        elif (arms := _unbroken(piece.then, piece.otherwise)) and any(arms):
            stream.append(_with_arms(piece, *arms))
        else:
            then = split(through(piece.then, piece.via))
            otherwise = split(through(piece.otherwise, piece.via))
            stream += fork(piece.condition, then, otherwise, piece.shape)
    return stream


def _words_of(piece: Text) -> Stream:
    """The stream of text that holds blanks."""
    text = piece.text
    stream: Stream = [None] if text[0] in BLANKS else []
    for found in _WORD.finditer(text):
        stream += (cut(piece, *found.span()), None)
    return stream if text[-1] in BLANKS else stream[:-1]


@lru_cache(maxsize=4096)  # a setting is chosen once, and expanded in many places
def _unbroken(then: Value, otherwise: Value) -> tuple[Value, Value] | None:
    """The arms of a choice as they stand in a stream, if no field ends inside them."""
    arms: tuple[list[Piece], list[Piece]] = [], []
    for arm, kept in zip((then, otherwise), arms, strict=True):
        for piece in arm:
            if isinstance(piece, Text) and _BLANK.search(piece.text):
                return None
            if isinstance(piece, Choice) and _unbroken(piece.then, piece.otherwise) is None:
                return None
        kept += cast(Value, split(arm))
    return tuple(arms[0]), tuple(arms[1])


def _with_arms(old: Choice, then: Value, otherwise: Value) -> Choice:
    return Choice(old.condition, then, otherwise, old.shape, old.size, old.via, old.depth)


def _with_certain_gaps(value: Value) -> Value:
    """`joined` puts a blank ahead of a word only where another word precedes it.

    Behind a blank, one more would not change the fields. With it, each word is seen to begin one.
    """
    if Choice not in map(type, value):
        return value
    result = list(value)
    # Since the last blank, there is text where one of these holds.
    before: tuple[Condition, ...] | None = None
    for index, piece in enumerate(value):
        if isinstance(piece, Text):
            before = before if not piece.text else () if piece.text[-1] in BLANKS else None
        elif before is None or not isinstance(piece, Choice) or piece.otherwise:
            before = None
        elif _is_gap(piece, before):
            result[index], before = piece.then[0], ()
        elif piece.then and isinstance(gap := piece.then[0], Choice) and _is_gap(gap, before):
            result[index] = _with_arms(piece, (gap.then[0], *piece.then[1:]), ())
            before = gap.condition, piece.condition
        else:
            before = None if before else (piece.condition,)
    return tuple(result)


def _is_gap(choice: Choice, before: tuple[Condition, ...]) -> bool:
    condition = choice.condition
    covers = before == (condition,) or (
        isinstance(condition, AnyOf) and before == condition.operands
    )
    return (
        covers and not choice.otherwise and constant(choice.then) == " " and len(choice.then) == 1
    )


def _split_at(value: Value, ifs: str | None) -> Stream:
    shape = shape_of(value)
    if ifs is None or not all(isinstance(piece, Text) for piece in value) or set(ifs) & set(BLANKS):
        if ifs is not None and shape.constants and not set(ifs) & set("".join(shape.constants)):
            return [piece for piece in value if not isinstance(piece, Text) or piece.text]
        words = shapes.fresh("...", blurred(shape))
        words.split, words.each = True, words.shape
        return [words]
    stream: Stream = []
    for piece in value:
        assert isinstance(piece, Text)
        start = 0
        for index, character in enumerate(piece.text):
            if character in ifs:
                stream += [cut(piece, start, index), None]
                start = index + 1
        if start < len(piece.text):
            stream.append(cut(piece, start, len(piece.text)))
    return stream


def fork(
    condition: Condition, then: Stream, otherwise: Stream, shape: Shape | None = None
) -> Stream:
    if condition is ALWAYS or condition is NEVER:
        return then if condition is ALWAYS else otherwise
    if None in then or None in otherwise or Fork in map(type, then + otherwise):
        return [Fork(condition, then, otherwise)]
    return list(choose(condition, cast(Value, tuple(then)), cast(Value, tuple(otherwise)), shape))


def cut_up(stream: Stream, word: nodes.Word | None, globs: bool = False) -> list[Field]:
    """The fields of a stream. `globs` says that some of its unquoted text may be a pattern."""
    cutter = _Cutter(word)
    cutter.flush(cutter.walk(stream, ALWAYS, (), True), ALWAYS)
    for field in cutter.fields if globs else ():
        text = "".join(p.text if isinstance(p, Text) else "_" for p in outer_leaves(field.value))
        field.glob = GLOB.search(text) is not None
    return cutter.fields


class _Cutter:
    def __init__(self, word: nodes.Word | None) -> None:
        self.word = word
        self.fields: list[Field] = []

    def flush(self, value: Value, when: Condition) -> None:
        while len(value) == 1 and isinstance(only := value[0], Choice):
            if only.then and only.otherwise:
                break
            when = all_of((when, only.condition if only.then else negate(only.condition)))
            value = through(only.then or only.otherwise, only.via)
        if value:
            self.fields.append(Field(value, when, self.word))

    def walk(self, stream: Stream, when: Condition, pending: Value, closed: bool) -> Value:
        """Returns the unfinished last field. `closed` says that a field ends after the stream."""
        if closed and not pending and _BRANCHING.isdisjoint(map(type, stream)):
            runs = groupby(stream, bool)  # pieces are true, and the ends between them false
            values = cast("list[Value]", [tuple(run) for filled, run in runs if filled])
            self.fields += [Field(value, when, self.word) for value in values]
            return ()
        ends = _ends_before(stream, closed)
        current = list(pending)
        for index, item in enumerate(stream):
            if current and ends[index]:
                self.flush(tuple(current), when)
                current = []
            if isinstance(item, Fork):
                start, closes, holds = tuple(current), ends[index + 1], item.condition
                then = otherwise = start
                if item.then or (start and closes):
                    then = self.walk(item.then, all_of((when, holds)), start, closes)
                if item.otherwise or (start and closes):
                    fails = all_of((when, negate(holds)))
                    otherwise = self.walk(item.otherwise, fails, start, closes)
                current = list(choose(holds, then, otherwise))
            elif item is not None:
                current.append(item)
        if not closed:
            return tuple(current)
        self.flush(tuple(current), when)
        return ()


def _ends_before(stream: Stream, closed: bool) -> list[bool]:
    """For each place in a stream: does a field end there on all paths?"""
    if Fork not in map(type, stream):
        return [*map(not_, stream), closed]  # pieces are true
    ends = [closed]
    for item in reversed(stream):
        if isinstance(item, Fork):
            ends.append(_opens(item.then, ends[-1]) and _opens(item.otherwise, ends[-1]))
        else:
            ends.append(item is None)
    return ends[::-1]


def _opens(stream: Stream, closed: bool) -> bool:
    return (
        _ends_before(stream, closed)[0]
        if stream and isinstance(stream[0], Fork)
        else (stream[0] is None if stream else closed)
    )


def unsplit(value: Value) -> Value:
    """A field's value as a variable holds it."""
    if len(value) == 1 and type(value[0]) is Text:
        return value
    result: list[Piece] = []
    for piece in value:
        if isinstance(piece, Choice):
            piece = _with_arms(piece, *_unsplit_arms(piece.then, piece.otherwise))
        elif not isinstance(piece, Text) and piece.split:
            piece = copied(piece, piece.via, split=False)
        result.append(piece)
    return tuple(result)


@lru_cache(maxsize=4096)
def _unsplit_arms(then: Value, otherwise: Value) -> tuple[Value, Value]:
    return unsplit(then), unsplit(otherwise)


def is_single(field: Field) -> bool:
    """Is it exactly one word wherever it is present, whatever the inputs?"""
    if field.many or field.glob:
        return False
    if field.text is not None:
        return True
    for piece in pieces(field.value):
        if not isinstance(piece, Text | Choice) and piece.split:
            shape = piece.shape
            if shape.from_outside or shape.from_output or shape.written is None:
                return False
            if shape.written & _SPECIAL or piece.shape.may_be_empty:
                return False
    quoted = any(isinstance(piece, Text) for piece in field.value)
    return quoted or not any(_may_vanish(piece) for piece in field.value)


def _may_vanish(piece: Piece) -> bool:
    if not isinstance(piece, Choice):
        return False
    return any(all(map(_may_vanish, arm)) for arm in (piece.then, piece.otherwise))


def word_shape(field: Field) -> Shape:
    """The shape of each word that a field stands for."""
    shape = shape_of(field.value)
    if is_single(field):
        return shape
    only = field.value[0] if len(field.value) == 1 else None
    if isinstance(only, Symbol) and field.many:
        return shape
    if isinstance(only, Symbol) and only.each is not None:
        shape = only.each
        if shape.integer:
            return shape
        only = None
    bare = only is not None and not isinstance(only, Text | Choice) and only.split
    names_files = field.glob or shape.written is None or bool(shape.written & set("*?["))
    shape = blurred(shape, may_be_empty=not bare and not (field.glob and len(field.value) == 1))
    return replace(shape, from_outside=True) if names_files else shape


def each_shape(fields: Sequence[Field]) -> Shape:
    if len(fields) > 2 * shapes.STRETCH:
        return join_all(map(_remembered_shape, shapes.stretches(tuple(fields))))
    return join_all(map(word_shape, fields))


_remembered_shape = lru_cache(maxsize=256)(each_shape)


def some_word(name: str, fields: Sequence[Field]) -> Symbol:
    """A symbol for any one of the words."""
    symbol = shapes.fresh(name, each_shape(fields))
    only = fields[0].value if len(fields) == 1 else ()
    if len(only) == 1 and isinstance(only[0], Symbol) and only[0].name == "@":
        symbol.origin, symbol.name = only[0].origin, "@"
    return symbol


def any_words(name: str, shape: Shape) -> Fields:
    """A list of unknown length."""
    return (Field((shapes.fresh(name, shape),), many=True),)


def argument(position: int) -> Symbol:
    shape = replace(shapes.OUTSIDE, argument=position)
    return Symbol(Origin.ARGUMENT, str(position), f"${position}", shape)


def arguments_from(position: int) -> Fields:
    rest = Symbol(Origin.ARGUMENT, "@", f"$@{position}", shapes.OUTSIDE, position=position)
    return (Field((rest,), many=True),)


def first_argument(field: Field) -> int:
    """For a field that stands for the script's arguments: the number of the first. Otherwise 0."""
    only = field.value[0] if field.many else None
    return only.position if isinstance(only, Symbol) else 0


def joined(fields: Sequence[Field], separator: str = " ") -> Value:
    if len(fields) <= 2 * shapes.STRETCH:
        return _joined_after(NEVER, fields, separator)[0]
    value: list[Piece] = []
    earlier = NEVER
    for stretch in shapes.stretches(tuple(fields), _JOINED_AT_ONCE):
        more, earlier = _remembered_joined(earlier, stretch, separator)
        value += more
    return tuple(value)


def _joined_after(
    earlier: Condition, fields: Sequence[Field], separator: str
) -> tuple[Value, Condition]:
    """`earlier` says when a word stands ahead of these. It is returned too, for the next."""
    value: list[Piece] = []
    blank = Text(separator)
    for field in fields:
        if field.text is not None and earlier is ALWAYS and field.when is ALWAYS:
            value += (blank, *field.value)
            continue
        word = unsplit(field.value)
        if field.many and isinstance(rest := word[0], Symbol):
            shape = blurred(shapes.join(rest.shape, shapes.text_shape(separator)))
            shape = rest.shape if rest.origin is Origin.ARGUMENT else shape
            word = (replace(rest, shape=shape),)
        gap = choose(earlier, (Text(separator),), ())
        if earlier is ALWAYS and field.when is ALWAYS:
            value += gap + word
            continue
        value += choose(field.when, gap + word, ())
        earlier = any_of((earlier, field.when))
    return tuple(value), earlier


_remembered_joined = lru_cache(maxsize=1024)(_joined_after)


def forget_stretches() -> None:
    _unbroken.cache_clear()
    _unsplit_arms.cache_clear()
    _remembered_shape.cache_clear()
    _remembered_joined.cache_clear()


def merged(condition: Condition, then: Fields, otherwise: Fields) -> Fields:
    """One list or the other."""
    head, tail = shapes.shared_ends(then, otherwise)
    ours, theirs = then[head : len(then) - tail], otherwise[head : len(otherwise) - tail]
    # A word that both lists have stays one field, or each `elif` would copy the list.
    places = {_origin(field): index for index, field in enumerate(theirs)}
    opposite = negate(condition)
    middle: list[Field] = []
    done = 0
    for field in ours:
        index = places.get(_origin(field), -1)
        if index < done:
            middle.append(_only_when(condition, field))
            continue
        middle += [_only_when(opposite, other) for other in theirs[done:index]]
        when = either(condition, field.when, theirs[index].when)
        middle.append(field.with_value(field.value, when))
        done = index + 1
    middle += [_only_when(opposite, other) for other in theirs[done:]]
    return (*then[:head], *middle, *then[len(then) - tail :])


def _origin(field: Field) -> object:
    """The same for a field and its copies under other conditions."""
    return field.value, field.word, field.many, field.glob, field.key


def _only_when(condition: Condition, field: Field) -> Field:
    return field.with_value(field.value, all_of((condition, field.when)))


def dropped(items: Fields, count: int) -> Fields | None:
    """A list without its first elements; None if it is not known where they end."""
    for index, item in enumerate(items):
        if index == count:
            return items[index:]
        if index == len(items) - 1 and item.when is ALWAYS and (first := first_argument(item)):
            return arguments_from(first + count - index)
        if item.when is not ALWAYS or not is_single(item):
            return None
    return ()
