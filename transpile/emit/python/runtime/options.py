"""The shell's `set` options, and how a failure is reported."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def complain(message: object) -> None:
    """Print one line to standard error, naming the line above these helpers that led to it."""
    frames = [*traceback.walk_tb(getattr(message, "__traceback__", None))][::-1]
    for frame, line in [*frames, *traceback.walk_stack(sys._getframe())]:
        in_helper = frame.f_globals is globals() and line >= complain.__code__.co_firstlineno
        if frame.f_globals.get("__name__") == "__main__" and not in_helper:
            message = f"line {line}: {message}"
            break
    with suppress(OSError):
        print(f"{sys.argv[0]}: {message}", file=sys.stderr)


class OPTIONS:
    """The shell options in force."""

    exit_on_error = pipefail = trace = require_variables = dry_run = False
    in_condition = False  # with: checked
    capturing = False  # with: capture
    on_error: Callable[[int], object] | None = None  # with: trap
    inherit_error_trap = False  # with: trap
    errors_trapped = 0  # with: trap


class LaunchError(ValueError):
    """A fault that stops the launcher with one line."""


def set_options(**options: bool) -> None:
    """Turn exit_on_error, pipefail, trace or require_variables on or off."""
    for name, value in options.items():
        setattr(OPTIONS, name, value)


def checked(status: int) -> int:
    """Pass a status on, or exit with it if it is a failure under exit_on_error."""
    if status and OPTIONS.on_error and not OPTIONS.in_condition:  # with: trap
        OPTIONS.on_error(status)
    if status and OPTIONS.exit_on_error and not OPTIONS.in_condition:
        sys.exit(status)
    return status


def failure(message: object) -> int:
    """Report a step that failed, and return its status."""
    complain(message)
    return checked(1)


def attempt(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> int:
    """Call a function as a condition: a failure inside it does not end the launcher."""
    outer, OPTIONS.in_condition = OPTIONS.in_condition, True  # with: checked
    status = function(*args, **kwargs) or 0
    OPTIONS.in_condition = outer  # with: checked
    return status
