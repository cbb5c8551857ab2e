"""Which rules run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from transpile.lint.rule_catalog import ALWAYS_SELECTED, catalog


class UnknownRule(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no rule or group is called `{name}`; {suggestion(name)}")


@dataclass(frozen=True)
class Selection:
    rules: frozenset[str]
    with_hints: frozenset[str]  # asked for, so that their hints are shown too

    @classmethod
    def of(cls, select: Sequence[str] | None = None, ignore: Sequence[str] = ()) -> Selection:
        select = ["default"] if select is None else select
        rules = (expand(select) | ALWAYS_SELECTED) - expand(ignore)
        return cls(rules, expand(name for name in select if name != "default"))


def expand(names: Iterable[str]) -> frozenset[str]:
    """The ids that ids, groups, `default` and `all` stand for."""
    ids: set[str] = set()
    for name in names:
        found = [
            entry.id
            for entry in catalog().values()
            if name in (entry.id, entry.group, "all")
            or (name == "default" and entry.severity != "hint")
        ]
        if not found:
            raise UnknownRule(name)
        ids.update(found)
    return frozenset(ids)


def suggestion(name: str) -> str:
    near = get_close_matches(name, {*catalog(), *(one.group for one in catalog().values())}, 1)
    return f"did you mean `{near[0]}`?" if near else "`transpile rules` lists them"
