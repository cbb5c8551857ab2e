"""Which rules run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from transpile.lint.rule_catalog import ALWAYS_SELECTED, catalog, groups_by_id


class UnknownRule(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no rule or group is called `{name}`; {suggestion(name)}")


@dataclass(frozen=True)
class Selection:
    """The names as given. Only `default` needs the checks loaded, so it is spelt out late."""

    select: tuple[str, ...]
    ignore: tuple[str, ...]

    @classmethod
    def of(cls, select: Sequence[str] | None = None, ignore: Iterable[str] = ()) -> Selection:
        selection = cls(("default",) if select is None else tuple(select), tuple(sorted(ignore)))
        check_names((*selection.select, *selection.ignore))
        return selection

    def without(self, names: Iterable[str]) -> Selection:
        return Selection(self.select, (*self.ignore, *names))

    @cached_property
    def rules(self) -> frozenset[str]:
        return (expand(self.select) | ALWAYS_SELECTED) - expand(self.ignore)

    @cached_property
    def with_hints(self) -> frozenset[str]:
        """Those that were asked for, so that their hints are shown too."""
        return expand(name for name in self.select if name != "default")


def check_names(names: Iterable[str]) -> None:
    """Raises UnknownRule."""
    expand(name for name in names if name != "default")


def expand(names: Iterable[str]) -> frozenset[str]:
    """The ids that ids, groups, `default` and `all` stand for."""
    ids: set[str] = set()
    groups = groups_by_id()
    for name in names:
        if name == "default":
            found = [one.id for one in catalog().values() if one.severity != "hint"]
        elif name in groups:
            found = [name]
        else:
            found = [id for id, group in groups.items() if name in (group, "all")]
        if not found:
            raise UnknownRule(name)
        ids.update(found)
    return frozenset(ids)


def suggestion(name: str) -> str:
    near = get_close_matches(name, {*groups_by_id(), *groups_by_id().values()}, 1)
    return f"did you mean `{near[0]}`?" if near else "`transpile rules` lists them"
