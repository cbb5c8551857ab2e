"""What one run has worked out from files, so that no later script pays for it again."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from transpile.project.disk import Observations


class SharedRead(NamedTuple):
    value: Any
    observations: Observations


class SharedReads:
    """Files are taken not to change while one of these is in use, unless it is told."""

    def __init__(self) -> None:
        self._known: dict[Hashable, SharedRead] = {}
        self._run = uuid4()

    def get(self, key: Hashable, work: Callable[[], SharedRead]) -> SharedRead:
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def forget(self, changed: Set[Path]) -> None:
        """Drop what rests on any of these files and folders."""
        self._known = {
            key: read for key, read in self._known.items() if not read.observations.rest_on(changed)
        }

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Every `Project` that is made meanwhile shares these reads."""
        token = _IN_USE.set(self)
        try:
            yield
        finally:
            _IN_USE.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets the same object with each task of a run."""
        return _of_worker, (self._run,)


_IN_USE: ContextVar[SharedReads | None] = ContextVar("shared reads", default=None)


def current_reads() -> SharedReads:
    return _IN_USE.get() or SharedReads()


@lru_cache(maxsize=1)
def _of_worker(run: Hashable) -> SharedReads:
    return SharedReads()
