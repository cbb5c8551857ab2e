"""Splits expanded words into fields."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import cast

from transpile.model.ir import shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.shapes import blurred, choose, copied, cut, shape_of, through
from transpile.syntax import nodes

GLOB = re.compile(r"[*?]|\[.+]|[+@!]\(")
_BLANK = re.compile(r"[ \t\n]")
_WORD = re.compile(r"[^ \t\n]+")
_UNBRANCHED = frozenset((ir.Text, ir.Symbol, ir.Operation))


@dataclass(slots=True, eq=False)
class Fork:
    """A choice that decides where fields end."""

    condition: ir.Condition
    then: Stream
    otherwise: Stream


# An expanded word before it is cut up. None ends a field; empty text keeps one from vanishing.
Stream = list[ir.Piece | Fork | None]


def split(value: ir.Value, ifs: str | None = BLANKS) -> Stream:
    """The stream of an unquoted expansion. IFS is None if it is not known."""
    if ifs != BLANKS:
        return _split_at(value, ifs)
    stream: Stream = []
    for piece in _with_certain_gaps(value) if len(value) > 2 else value:
        if isinstance(piece, ir.Text):
            if piece.text == " ":  # between the words of a joined list
                stream.append(None)
            elif _BLANK.search(piece.text):
                stream += _words_of(piece)
            elif piece.text:
                stream.append(piece)
        elif not isinstance(piece, ir.Choice):
            stream.append(copied(piece, piece.via, split=True))
        elif (arms := _unbroken(piece.then, piece.otherwise)) and any(arms):
            stream.append(with_arms(piece, *arms))
        else:
            then = split(through(piece.then, piece.via))
            otherwise = split(through(piece.otherwise, piece.via))
            stream += fork(piece.condition, then, otherwise, piece.shape)
    return stream


def _words_of(piece: ir.Text) -> Stream:
    """The stream of text that holds blanks."""
    text = piece.text
    stream: Stream = [None] if text[0] in BLANKS else []
    for found in _WORD.finditer(text):
        stream += (cut(piece, *found.span()), None)
    return stream if text[-1] in BLANKS else stream[:-1]


@lru_cache(maxsize=4096)  # a setting is chosen once, and expanded in many places
def _unbroken(then: ir.Value, otherwise: ir.Value) -> tuple[ir.Value, ir.Value] | None:
    """The arms of a choice as they stand in a stream, if no field ends inside them."""
    arms: tuple[list[ir.Piece], list[ir.Piece]] = [], []
    for arm, kept in zip((then, otherwise), arms, strict=True):
        for piece in arm:
            if isinstance(piece, ir.Text) and _BLANK.search(piece.text):
                return None
            if isinstance(piece, ir.Choice) and _unbroken(piece.then, piece.otherwise) is None:
                return None
        kept += cast(ir.Value, split(arm))
    return tuple(arms[0]), tuple(arms[1])


def with_arms(old: ir.Choice, then: ir.Value, otherwise: ir.Value) -> ir.Choice:
    return ir.Choice(old.condition, then, otherwise, old.shape, old.size, old.via, old.depth)


def _with_certain_gaps(value: ir.Value) -> ir.Value:
    """Make the blanks unconditional that `fields.joined` put between optional words.

    A second blank in a row changes no field, and with it each word plainly starts a field.
    """
    if ir.Choice not in map(type, value):
        return value
    result = list(value)
    # Since the last blank, there is text where one of these holds.
    before: tuple[ir.Condition, ...] | None = None
    for index, piece in enumerate(value):
        if isinstance(piece, ir.Text):
            before = before if not piece.text else () if piece.text[-1] in BLANKS else None
        elif before is None or not isinstance(piece, ir.Choice) or piece.otherwise:
            before = None
        elif _is_gap(piece, before):
            result[index], before = piece.then[0], ()
        elif piece.then and isinstance(gap := piece.then[0], ir.Choice) and _is_gap(gap, before):
            result[index] = with_arms(piece, (gap.then[0], *piece.then[1:]), ())
            before = gap.condition, piece.condition
        else:
            before = None if before else (piece.condition,)
    return tuple(result)


def _is_gap(choice: ir.Choice, before: tuple[ir.Condition, ...]) -> bool:
    condition = choice.condition
    covers = before == (condition,) or (
        isinstance(condition, ir.AnyOf) and before == condition.operands
    )
    return (
        covers
        and not choice.otherwise
        and ir.constant(choice.then) == " "
        and len(choice.then) == 1
    )


def _split_at(value: ir.Value, ifs: str | None) -> Stream:
    shape = shape_of(value)
    if (
        ifs is None
        or not all(isinstance(piece, ir.Text) for piece in value)
        or set(ifs) & set(BLANKS)
    ):
        if ifs is not None and shape.constants and not set(ifs) & set("".join(shape.constants)):
            return [piece for piece in value if not isinstance(piece, ir.Text) or piece.text]
        words = shapes.fresh("...", blurred(shape))
        words.split, words.each = True, words.shape
        return [words]
    stream: Stream = []
    for piece in value:
        assert isinstance(piece, ir.Text)
        start = 0
        for index, character in enumerate(piece.text):
            if character in ifs:
                stream += [cut(piece, start, index), None]
                start = index + 1
        if start < len(piece.text):
            stream.append(cut(piece, start, len(piece.text)))
    return stream


def fork(
    condition: ir.Condition, then: Stream, otherwise: Stream, shape: Shape | None = None
) -> Stream:
    if condition is ir.ALWAYS or condition is ir.NEVER:
        return then if condition is ir.ALWAYS else otherwise
    if None in then or None in otherwise or Fork in map(type, then + otherwise):
        return [Fork(condition, then, otherwise)]
    return list(
        choose(condition, cast(ir.Value, tuple(then)), cast(ir.Value, tuple(otherwise)), shape)
    )


def cut_up(stream: Stream, word: nodes.Word | None, globs: bool = False) -> list[ir.Field]:
    """The fields of a stream. `globs` says that some of its unquoted text may be a pattern."""
    if stream and not globs and _UNBRANCHED.issuperset(map(type, stream)):  # as most words are
        return [ir.Field(cast(ir.Value, tuple(stream)), ir.ALWAYS, word)]
    cutter = _Cutter(word)
    cutter.flush(cutter.walk(stream, ir.ALWAYS, (), True), ir.ALWAYS)
    for field in cutter.fields if globs else ():
        text = "".join(
            p.text if isinstance(p, ir.Text) else "_" for p in ir.outer_leaves(field.value)
        )
        field.glob = GLOB.search(text) is not None
    return cutter.fields


class _Cutter:
    def __init__(self, word: nodes.Word | None) -> None:
        self.word = word
        self.fields: list[ir.Field] = []

    def flush(self, value: ir.Value, when: ir.Condition) -> None:
        while len(value) == 1 and isinstance(only := value[0], ir.Choice):
            if only.then and only.otherwise:
                break
            when = ir.all_of((when, only.condition if only.then else ir.negate(only.condition)))
            value = through(only.then or only.otherwise, only.via)
        if value:
            self.fields.append(ir.Field(value, when, self.word))

    def walk(self, stream: Stream, when: ir.Condition, pending: ir.Value, closed: bool) -> ir.Value:
        """Returns the unfinished last field. `closed` says that a field ends after the stream."""
        if closed and not pending and {Fork, ir.Choice}.isdisjoint(map(type, stream)):
            # A fast path for text with no branches. Pieces are true, and the ends between false.
            values = [tuple(run) for filled, run in groupby(stream, bool) if filled]
            self.fields += [
                ir.Field(value, when, self.word) for value in cast("list[ir.Value]", values)
            ]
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
                    then = self.walk(item.then, ir.all_of((when, holds)), start, closes)
                if item.otherwise or (start and closes):
                    fails = ir.all_of((when, ir.negate(holds)))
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
    ends = [closed]
    for item in reversed(stream):
        if isinstance(item, Fork):
            ends.append(_opens(item.then, ends[-1]) and _opens(item.otherwise, ends[-1]))
        else:
            ends.append(item is None)
    return ends[::-1]


def _opens(stream: Stream, closed: bool) -> bool:
    """Does a field end at the start of a stream, on all paths?"""
    if stream and isinstance(stream[0], Fork):
        return _ends_before(stream, closed)[0]
    return stream[0] is None if stream else closed


def clear_caches() -> None:
    _unbroken.cache_clear()
