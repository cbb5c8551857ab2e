"""Spread work over the cores, a few items at a time."""

import gc
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import TypeVar

from transpile.project.shared_reads import SharedReads

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_LARGEST_CHUNK = 24  # enough to share a ruff process, few enough for steady progress
_FEWEST_FOR_A_POOL = 4
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_REMOVAL_TRIES = 100


def map_in_chunks(
    work: Callable[[Sequence[Item]], list[Outcome]],
    items: Sequence[Item],
    on_crash: Callable[[Item], Outcome],
    largest: int = _LARGEST_CHUNK,
) -> Generator[Outcome, None, None]:
    """One outcome for each item, in order. `on_crash` answers for an item that kills a worker.

    Closing the generator ends the workers.
    """
    work = partial(_sharing, SharedReads(), work)
    if len(items) < _FEWEST_FOR_A_POOL or not _can_have_workers():
        for start in range(0, len(items), _LARGEST_CHUNK):
            yield from work(items[start : start + _LARGEST_CHUNK])
        return
    cores = _usable_cores()
    waiting = deque(_chunks(items, cores, largest))
    while waiting:
        yield from _until_a_crash(work, waiting, min(cores, len(waiting)))
        if waiting:
            # Any running chunk may be to blame. The first is tried item by item, the rest again.
            for item in waiting.popleft():
                alone: deque[Sequence[Item]] = deque([[item]])
                yield from _until_a_crash(work, alone, 1)
                if alone:
                    yield on_crash(item)


def _chunks(items: Sequence[Item], cores: int, largest: int) -> Iterator[Sequence[Item]]:
    """They shrink towards the end, so that no core waits long for another's last one."""
    start = 0
    while start < len(items):
        size = max(1, min(largest, (len(items) - start) // (2 * cores)))
        yield items[start : start + size]
        start += size


def map_each(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    on_crash: Callable[[Item], Outcome],
    largest: int = _LARGEST_CHUNK,
) -> Generator[Outcome, None, None]:
    """As `map_in_chunks`, for work that takes one item at a time."""
    return map_in_chunks(partial(_each, work), items, on_crash, largest)


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """For the workers' files, since one that is interrupted cannot tidy up. Raises OSError."""
    try:
        return _ScratchFolder(prefix="transpile-", ignore_cleanup_errors=True)
    except OSError:
        raise OSError("no temporary folder can be written; set TMPDIR to one") from None


class _ScratchFolder(tempfile.TemporaryDirectory[str]):
    def cleanup(self) -> None:
        # A ruff outlives the worker that started it, and may write a file back in mid-removal.
        for _ in range(_REMOVAL_TRIES):
            super().cleanup()
            if not os.path.exists(self.name):
                return


def _sharing(
    reads: SharedReads, work: Callable[[Sequence[Item]], list[Outcome]], items: Sequence[Item]
) -> list[Outcome]:
    with reads.in_use():
        return work(items)


def _each(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    return [work(item) for item in items]


def _can_have_workers() -> bool:
    """A pool's locks are files in /dev/shm, which a container may lack or keep read-only."""
    from multiprocessing import Lock

    try:
        Lock()
    except (OSError, ImportError):
        return False
    return True


def _until_a_crash(
    work: Callable[[Sequence[Item]], list[Outcome]], waiting: deque[Sequence[Item]], workers: int
) -> Generator[Outcome, None, None]:
    """Take each finished chunk off `waiting`."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children

    not_ours = set(active_children())
    pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    try:
        futures = deque(pool.submit(work, chunk) for chunk in waiting)
        while futures:
            outcomes = futures.popleft().result()
            waiting.popleft()
            yield from outcomes
    except BrokenProcessPool:
        return
    finally:
        if waiting:
            for worker in set(active_children()) - not_ours:
                worker.terminate()
            # One may have sent half a result. While our own end of the pipe is open, the pool
            # waits for the rest for ever, and it has no public way to close that end.
            pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown()


def collect_garbage_seldom() -> None:
    """A job model is many small objects that all stay alive. Only for a process of our own."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 5, 5)


def _start_worker() -> None:
    collect_garbage_seldom()
    # Signals are left to the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, which would wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _usable_cores() -> int:
    # A scheduler may have given us fewer cores than the machine has.
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
