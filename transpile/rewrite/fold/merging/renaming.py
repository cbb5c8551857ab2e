"""Gives one name to the variables that play one role in the scripts of a family."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass, replace
from typing import Any

from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.outline import Computed, Constant, Remarks, Statement


def with_common_names(members: Sequence[Member]) -> list[Member]:
    by_role: dict[str, Counter[str]] = defaultdict(Counter)
    for member in members:
        for name, role in member.roles.items():
            by_role[role][name] += 1
    renamed = []
    for member in members:
        taken = {*member.names, *member.setting_reads, *member.group_comments}
        names = {}
        for name, role in member.roles.items():
            usual = by_role[role].most_common(1)[0][0]
            if usual not in taken:
                names[name] = usual
                taken.add(usual)
        renamed.append(_renamed_member(member, names) if names else member)
    # A setting of some scripts that others work out, or take from outside, is a variable in all.
    computed = {name for one in renamed for name in one.names.difference(one.setting_reads)}
    return [_with_variables(one, computed.intersection(one.setting_reads)) for one in renamed]


def _with_variables(member: Member, names: Set[str]) -> Member:
    def change(value: object) -> object:
        if isinstance(value, Constant) and value.setting in names:
            return Computed((f"${{{value.setting}}}",), value.quoted)
        if isinstance(value, Statement) and value.variable in names:
            is_needed = value.is_needed or member.setting_reads[value.variable] > 0
            return replace(value, is_setting=False, is_needed=is_needed)
        return value

    if not names:
        return member
    return replace(member, body=_changed(member.body, change), names=member.names | names)


def _renamed_member(member: Member, names: Mapping[str, str]) -> Member:
    spellings = {
        form.format(old): form.format(new)
        for old, new in names.items()
        for form in ("{}", "{}=", "${{{}}}")
    }

    def change(value: object) -> object:
        if isinstance(value, Constant):
            return replace(value, setting=names.get(value.setting, value.setting))
        return spellings.get(value, value) if isinstance(value, str) else value

    return replace(
        member,
        body=_changed(member.body, change),
        names=_changed(member.names, change),
        roles={names.get(name, name): role for name, role in member.roles.items()},
        setting_reads={names.get(one, one): reads for one, reads in member.setting_reads.items()},
    )


def _changed(value: Any, change: Callable[[object], object]) -> Any:
    """A copy of any part of an outline, from the leaves up. Constants and comments are leaves."""
    if isinstance(value, tuple | frozenset):
        return type(value)(_changed(one, change) for one in value)
    if is_dataclass(value) and not isinstance(value, type | Remarks | Constant):
        inner = {one.name: _changed(getattr(value, one.name), change) for one in fields(value)}
        value = replace(value, **inner)
    return change(value)
