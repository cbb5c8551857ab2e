"""Redirections of the launcher's own descriptors."""

from __future__ import annotations

import fcntl
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from subprocess import DEVNULL, STDOUT
from typing import Any

from transpile.emit.python.runtime.processes.streams import File, close_substitutions
from transpile.emit.python.runtime.state import STATE, checked, complain


def descriptor_of(stream: str) -> int:
    """The number behind a keyword such as stdout or fd3."""
    numbers = {"stdin": 0, "stdout": 1, "stderr": 2}
    return numbers[stream] if stream in numbers else int(stream[2:])


def move_descriptor(opened: int, number: int) -> None:
    """Give an open descriptor another number, under which programs inherit it."""
    if opened != number:
        os.dup2(opened, number)
        os.close(opened)
    os.set_inheritable(number, True)


def new_descriptor(target: Any) -> int:
    if isinstance(target, File):
        is_real = not STATE.dry_run or target.mode == "r" and os.path.exists(target.path)
        both_ways = target.mode == "r+"  # which, unlike open, creates the file
        path = target.path if is_real else os.devnull
        with open(
            os.open(path, os.O_RDWR | os.O_CREAT, 0o666) if both_ways else path, target.mode
        ) as file:
            if STATE.substitutions:
                close_substitutions(target.path)
            return os.dup(file.fileno())
    if target == DEVNULL:
        return os.open(os.devnull, os.O_RDWR)
    number = target if isinstance(target, int) else target.fileno()
    return os.dup(1 if number == STDOUT else number)


def apply_streams(streams: dict[str, Any]) -> int:
    """Apply redirections in order, where None closes; the status is 1 if one of them fails."""
    sys.stdout.flush()
    sys.stderr.flush()
    for stream, target in streams.items():
        number = descriptor_of(stream)
        try:
            if STATE.dry_run and number == 1:  # its commands are still to be shown
                sys.stdout = sys.stderr if target in (2, sys.stderr) else io.StringIO()
            elif target is None:
                os.closerange(number, number + 1)
                sys.stderr = io.StringIO() if number == 2 else sys.stderr
            else:
                move_descriptor(new_descriptor(target), number)
                sys.stdout = sys.__stdout__ if number == 1 else sys.stdout
                sys.stderr = sys.__stderr__ if number == 2 else sys.stderr
        except OSError as error:
            complain(f"{error.filename or target}: {error.strerror}")
            return 1
    return 0


def save_streams(streams: dict[str, Any]) -> Callable[[], None]:
    """Return a function that undoes these redirections; the end of the run calls it otherwise."""
    files, copies = (sys.stdout, sys.stderr), dict.fromkeys(map(descriptor_of, streams), -1)
    for number in copies:
        with suppress(OSError):
            copies[number] = fcntl.fcntl(number, fcntl.F_DUPFD_CLOEXEC, 100)
    STATE.undo.append(partial(restore_streams, files, copies))
    return STATE.undo[-1]  # type: ignore[no-any-return]


def restore_streams(files: Any, copies: dict[int, int]) -> None:
    for number, stream in (1, sys.stdout), (2, sys.stderr):
        try:
            stream.flush()
        except OSError:  # drop the text, or it would turn up in the restored stream
            move_descriptor(os.open(os.devnull, os.O_WRONLY), number)
            stream.flush()
    sys.stdout, sys.stderr = files
    for number, copy in copies.items():
        os.closerange(number, number + 1)
        if copy >= 0:
            move_descriptor(copy, number)


def redirect(**streams: Any) -> int:
    """Redirect the launcher's own streams from here on."""
    if STATE.imported:
        save_streams(streams)
    return checked(apply_streams(streams))


@contextmanager
def redirection(**streams: Any) -> Iterator[bool]:
    """Redirect the launcher's own streams for a while; gives False if a file cannot be opened."""
    restore = save_streams(streams)
    yield not checked(apply_streams(streams))
    STATE.undo.remove(restore)  # an exit leaves them in place, for its trap
    restore()
