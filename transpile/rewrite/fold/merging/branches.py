"""Statements that only some recipes run."""

from collections.abc import Sequence

from transpile.rewrite.fold.columns import Column
from transpile.rewrite.fold.outline import Body, ColumnRead, Part, Phrase, Statement


def branches(
    arms: Sequence[tuple[Column, Sequence[Statement]]], otherwise: Sequence[Statement] = ()
) -> Statement:
    """An `if` that runs the first arm whose column has a value."""
    parts: list[Part] = []
    for column, statements in arms:
        test = Phrase((ColumnRead(column, quoted=True),))
        parts += ["elif [ -n " if parts else "if [ -n ", test, " ]; then", Body(tuple(statements))]
    if otherwise:
        parts += ["else", Body(tuple(otherwise))]
    return Statement((*parts, "fi"))
