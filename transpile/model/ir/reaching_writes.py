"""The writes that can reach a variable, gathered where paths meet."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from transpile.model.ir.values import Write
from transpile.syntax import nodes

Writes = Mapping[nodes.Node, Write]

_MOST_COPIED = 32


def united(earlier: Writes, later: Writes) -> Writes:
    """As `{**earlier, **later}`."""
    if earlier is later:
        return earlier
    if isinstance(earlier, dict) and isinstance(later, dict):
        if len(earlier) + len(later) <= _MOST_COPIED:
            return {**earlier, **later}
    return _Union(earlier, later)


class _Union(Mapping[nodes.Node, Write]):
    """Put together when it is looked into: a copy for each `if` would take quadratic memory."""

    def __init__(self, earlier: Writes, later: Writes) -> None:
        self._parts = earlier, later

    @cached_property
    def _whole(self) -> dict[nodes.Node, Write]:
        # A part may occur many times. Its first place gives the order, and its last the writes.
        whole: dict[nodes.Node, Write] = {}
        for part in (*self._plain_parts(1), *reversed(self._plain_parts(-1))):
            whole.update(part)
        return whole

    def _plain_parts(self, direction: int) -> list[Writes]:
        found, seen = [], set()
        pending = list(self._parts[::-direction])
        while pending:
            part = pending.pop()
            if id(part) in seen:
                continue
            seen.add(id(part))
            if not isinstance(part, _Union):
                found.append(part)
            elif "_whole" in vars(part):
                found.append(part._whole)
            else:
                pending += part._parts[::-direction]
        return found

    def __getitem__(self, node: nodes.Node) -> Write:
        return self._whole[node]

    def __iter__(self) -> Iterator[nodes.Node]:
        return iter(self._whole)

    def __len__(self) -> int:
        return len(self._whole)

    def __bool__(self) -> bool:
        return True
