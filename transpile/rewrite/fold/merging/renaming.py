"""Gives one name to the variables that play one role in the scripts of a family."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.outline import Constant, Remarks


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
    return renamed


def _renamed_member(member: Member, names: Mapping[str, str]) -> Member:
    spellings = {
        form.format(old): form.format(new)
        for old, new in names.items()
        for form in ("{}", "{}=", "${{{}}}")
    }
    return replace(
        member,
        body=_renamed(member.body, spellings),
        names=_renamed(member.names, spellings),
        roles={names.get(name, name): role for name, role in member.roles.items()},
        setting_reads={names.get(one, one): reads for one, reads in member.setting_reads.items()},
    )


def _renamed(value: Any, spellings: Mapping[str, str]) -> Any:
    """A copy of any part of an outline. Constant text and comments name no variable."""
    if isinstance(value, str):
        return spellings.get(value, value)
    if isinstance(value, Constant):
        return replace(value, setting=spellings.get(value.setting, value.setting))
    if isinstance(value, tuple | frozenset):
        return type(value)(_renamed(one, spellings) for one in value)
    if is_dataclass(value) and not isinstance(value, type | Remarks):
        changed = {one.name: _renamed(getattr(value, one.name), spellings) for one in fields(value)}
        return replace(value, **changed)
    return value
