"""The statements of a family as one script."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from typing import NamedTuple

from transpile.rewrite.fold.field_uses import first_field
from transpile.rewrite.fold.merging.alignment import align, variants
from transpile.rewrite.fold.merging.branches import branches, guard_of
from transpile.rewrite.fold.merging.endings import changed_endings, has_epilogue, refuse_endings
from transpile.rewrite.fold.merging.exports import move_rare_exports
from transpile.rewrite.fold.merging.launches import (
    addition_label,
    is_plain_command,
    longest_list,
    main_list,
)
from transpile.rewrite.fold.merging.lists import ListMerger, command_variable
from transpile.rewrite.fold.merging.phrases import (
    can_share_field,
    merge_phrases,
    optional_phrase,
)
from transpile.rewrite.fold.merging.settings import SharedSettings, own_value
from transpile.rewrite.fold.merging.table import (
    MISLEADING,
    ON_OR_OFF,
    OTHER_WAY,
    FamilyTable,
    Slot,
    starts_paragraph,
)
from transpile.rewrite.fold.outline import (
    LAUNCH,
    ArgumentList,
    Body,
    HereText,
    Part,
    Phrase,
    Statement,
    arguments_in,
    shape_of,
)
from transpile.rewrite.fold.recipes import APPLY_ENV, JOB_STATUS

_FEWEST_FOR_TWO_WAYS = 6  # scripts, among which one form of a statement can be the exception


class _Stretch(NamedTuple):
    statements: list[Statement]
    having: frozenset[int] | None = None  # the scripts that run them, unless all do
    label: str = ""


class ScriptMerger:
    def __init__(self, table: FamilyTable) -> None:
        self._table, self._settings = table, SharedSettings(table)
        self._labels: dict[str, set[int]] = {}  # of the switches for statements, with their scripts
        self._main_lists = [main_list(one.body) for one in table.members]

    def script(self) -> Body:
        bodies = {number: one.body for number, one in enumerate(self._table.members)}
        return self._settings.filled_in(self._body(bodies, gives_status=True, is_top=True))

    def _body(self, bodies: Mapping[int, Body], gives_status: bool, is_top: bool = False) -> Body:
        slots = align(
            {number: body.statements for number, body in bodies.items()},
            lambda one: one.role,
            _spelling,
            lambda first, second: first.footprint.conflicts_with(second.footprint),
        )
        changed = changed_endings(slots[-1], bodies) if gives_status and slots else []
        may_exit = is_top and JOB_STATUS not in self._table.names
        exits_early = bool(changed) and may_exit and has_epilogue(slots, bodies)
        if changed and not exits_early:
            refuse_endings(changed, slots[-1], self._table)
        env_place = move_rare_exports(slots, self._table) if is_top else None
        last_barriers = {
            number: place
            for place, slot in enumerate(slots)
            for number, one in slot.items()
            if one.footprint.is_barrier
        }
        stretches = []
        for place, slot in enumerate(slots):
            if place == env_place:
                stretches.append(_Stretch([Statement((APPLY_ENV,))]))
            # A sourced file could see a variable that its script never had.
            is_hidden = all(at < place for one, at in last_barriers.items() if one not in slot)
            ends = [one is bodies[number].statements[-1] for number, one in slot.items()]
            may_share = is_top and is_hidden and place < len(slots) - 1
            stretches += self._slot(slot, list(bodies), may_share, gives_status and any(ends))
        statements = self._guarded(stretches, list(bodies))
        return Body(tuple(_with_early_exit(statements) if exits_early else statements))

    def _guarded(self, stretches: Sequence[_Stretch], among: Sequence[int]) -> list[Statement]:
        statements: list[Statement] = []
        for having, group in groupby(stretches, lambda one: one.having):
            run = list(group)
            inner = [statement for one in run for statement in one.statements]
            if having is None:
                statements += inner
                continue
            label = run[0].label
            # A variable that only some work out is another way to get a value.
            weight = OTHER_WAY if label.startswith("set_") else ON_OR_OFF
            defines_function = any(str(one.parts[0]).endswith("() ") for one in inner)
            self._note_branch(label, having, among, MISLEADING if defines_function else weight)
            guard = guard_of(inner, having, among, label, self._table)
            branch = branches([(guard, inner)])
            statements.append(replace(branch, starts_paragraph=inner[0].starts_paragraph))
        return statements

    def _note_branch(
        self, label: str, having: Collection[int], among: Collection[int], weight: int
    ) -> None:
        """Two switches of one name are rivals, unless the same scripts have both."""
        is_rival = self._labels.setdefault(label, set(having)) != set(having)
        self._table.note_branch(having, among, MISLEADING if is_rival else weight)

    def _slot(
        self, slot: Slot, among: Sequence[int], may_share: bool, gives_status: bool
    ) -> list[_Stretch]:
        """With `may_share`, a harmless assignment can run for recipes whose scripts lack it."""
        if slot and all(one.is_setting and not one.is_needed for one in slot.values()):
            return [_Stretch([self._settings.reserve(slot, may_share)])]
        if len(slot) < len(among) or len({one.parts for one in slot.values()}) > 1:
            self._settings.drop({at: one for at, one in slot.items() if not one.is_needed})
            slot = {number: one for number, one in slot.items() if one.is_needed}
        if not slot:
            return []
        first = next(iter(slot.values()))
        having = frozenset(slot) if len(slot) < len(among) else None
        groups, arguments = self._shared_list(slot)
        forms = _forms(slot)
        if forms[1:]:
            if arguments and is_plain_command(arguments):
                assignment, arguments = command_variable(arguments, self._table)
                groups.append(assignment)
            choice = self._alternatives(forms, among, arguments, gives_status)
            ahead = [_Stretch(groups, having, first.label)] if groups else []
            return [*ahead, _Stretch([choice])]
        if having and (optional := self._optional_assignment(slot, among)):
            return [_Stretch([optional])]
        statements = [*groups, *self._merged(slot, arguments, gives_status, {})]
        if not having and all(one.is_setting for one in slot.values()):
            self._table.setting(first.variable).setting = first.variable
        if having and may_share and self._is_harmless_for_others(slot, among):
            if arguments and arguments.arguments:
                self._table.note_branch(having, among, OTHER_WAY)  # options beside the table
            elif arguments and first.parts[0] == f"{first.variable}=":
                self._table.empty_lists.add(first.variable)
            return [_Stretch(statements)]
        return [_Stretch(statements, having, first.label)]

    def _is_harmless_for_others(self, slot: Slot, among: Sequence[int]) -> bool:
        name = next(iter(slot.values())).variable
        others = [self._table.members[number] for number in among if number not in slot]
        is_new = bool(name) and not any(name in one.names for one in others)
        return is_new and all(map(_is_harmless, slot.values()))

    def _optional_assignment(self, slot: Slot, among: Sequence[int]) -> Statement | None:
        first, table = next(iter(slot.values())), self._table
        values = {number: own_value(one) for number, one in slot.items() if one.value}
        is_read = any(table.members[at].setting_reads.get(first.variable) for at in slot)
        if len(values) < len(slot) or is_read:
            return None
        optional = optional_phrase(values, among, first.variable, table)
        if optional is None:
            return None
        column, value = optional
        remarks = table.sort_comments({at: one.remarks for at, one in slot.items()}, column)
        branch = branches([(column, [Statement((*first.parts[:-1], value))])])
        return replace(branch, remarks=remarks, starts_paragraph=starts_paragraph(slot))

    def _alternatives(
        self,
        forms: Sequence[Slot],
        among: Sequence[int],
        arguments: ArgumentList | None,
        gives_status: bool,
    ) -> Statement:
        """One arm for each form. The plainest is the `else`, if every script has some form."""
        forms = sorted(forms, key=lambda form: -len(next(iter(form.values())).parts))
        shared = self._shared_phrases(forms)
        bodies = [self._merged(form, arguments, gives_status, shared) for form in forms]
        otherwise = bodies.pop() if sum(map(len, forms)) == len(among) else ()
        arms = []
        for place, statements in enumerate(bodies):
            form, plainer = forms[place], forms[min(place + 1, len(forms) - 1)]
            first = next(iter(form.values()))
            addition = addition_label(first, next(iter(plainer.values())))
            label = addition or f"other_{first.variable or first.label}"
            weight = OTHER_WAY if len(among) >= _FEWEST_FOR_TWO_WAYS else MISLEADING
            self._note_branch(label, form, among, ON_OR_OFF if addition and arguments else weight)
            arms.append((guard_of(statements, form, among, label, self._table), statements))
        return replace(branches(arms, otherwise), starts_paragraph=starts_paragraph(forms[-1]))

    def _shared_phrases(self, forms: Sequence[Slot]) -> dict[int, Phrase]:
        """What the forms of a launch have alike, such as a log's path. By the id of each phrase."""
        alike: dict[Hashable, list[tuple[int, Phrase]]] = defaultdict(list)
        uniform = [form for form in forms if len({one.shape for one in form.values()}) == 1]
        for number, statement in sorted(row for form in uniform for row in form.items()):
            for part in statement.parts if statement.role == LAUNCH else ():
                if isinstance(part, Phrase):
                    alike[part.role, part.shape].append((number, part))
        merged: dict[int, Phrase] = {}
        for rows in alike.values():
            if len(dict(rows)) == len(rows) and not any(
                dict(rows).keys() <= one.keys() for one in forms
            ):
                phrase = merge_phrases(dict(rows), self._table)
                merged |= {id(part): phrase for _, part in rows}
        return merged

    def _shared_list(self, slot: Slot) -> tuple[list[Statement], ArgumentList | None]:
        """A launch's arguments are merged once, however its output is redirected."""
        lists = {at: found for at, one in slot.items() if (found := longest_list(one))}
        if len(lists) < len(slot) or len({one.form for one in lists.values()}) > 1:
            return [], None
        votes = sum(one is self._main_lists[number] for number, one in lists.items())
        merger = ListMerger(lists, self._table, len(lists) == len(self._main_lists) < 2 * votes)
        merged = merger.merge()
        return merger.before, merged

    def _merged(
        self,
        slot: Slot,
        arguments: ArgumentList | None,
        gives_status: bool,
        shared: Mapping[int, Phrase],
    ) -> list[Statement]:
        """The statements are of one form. Ahead of the result come the groups that it reads."""
        first, table = next(iter(slot.values())), self._table
        gives_status |= not all(one.is_control_flow for one in slot.values())
        groups: list[Statement] = []
        parts: list[Part] = []
        for column in zip(*(one.parts for one in slot.values()), strict=True):
            if arguments and column[0] is longest_list(first):
                parts.append(arguments)
            elif id(column[0]) in shared:
                parts.append(shared[id(column[0])])
            elif column[0] is first.value and all(one.is_setting for one in slot.values()):
                parts.append(merge_phrases({at: own_value(slot[at]) for at in slot}, table))
            else:
                parts.append(self._part(dict(zip(slot, column, strict=True)), groups, gives_status))
        remarks = {number: one.remarks for number, one in slot.items()}
        comments = table.sort_comments(remarks, first_field(parts) or first.variable)
        has_gap = starts_paragraph(slot) or first.role == LAUNCH
        return [*groups, Statement(tuple(parts), remarks=comments, starts_paragraph=has_gap)]

    def _part(self, rows: Mapping[int, Part], groups: list[Statement], gives_status: bool) -> Part:
        first = next(iter(rows.values()))
        if phrases := {at: one for at, one in rows.items() if isinstance(one, Phrase)}:
            return merge_phrases(phrases, self._table)
        if bodies := {at: one for at, one in rows.items() if isinstance(one, Body)}:
            return self._body(bodies, gives_status)
        if lists := {at: one for at, one in rows.items() if isinstance(one, ArgumentList)}:
            merger = ListMerger(lists, self._table, takes_recipe_options=False)
            merged = merger.merge()
            groups += merger.before
            return merged
        if isinstance(first, HereText):
            texts = {at: one.text for at, one in rows.items() if isinstance(one, HereText)}
            return replace(first, text=merge_phrases(texts, self._table))
        return first


def _forms(slot: Slot) -> list[Slot]:
    """The statements in sets that can each be merged into one, the commonest last."""
    forms = variants(slot, lambda one: one.shape)
    for first, second in combinations(forms, 2):
        if _differ_in_fields(first, second):
            others = [one for one in forms if one not in (first, second)]
            return sorted([*others, dict(sorted((first | second).items()))], key=len)
    return forms


def _differ_in_fields(*forms: Slot) -> bool:
    """Does one form have constants where the other works a value out, and no other difference?"""
    first, second = (next(iter(form.values())).parts for form in forms)
    return len(first) == len(second) and all(
        can_share_field([[one.parts[place] for one in form.values()] for form in forms])
        for place in range(len(first))
        if shape_of([first[place]]) != shape_of([second[place]])
    )


def _with_early_exit(statements: Sequence[Statement]) -> list[Statement]:
    """The last statement is an `if`. The recipes that skip it end with the status ahead of it."""
    *rest, last = statements
    otherwise = Body((Statement((f"exit ${JOB_STATUS}",)),))
    branch = replace(last, parts=(*last.parts[:-1], "else", otherwise, "fi"))
    return [*rest, Statement((f"{JOB_STATUS}=$?",)), branch]


def _spelling(statement: Statement) -> Hashable:
    """A short list, as in `ARGS+=" --bf16"`, is told by its first option."""
    if statement.variable or statement.role == LAUNCH:
        names = [one.name for one in arguments_in(statement) if one.name]
        return statement.role, *(names[:1] if statement.variable and len(names) < 3 else ())
    return statement.role, *(one.text for one in statement.parts if isinstance(one, Phrase))


def _is_harmless(statement: Statement) -> bool:
    footprint = statement.footprint
    return not (footprint.acts or footprint.is_seen or footprint.is_barrier or footprint.may_fail)
