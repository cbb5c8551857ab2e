"""Where a merged script reads each field, and under which switches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.outline import (
    ArgumentList,
    Body,
    ColumnRead,
    ColumnTemplate,
    Computed,
    Constant,
    Fallback,
    Guarded,
    HereText,
    Part,
    Phrase,
)


class FieldUse(NamedTuple):
    piece: ColumnRead | Fallback | ColumnTemplate
    guards: frozenset[ValueColumn]  # those that have to be on


def field_uses(body: Body) -> dict[ValueColumn, list[FieldUse]]:
    uses = defaultdict(list)
    for use in _uses([body], frozenset()):
        uses[use.piece.column].append(use)
    return uses


def first_field(parts: Iterable[Part]) -> ValueColumn | None:
    """The first column in merged phrases that is a field."""
    uses = _uses((one for one in parts if isinstance(one, Phrase)), frozenset())
    return next((one.piece.column for one in uses if one.piece.column.is_field), None)


def _uses(parts: Iterable[Part], guards: frozenset[ValueColumn]) -> Iterator[FieldUse]:
    for part in parts:
        if isinstance(part, Body):
            inner = guards | {part.guard} if part.guard else guards
            for statement in part.statements:
                yield from _uses(statement.parts, inner)
        elif isinstance(part, ArgumentList):
            for one in part.arguments:
                if isinstance(one, Guarded):
                    yield from _uses(one.argument.values, guards | {one.column})
                else:
                    yield from _uses(one.values, guards)
        elif isinstance(part, HereText):
            yield from _uses([part.text], guards)
        elif isinstance(part, Phrase):
            yield from _uses_in_phrase(part, guards)


def _uses_in_phrase(phrase: Phrase, guards: frozenset[ValueColumn]) -> Iterator[FieldUse]:
    for piece in phrase.pieces:
        if isinstance(piece, Computed):
            yield from _uses(piece.parts, guards)
        elif not isinstance(piece, Constant):
            yield FieldUse(piece, guards)
        if isinstance(piece, Fallback):
            yield from _uses_in_phrase(piece.phrase, guards)
