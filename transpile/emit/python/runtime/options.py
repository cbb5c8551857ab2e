"""The state of one run, and what a failure does under it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

OPTIONS = SimpleNamespace()  # launch fills it in for each run


def complain(message: object) -> None:
    print(f"{sys.argv[0]}: {message}", file=sys.stderr)


def checked(status: int, check: bool = True) -> int:
    if OPTIONS.in_condition:
        return status
    if OPTIONS.on_error and status and check:
        OPTIONS.on_error(status)
    if OPTIONS.exit_on_error and status and check:
        sys.exit(status)
    return status


def failure(message: object) -> int:
    complain(message)
    return checked(1)


def attempt(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> int:
    """Call a function as a condition: a failure inside it does not end the launcher."""
    outer, OPTIONS.in_condition = OPTIONS.in_condition, True
    status = function(*args, **kwargs) or 0
    OPTIONS.in_condition = outer
    return status


def exit_status(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args) or 0
    except (SystemExit, KeyboardInterrupt) as stop:
        return getattr(stop, "code", 130) or 0
    except Exception as error:
        print(f"{sys.argv[0]}:{error.__traceback__.tb_next.tb_lineno}: {error}", file=sys.stderr)  # type: ignore[union-attr]
        return 1


def run_exit_trap(status: int) -> int:
    handler, OPTIONS.on_exit = OPTIONS.on_exit, None
    OPTIONS.in_condition = False
    handler(status % 256)
    return status


def run_held_traps(status: int) -> None:
    """Call the traps of signals that came while a program ran."""
    OPTIONS.busy, OPTIONS.last_status = False, status
    while OPTIONS.held_signals:
        OPTIONS.held_signals.pop(0)(status)
