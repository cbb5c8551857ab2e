"""The statements of a family as one script."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from transpile.rewrite.fold.columns import Column
from transpile.rewrite.fold.merging.alignment import align, variants
from transpile.rewrite.fold.merging.branches import branches
from transpile.rewrite.fold.merging.exports import move_rare_exports
from transpile.rewrite.fold.merging.lists import ListMerger
from transpile.rewrite.fold.merging.phrases import first_field, merge_phrases, optional_phrase
from transpile.rewrite.fold.merging.table import RecipeTable
from transpile.rewrite.fold.outline import (
    LAUNCH,
    ArgumentList,
    Body,
    ColumnRead,
    Constant,
    HereText,
    Part,
    Phrase,
    Placing,
    Quoting,
    Statement,
    statements_in,
)
from transpile.rewrite.fold.recipes import APPLY_ENV

Slot = dict[int, Statement]  # by the script's number


class ScriptMerger:
    def __init__(self, table: RecipeTable) -> None:
        self._table = table
        self._main_lists = [_main_list(one.body) for one in table.members]
        self._has_options_list = False
        self._waiting: dict[int, tuple[Column, Slot]] = {}  # settings, by the id of their statement
        self.dropped: list[tuple[int, Statement]] = []  # assignments that nothing reads
        self.branch_lines: dict[
            frozenset[int], int
        ] = {}  # statements, by the scripts that run them

    def script(self) -> Body:
        bodies = {number: one.body for number, one in enumerate(self._table.members)}
        merged = self._body(bodies, is_top=True)
        statements: list[Statement] = []
        has_gap = False
        for statement in merged.statements:
            has_gap |= statement.starts_paragraph
            if id(statement) not in self._waiting or (statement := self._setting(statement)):
                statements.append(replace(statement, starts_paragraph=has_gap))
                has_gap = False
        return Body(tuple(statements))

    def _body(self, bodies: Mapping[int, Body], is_top: bool = False) -> Body:
        slots = align(
            {number: body.statements for number, body in bodies.items()},
            lambda one: one.role,
            _spelling,
            lambda first, second: first.footprint.conflicts_with(second.footprint),
        )
        self._check_last_status(slots, bodies)
        env_place = move_rare_exports(slots, self._table) if is_top else None
        among = list(bodies)
        merged: list[tuple[frozenset[int] | None, str, list[Statement]]] = []
        for place, slot in enumerate(slots):
            if place == env_place:
                merged.append((None, "", [Statement((APPLY_ENV,))]))
            # A sourced file could see a variable that its script never had.
            exposed = {
                at for later in slots[place:] for at in later if later[at].footprint.is_barrier
            }
            is_hidden = is_top and exposed <= slot.keys() and place < len(slots) - 1
            merged += self._slot(slot, among, is_hidden)
        statements: list[Statement] = []
        for having, run in groupby(merged, lambda one: one[0]):
            _, labels, lists = zip(*run, strict=True)
            inner = [statement for one in lists for statement in one]
            if having is None:
                statements += inner
                continue
            switch = self._table.switch(having, among, *labels, shared=True)
            self._count(having, inner)
            statements.append(_as_paragraph(branches([(switch, inner)]), inner[0]))
        return Body(tuple(statements))

    def _count(self, having: Collection[int], statements: Sequence[Statement]) -> None:
        key, size = frozenset(having), len(statements_in(Body(tuple(statements))))
        self.branch_lines[key] = self.branch_lines.get(key, 0) + size

    def _check_last_status(self, slots: Sequence[Slot], bodies: Mapping[int, Body]) -> None:
        """A branch that is not taken ends with status 0, and would hide that of the last command."""
        last = slots[-1] if slots else {}
        early = [
            number
            for number, body in bodies.items()
            if number not in last and body.statements and not body.statements[-1].succeeds
        ]
        for number in early if len(early) <= len(last) else last:
            self._table.misfits[number] = "it ends with another command than its near-copies"

    def _slot(
        self, slot: Slot, among: Sequence[int], is_hidden: bool
    ) -> list[tuple[frozenset[int] | None, str, list[Statement]]]:
        """Its statements, with the scripts that run them unless all do."""
        first = next(iter(slot.values()), None)
        if first is None:
            return []
        name, table = first.variable, self._table
        is_shared = len(slot) == len(among) and len({one.parts for one in slot.values()}) == 1
        if all(one.is_setting and not one.is_needed for one in slot.values()):
            return [(None, "", [self._reserve_setting(slot, is_hidden)])]
        if not is_shared and not all(one.is_needed for one in slot.values()):
            self._drop({number: one for number, one in slot.items() if not one.is_needed})
            return self._slot(
                {at: one for at, one in slot.items() if one.is_needed}, among, is_hidden
            )
        before, merged_list = self._shared_list(slot)
        forms = variants(slot, lambda one: one.shape)
        is_partial = len(slot) < len(among)
        having = frozenset(slot) if is_partial else None
        if len(forms) > 1:
            return [
                (None, "", before[:0]),
                (having if before else None, first.label, before),
                (None, "", [self._alternatives(forms, among, merged_list)]),
            ][1 if before else 2 :]
        if is_partial and (optional := self._optional_assignment(slot, among)):
            return [(None, "", [optional])]
        statements = [*before, *self._merged(slot, merged_list)]
        if not is_partial and all(one.is_setting for one in slot.values()):
            table.setting(name).setting = name
        others = [table.members[at] for at in among if at not in slot]
        if name and is_hidden and not any(name in one.names for one in others):
            if all(_is_harmless(one) for one in slot.values()):
                having = None
        return [(having, f"set_{name}" if name else first.label, statements)]

    def _drop(self, slot: Slot) -> None:
        for number, one in slot.items():
            self._table.give_comments({number: one.remarks}, one.variable)
            if not self._table.members[number].setting_reads.get(one.variable):
                self.dropped.append((number, one))

    def _reserve_setting(self, slot: Slot, is_hidden: bool) -> Statement:
        """Its place. Whether it is needed there shows only when all its reads are merged."""
        first, table = next(iter(slot.values())), self._table
        column = table.setting(first.variable)
        statement = replace(first, starts_paragraph=_starts_paragraph(slot))
        if is_hidden and first.variable not in table.names and not column.setting:
            column.setting = first.variable
            self._waiting[id(statement)] = column, slot
        else:
            self._waiting[id(statement)] = replace(column, setting=""), slot
        return statement

    def _setting(self, statement: Statement) -> Statement | None:
        (column, slot), table = self._waiting[id(statement)], self._table
        remarks = {number: one.remarks for number, one in slot.items()}
        is_same = len(slot) == len(table.members) and len({one.parts for one in slot.values()}) == 1
        if column.is_read and column.varies and column.setting:
            column.comments = table.sort_comments(remarks, column).lines
            return None
        if not column.setting or not (column.is_read or is_same):
            self._drop(slot)
            return None
        if column.is_read:
            value = Phrase((ColumnRead(column, quoted=True, is_early=True),), Quoting.VALUE)
            statement = replace(statement, parts=(*statement.parts[:-1], value))
        return replace(statement, remarks=table.sort_comments(remarks, statement.variable))

    def _optional_assignment(self, slot: Slot, among: Sequence[int]) -> Statement | None:
        first = next(iter(slot.values()))
        values = {number: _own_value(one) for number, one in slot.items() if one.value}
        reads = [self._table.members[at].setting_reads.get(first.variable) for at in slot]
        if len(values) < len(slot) or any(reads):
            return None
        optional = optional_phrase(values, among, first.variable, self._table)
        if optional is None:
            return None
        column, value = optional
        remarks = self._table.sort_comments({at: one.remarks for at, one in slot.items()}, column)
        inner = Statement((*first.parts[:-1], value))
        gap = _starts_paragraph(slot)
        return replace(branches([(column, [inner])]), remarks=remarks, starts_paragraph=gap)

    def _alternatives(
        self, forms: Sequence[Slot], among: Sequence[int], merged_list: ArgumentList | None
    ) -> Statement:
        is_complete = sum(map(len, forms)) == len(among)
        arms = []
        for form in forms[: -1 if is_complete else None]:
            first = next(iter(form.values()))
            label = "other_launch" if first.role == LAUNCH else f"other_{first.label}"
            statements = self._merged(form, merged_list)
            self._count(form, statements)
            arms.append((self._table.switch(form, among, label, shared=True), statements))
        otherwise = self._merged(forms[-1], merged_list) if is_complete else ()
        return replace(branches(arms, otherwise), starts_paragraph=_starts_paragraph(forms[-1]))

    def _shared_list(self, slot: Slot) -> tuple[list[Statement], ArgumentList | None]:
        """The launch's arguments, merged once for all the ways in which it is redirected."""
        found = {number: _longest_list(one) for number, one in slot.items()}
        lists = {number: one for number, one in found.items() if one}
        if len(lists) < len(slot) or len({one.form for one in lists.values()}) > 1:
            return [], None
        votes = sum(one is self._main_lists[number] for number, one in lists.items())
        is_main = len(lists) == len(self._main_lists) < 2 * votes and not self._has_options_list
        self._has_options_list |= is_main
        merger = ListMerger(lists, self._table, is_main)
        merged = merger.merge()
        return merger.before, merged

    def _merged(self, slot: Slot, merged_list: ArgumentList | None) -> list[Statement]:
        """The statements are of one shape. Ahead of the result come the groups that it reads."""
        first, table = next(iter(slot.values())), self._table
        before: list[Statement] = []
        parts: list[Part] = []
        for column in zip(*(one.parts for one in slot.values()), strict=True):
            if merged_list and column[0] is _longest_list(first):
                parts.append(merged_list)
            elif column[0] is first.value and all(one.is_setting for one in slot.values()):
                parts.append(merge_phrases({at: _own_value(slot[at]) for at in slot}, table))
            else:
                parts.append(self._part(dict(zip(slot, column, strict=True)), before))
        remarks = {number: one.remarks for number, one in slot.items()}
        shared = table.sort_comments(remarks, first_field(parts) or first.variable)
        gap = _starts_paragraph(slot) or bool(before)
        return [*before, Statement(tuple(parts), remarks=shared, starts_paragraph=gap)]

    def _part(self, rows: Mapping[int, Part], before: list[Statement]) -> Part:
        first = next(iter(rows.values()))
        if phrases := {at: one for at, one in rows.items() if isinstance(one, Phrase)}:
            return merge_phrases(phrases, self._table)
        if bodies := {at: one for at, one in rows.items() if isinstance(one, Body)}:
            return self._body(bodies)
        if lists := {at: one for at, one in rows.items() if isinstance(one, ArgumentList)}:
            merger = ListMerger(lists, self._table, takes_recipe_options=False)
            merged = merger.merge()
            before += merger.before
            return merged
        if isinstance(first, HereText):
            texts = {at: one.text for at, one in rows.items() if isinstance(one, HereText)}
            return replace(first, text=merge_phrases(texts, self._table))
        return first


def _spelling(statement: Statement) -> Hashable:
    if statement.variable or statement.role == LAUNCH:
        return statement.role
    return statement.role, *(one.text for one in statement.parts if isinstance(one, Phrase))


def _own_value(statement: Statement) -> Phrase:
    """A setting's value, which is one column with the reads of the setting."""
    value = statement.value
    assert value
    if not statement.is_setting:
        return value
    return replace(value, pieces=(Constant(value.text or "", True, statement.variable),))


def _is_harmless(statement: Statement) -> bool:
    """May a recipe run it whose script did not?"""
    footprint = statement.footprint
    return not (footprint.acts or footprint.is_seen or footprint.is_barrier or footprint.may_fail)


def _starts_paragraph(slot: Slot) -> bool:
    return 2 * sum(one.starts_paragraph for one in slot.values()) >= len(slot)


def _as_paragraph(statement: Statement, like: Statement) -> Statement:
    return replace(statement, starts_paragraph=like.starts_paragraph)


def _option_count(arguments: ArgumentList) -> int:
    return sum(one.placing is Placing.OPTION for one in arguments.plain)


def _longest_list(statement: Statement) -> ArgumentList | None:
    if any(isinstance(one, Body) for one in statement.parts):
        return None
    lists = [one for one in statement.parts if isinstance(one, ArgumentList)]
    return max(lists, key=_option_count, default=None)


def _main_list(body: Body) -> ArgumentList | None:
    """The options of the job's program, if every run of the script uses them."""
    launches = [one for one in statements_in(body) if one.role == LAUNCH]
    candidates = (
        launches if len(launches) == 1 else [one for one in body.statements if one.role == LAUNCH]
    )
    lists = [found for one in reversed(candidates) if (found := _longest_list(one))]
    return max(lists, key=_option_count, default=None)
