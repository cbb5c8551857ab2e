"""What one run has worked out from files, so that no later script pays for it again."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple


class SharedRead(NamedTuple):
    value: Any
    consulted: frozenset[Path]
    listed: frozenset[Path]


class SharedReads:
    """Files are taken not to change while one of these is in use."""

    def __init__(self) -> None:
        self._known: dict[Hashable, SharedRead] = {}

    def get(self, key: Hashable, work: Callable[[], SharedRead]) -> SharedRead:
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]
