"""Small pieces of shell behaviour that Python has no word for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from transpile.emit.python.runtime.conditions import test
from transpile.emit.python.runtime.files import which
from transpile.emit.python.runtime.processes.pipelines import capture_status
from transpile.emit.python.runtime.processes.running import run
from transpile.emit.python.runtime.state import STATE, attempt, checked, complain
from transpile.emit.python.runtime.steps.shell_text import is_function
from transpile.emit.python.runtime.variables import env, put_env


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
    return "".join(STATE.script_path.rpartition("/")[:2]) + name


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
    if STATE.shell_state and is_function(name):
        return name
    return name if f"BASH_FUNC_{name}%%" in os.environ else which(name)


def show_path(path: str) -> int:
    """Print a path that was looked for; fail if there is none."""
    if path:
        print(path)
    return checked(int(not path))


def run_printed(command: list[str]) -> int:
    """Run a command that another printed; if it is empty, that one's status counts."""
    return run(command) if command else checked(capture_status())


def or_its_status(command: list[str]) -> Callable[[], int]:
    return partial(attempt, run_printed, command)


def function_or_program(command: list[str], functions: dict[str, Callable[..., Any]]) -> Any:
    """A call of one of the launcher's functions, if the first word names one, or of a program."""
    found = functions.get(command[0]) if command else None
    return partial(found, *command[1:]) if found else partial(attempt, run, command)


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
    plain = dict(STATE.step_variables)
    try:
        yield
    finally:
        put_env(saved)
        for name in names:
            STATE.step_variables.pop(name, None)
            if name in plain:
                STATE.step_variables[name] = plain[name]
