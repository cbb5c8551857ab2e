"""The state of one run, and what a failure does under it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

STATE = SimpleNamespace()  # run_main fills it in for each run


def complain(message: object) -> None:
    print(f"{sys.argv[0]}: {message}", file=sys.stderr, flush=True)


def checked(status: int, check: bool = True) -> int:
    if STATE.in_condition:
        return status
    if STATE.on_error and status and check:
        STATE.on_error(status)
    if STATE.exit_on_error and status and check:
        sys.exit(status)
    return status


def failure(message: object) -> int:
    complain(message)
    return checked(1)


def attempt(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> int:
    """Call a function as a condition: a failure inside it does not end the launcher."""
    outer, STATE.in_condition = STATE.in_condition, True
    status = function(*args, **kwargs) or 0
    STATE.in_condition = outer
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
    handler, STATE.on_exit = STATE.on_exit, None
    STATE.in_condition = False
    handler(status % 256)
    return status


def run_held_traps(status: int) -> None:
    """Call the traps of signals that came while a program ran."""
    STATE.busy, STATE.last_status = False, status
    while STATE.held_signals:
        STATE.held_signals.pop(0)(status)
