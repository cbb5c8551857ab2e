"""Small pieces of shell behaviour that Python has no word for."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from transpile.emit.python.runtime import jobs, steps
from transpile.emit.python.runtime.conditions import test
from transpile.emit.python.runtime.files import which
from transpile.emit.python.runtime.options import checked, complain
from transpile.emit.python.runtime.streams import (
    close_substitutions,
    redirected_streams,
)
from transpile.emit.python.runtime.variables import STEP_VARIABLES, env, put_env

CLOCK_START = [int(time.time())]


def setting(name: str, default: str) -> str:
    """A value that the caller may override; an empty export takes on the default."""
    if os.environ.get(name) == "":
        os.environ[name] = default
    return str(env(name, default))


def stop(message: str) -> str:
    """End the launcher with one line."""
    raise ValueError(message)


def inherited(name: str) -> list[str]:
    """A variable from outside, read as an array."""
    return [os.environ[name]] if name in os.environ else []


def element(items: Sequence[str], index: int) -> str | None:
    """An element, or None if there is none at that place."""
    return items[index] if -len(items) <= index < len(items) else None


def number_left(name: str) -> Any:
    """A variable after a bash step: a number, if it still is one."""
    text = env(name, "")
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]*", text) else text


def old_path(name: str) -> str:
    """The path under which the shell script would have been started."""
    return sys.argv[0][: sys.argv[0].rfind("/") + 1] + name


def seconds(start_at: int | None = None) -> int:
    """The seconds since the launcher started, or since they were set."""
    if start_at is not None:
        CLOCK_START[0] = int(time.time()) - start_at
    return int(time.time()) - CLOCK_START[0]


def brace_sequence(text: str) -> list[str]:
    """The words of `{first..last}`; any other text stays as it is."""
    found = re.fullmatch(r"\{(-?[0-9]+|[A-Za-z])\.\.(-?[0-9]+|[A-Za-z])\}", text)
    if not found or found[1].isalpha() != found[2].isalpha():
        return text.split()
    first, last = (ord(end) if end.isalpha() else int(end) for end in found.groups())
    padded = any(re.match(r"-?0.", end) for end in found.groups())
    form = "c" if found[1].isalpha() else f"0{max(map(len, found.groups())) * padded}d"
    step = 1 if first <= last else -1
    return [format(one, form) for one in range(first, last + step, step)]


def exit_code(given: list[str], otherwise: int) -> int:
    """The status that `exit` or `return` makes of its words."""
    if given and not re.fullmatch(r"\s*[-+]?[0-9]+\s*", given[0]):
        complain(f"{given[0]}: numeric argument required")
        return 2
    return int(given[0]) % 256 if given else otherwise


def only_path(given: list[str]) -> str:
    """The one file that a redirection names; otherwise a name that cannot be opened."""
    return given[0] if len(given) == 1 else ""


def bracket(*args: str) -> int:
    """The `[` command, with its closing bracket."""
    if args[-1:] != ("]",):
        complain("[: missing `]'")
        return 2
    return test(*args[:-1])


def find_command(name: str) -> str:
    """What `command -v` prints."""
    if name in steps.STEPS.functions:  # with: run_step
        return name
    return name if f"BASH_FUNC_{name}%%" in os.environ else which(name)


def show_path(path: str) -> int:
    """Print a path that was looked for; fail if there is none."""
    if path:
        print(path)
    return checked(int(not path))


def print_jobs() -> None:
    """Print the pid of each running background job."""
    running = jobs.running_pids()
    for pids in jobs.BACKGROUND.pipelines.values():
        if pids[-1] in running:
            print(pids[0])


def or_its_status(command: list[str]) -> Any:
    """A command that was printed by another; if it is empty, that one's status counts."""
    return command or jobs.capture_status


def function_or_program(command: list[str], functions: dict[str, Callable[..., Any]]) -> Any:
    """A call of one of the launcher's functions, if the first word names one."""
    found = functions.get(command[0]) if command else None
    return partial(found, *command[1:]) if found else command


@contextmanager
def redirection(**streams: Any) -> Iterator[bool]:
    """Redirect the launcher's own streams for a while; gives False if a file cannot be opened."""
    with redirected_streams(streams) as failed:
        close_substitutions(streams)  # with: start_substitution
        yield not checked(failed)


@contextmanager
def carrying_on() -> Iterator[None]:
    """Arithmetic that no program depends on: if it fails, say so and go on."""
    try:
        yield
    except (ValueError, ArithmeticError) as error:
        complain(error)


@contextmanager
def restoring(*names: str) -> Iterator[None]:
    """Give these variables their old values back at the end."""
    saved = {name: os.environ.get(name) for name in names}
    outer = {name: STEP_VARIABLES.get(name) for name in names}  # with: run_step
    try:
        yield
    finally:
        put_env(saved)
        for name, variable in outer.items():  # with: run_step
            STEP_VARIABLES.pop(name, None)
            STEP_VARIABLES.update({name: variable} if variable else {})
