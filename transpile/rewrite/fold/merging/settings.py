"""Gives back their variables to the settings that a whole family shares."""

from dataclasses import replace

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.merging.table import FamilyTable, Slot, starts_paragraph
from transpile.rewrite.fold.outline import Body, ColumnRead, Constant, Phrase, Quoting, Statement


class SharedSettings:
    """Whether a setting is shared, a field or unused shows only when all its reads are merged."""

    def __init__(self, table: FamilyTable) -> None:
        self._table = table
        self._reserved: dict[
            int, tuple[ValueColumn | None, Slot]
        ] = {}  # by the id of its statement

    def reserve(self, slot: Slot, may_assign: bool) -> Statement:
        """A statement that holds its place."""
        statement = replace(next(iter(slot.values())), starts_paragraph=starts_paragraph(slot))
        name, table = statement.variable, self._table
        column = table.setting(name)
        is_free = may_assign and name not in table.names and not column.setting
        if is_free:
            column.setting = name
        self._reserved[id(statement)] = column if is_free else None, slot
        return statement

    def filled_in(self, body: Body) -> Body:
        statements = []
        has_gap = False
        for statement in body.statements:
            has_gap |= statement.starts_paragraph
            kept = self._assignment(statement) if id(statement) in self._reserved else statement
            if kept:
                statements.append(replace(kept, starts_paragraph=has_gap))
                has_gap = False
        return Body(tuple(statements))

    def drop(self, slot: Slot) -> None:
        for number, one in slot.items():
            column = self._table.setting(one.variable)
            self._table.give_comments({number: one.remarks}, column)
            if not self._table.members[number].setting_reads.get(one.variable):
                self._table.unread[number].append(one)

    def _assignment(self, statement: Statement) -> Statement | None:
        (column, slot), table = self._reserved[id(statement)], self._table
        remarks = {number: one.remarks for number, one in slot.items()}
        is_same = len(slot) == len(table.members) and len({one.parts for one in slot.values()}) == 1
        is_used = any(table.members[at].setting_reads.get(statement.variable) for at in slot)
        if column is None or not (column.reads or is_same and not is_used):
            self.drop(slot)
            return None
        if column.is_field:
            column.comments = table.sort_comments(remarks, column).lines
            return None
        if column.reads:
            value = Phrase((ColumnRead(column, quoted=True, is_early=True),), Quoting.VALUE)
            statement = replace(statement, parts=(*statement.parts[:-1], value))
        return replace(statement, remarks=table.sort_comments(remarks, statement.variable))


def own_value(statement: Statement) -> Phrase:
    """What it assigns. A setting's value is one column with the reads of that setting."""
    value = statement.value
    assert value
    if not statement.is_setting:
        return value
    return replace(value, pieces=(Constant(value.text or "", True, statement.variable),))
