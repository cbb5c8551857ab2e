"""Statements that only some recipes run."""

from collections.abc import Collection, Sequence

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.field_uses import first_field
from transpile.rewrite.fold.merging.table import FamilyTable
from transpile.rewrite.fold.outline import Body, ColumnRead, Part, Phrase, Statement
from transpile.rewrite.fold.recipes import FieldKind


def branches(
    arms: Sequence[tuple[ValueColumn, Sequence[Statement]]], otherwise: Sequence[Statement] = ()
) -> Statement:
    """An `if` that runs the first arm whose column has a value."""
    parts: list[Part] = []
    for column, statements in arms:
        test = Phrase((ColumnRead(column, quoted=True),))
        body = Body(tuple(statements), column)
        parts += ["elif [ -n " if parts else "if [ -n ", test, " ]; then", body]
    if otherwise:
        parts += ["else", Body(tuple(otherwise))]
    return Statement((*parts, "fi"))


def guard_of(
    statements: Sequence[Statement],
    having: Collection[int],
    among: Collection[int],
    label: str,
    table: FamilyTable,
) -> ValueColumn:
    """A switch, unless one statement has a field of its own that can say so, as `tee LOG` has."""
    column = first_field(statements[0].parts) if len(statements) == 1 else None
    is_own = column and not table.is_setting(column) and column.values.keys() == set(having)
    if not (column and is_own and all(column.values.values())):
        return table.switch(having, among, label)
    column.kind = FieldKind.OPTIONAL
    column.values = {number: column.values.get(number) for number in among}
    return column
