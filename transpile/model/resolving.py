"""The work that the paths of one job have in common, done once.

Pieces compare by identity. Each step here gives the same objects for the same arguments, so paths
that agree about a word end up sharing it, and the later steps find it again by a cheap lookup.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from transpile.model import operations
from transpile.model.fields import cut_up, split
from transpile.model.shapes import through
from transpile.model.values import (
    ALWAYS,
    Choice,
    Condition,
    Field,
    Operation,
    Piece,
    Symbol,
    Text,
    Value,
    constant,
)

Key = TypeVar("Key")
Result = TypeVar("Result")


class Memo(dict[Key, Result]):
    """A function's results, each worked out when it is first looked up."""

    def __init__(self, compute: Callable[[Key], Result]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Result:
        result = self[key] = self._compute(key)
        return result


def identity(value: Value) -> object:
    """Equal for values that must be equal."""
    text = constant(value)
    if text is not None:
        return text
    parts: list[object] = []
    for piece in value:
        if isinstance(piece, Symbol):
            parts.append((piece.key,))
        elif isinstance(piece, Operation):
            same = piece.operator == "arith"
            keys = tuple(map(identity, piece.operands))
            parts += keys[0] if same and isinstance(keys[0], tuple) else [(piece.operator, keys)]
        elif isinstance(piece, Choice):
            parts.append(piece)
        elif piece.text:
            parts.append(piece.text)
    return tuple(parts)


def arm(taken: tuple[Choice, bool]) -> Value:
    """Last piece first, as a stack takes them."""
    choice, holds = taken
    return through(choice.then if holds else choice.otherwise, choice.via)[::-1]


def applied(resolved: tuple[Operation, tuple[Value, ...]]) -> tuple[Piece, object]:
    """An operation on resolved operands, with its identity if it is still an operation."""
    piece, operands = resolved
    (result,) = through(operations.apply(piece.operator, operands, piece.span), piece.via)
    if not isinstance(result, Operation):
        return result, None
    result.split = piece.split
    return result, identity((result,))


def known_as(bound: tuple[Piece, str]) -> Text:
    piece, text = bound
    return Text(text, None, piece.via)


def plain_words(fields: tuple[Field, ...]) -> list[tuple[Condition, Field | list[Field]]]:
    """The fields, with each run of plain text under one condition as a list of finished words."""
    runs: list[tuple[Condition, Field | list[Field]]] = []
    for field in fields:
        value, when = field.value, field.when
        if not field.text or (len(value) > 1 and not all([constant((one,)) for one in value])):
            runs.append((when, field))
            continue
        word = field if when is ALWAYS else field.with_value(value, ALWAYS)
        if runs and runs[-1][0] is when and isinstance(run := runs[-1][1], list):
            run.append(word)
        else:
            runs.append((when, [word]))
    return runs


def words(resolved: tuple[Field, Value, tuple[int, ...]]) -> list[Field]:
    """What a field gives with a resolved value, whose pieces at some places are yet to be split."""
    field, value, unsplit = resolved
    if len(value) == 1 and not unsplit:
        return [field.with_value(value, ALWAYS)]
    stream = [
        item
        for index, piece in enumerate(value)
        for item in (split((piece,)) if index in unsplit else (piece,))
    ]
    found = []
    for word in cut_up(stream, field.word):
        kept = tuple([piece for piece in word.value if not isinstance(piece, Text) or piece.text])
        found.append(field.with_value(kept or word.value[:1], word.when))
    return found
