"""Redirections."""

from __future__ import annotations

import fcntl
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from transpile.emit.python.runtime.options import OPTIONS, checked, complain

STDOUT = 1
STDERR = 2
SUBSTITUTIONS: list[int] = []  # the launcher's ends of the pipes behind <( ) and >( )


class OpenAs(NamedTuple):
    """A file, and how a redirection opens it."""

    path: Any
    flags: int


def append(path: Any) -> OpenAs:
    """A file to add to, as with >>."""
    return OpenAs(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def reading(path: Any) -> OpenAs:
    """A file to read, as with <."""
    return OpenAs(path, os.O_RDONLY)


def read_write(path: Any) -> OpenAs:
    """A file to read and write, as with <>."""
    return OpenAs(path, os.O_RDWR | os.O_CREAT)


def descriptor_of(stream: str) -> int:
    """The number behind a keyword such as stdout or fd3."""
    numbers = {"input": 0, "stdin": 0, "stdout": 1, "stderr": 2}
    return numbers[stream] if stream in numbers else int(stream[2:])


def move_descriptor(opened: int, number: int) -> None:
    """Give an open descriptor another number, under which programs inherit it."""
    if opened != number:
        os.dup2(opened, number)
        os.close(opened)
    os.set_inheritable(number, True)


def open_stream(stream: str, target: Any) -> int:
    """A new descriptor for the target of a redirection."""
    if stream == "input":
        with tempfile.TemporaryFile() as text:
            text.write(os.fsencode(str(target)))
            text.seek(0)
            return os.dup(text.fileno())
    if isinstance(target, int):
        return os.dup(target)
    flags = os.O_RDONLY if stream == "stdin" else os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    path, flags = target if isinstance(target, tuple) else (target, flags)
    if OPTIONS.dry_run and (flags != os.O_RDONLY or not os.path.exists(path)):
        path = os.devnull
    return os.open(path, flags, 0o666)


def apply_streams(streams: dict[str, Any]) -> int:
    """Apply redirections in order; the status is 1 if one of them fails."""
    sys.stdout.flush()
    sys.stderr.flush()
    for stream, target in streams.items():
        number = descriptor_of(stream)
        try:
            if target is None:
                os.closerange(number, number + 1)
            else:
                move_descriptor(open_stream(stream, target), number)
        except OSError as error:
            complain(f"{target if error.filename is None else error.filename}: {error.strerror}")
            return 1
    return 0


def redirect(**streams: Any) -> int:
    """Redirect the launcher's own streams from here on."""
    status = apply_streams(streams)
    close_substitutions(streams)  # with: start_substitution
    return checked(status)


@contextmanager
def redirected_streams(streams: dict[str, Any]) -> Iterator[int]:
    """Apply redirections and give their status, then undo them. An exit leaves them in place."""
    saved: dict[int, int | None] = dict.fromkeys(map(descriptor_of, streams))
    for number in saved:
        with suppress(OSError):
            saved[number] = fcntl.fcntl(number, fcntl.F_DUPFD_CLOEXEC, 100)
    yield apply_streams(streams)
    for number, stream in (1, sys.stdout), (2, sys.stderr):
        try:
            stream.flush()
        except OSError:  # drop the text, or it would turn up in the restored stream
            move_descriptor(os.open(os.devnull, os.O_WRONLY), number)
            stream.flush()
    for number, copy in saved.items():
        os.closerange(number, number + 1)
        if copy is not None:
            move_descriptor(copy, number)


def call_redirected(function: Callable[[], Any], streams: dict[str, Any]) -> int:
    """Call a function with redirections."""
    with redirected_streams(streams) as failed:
        try:
            return failed or function() or 0
        except OSError as error:  # such as a full disk behind the redirection
            complain(error)
            return 1


def close_substitutions(*used: object) -> None:
    """Close the <( ) and >( ) pipes that a command named, so that their readers see the end."""
    for number in map(int, re.findall(r"/dev/fd/(\d+)", repr(used))):
        if number in SUBSTITUTIONS:
            SUBSTITUTIONS.remove(number)
            os.close(number)
