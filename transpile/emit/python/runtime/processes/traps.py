"""Traps. Each handler is called with the last status."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from functools import partial
from types import FrameType
from typing import Any

from transpile.emit.python.runtime.state import (
    STATE,
    complain,
    exit_status,
    run_exit_trap,
    run_held_traps,
)


def handle_signal(number: int, handler: Any) -> None:
    STATE.undo.append(partial(signal.signal, number, signal.signal(number, handler)))


def on_exit(handler: Any) -> None:
    """Call the handler when the run ends, by a signal too."""
    STATE.on_exit = handler
    for name in "TERM", "HUP", "PIPE", "USR1", "USR2", "ALRM", "XCPU", "VTALRM":
        number = getattr(signal, f"SIG{name}")
        if signal.getsignal(number) == signal.SIG_DFL:
            handle_signal(number, end_by_signal)


def end_by_signal(number: int, _frame: object) -> None:
    """Run the EXIT trap at once, as bash does, and then let the signal end the launcher."""
    if number in (signal.SIGTERM, signal.SIGHUP):
        sys.exit(128 + number)
    if STATE.on_exit:
        exit_status(run_exit_trap, STATE.last_status)
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def on_signal(handler: Any, *numbers: int) -> None:
    """Call the handler on these signals, once no program runs. None resets, and "" ignores."""

    def hold(number: int, _frame: object) -> None:
        STATE.interrupted_by = number
        STATE.held_signals.append(handler)
        if not STATE.busy:
            run_held_traps(STATE.last_status)

    for number in numbers:
        if number in STATE.traps or signal.getsignal(number) != signal.SIG_IGN:
            STATE.traps[number] = handler
            default = signal.SIG_DFL if handler is None else signal.SIG_IGN
            handle_signal(number, hold if handler else default)
    if STATE.on_exit:
        on_exit(STATE.on_exit)


def on_error(handler: Any) -> None:
    """Call the handler after each command that fails."""
    STATE.on_error = handler and partial(run_error_trap, handler, running_functions())


def run_error_trap(handler: Any, set_in: set[FrameType], status: int) -> None:
    """Run the ERR trap, but not for a failure in itself or in a function that lacks it."""
    if running_functions() - set_in and not STATE.inherit_error_trap:
        return
    STATE.errors_trapped += 1
    installed, STATE.on_error = STATE.on_error, None
    handler(status)
    STATE.on_error = STATE.on_error or installed


def running_functions() -> set[FrameType]:
    """The calls under way of the script's own functions, which are those above main."""
    main = STATE.main
    functions = [getattr(value, "__code__", None) for value in main.__globals__.values()]
    return {
        frame
        for frame, _ in traceback.walk_stack(sys._getframe())
        if frame.f_code in functions
        and frame.f_globals is main.__globals__
        and frame.f_code.co_firstlineno < main.__code__.co_firstlineno
    }


def at_line(number: int, status: int = 0) -> int:
    """Note the shell script's line for the ERR trap, and pass a status on."""
    STATE.line = number
    return status


def trap(handler: Any, *conditions: str | int) -> None:
    """Set a trap for conditions as bash names them: EXIT, ERR or a signal."""
    for condition in conditions:
        name = str(condition).upper().replace("SIG", "", 1)
        number = int(name) if name.isdigit() else getattr(signal, f"SIG{name}", -1)
        if name == "ERR":
            on_error(handler)
        elif name in ("EXIT", "0"):
            on_exit(handler)
        elif number not in signal.valid_signals():
            complain(f"trap: {condition}: invalid signal specification")
        elif number not in (signal.SIGKILL, signal.SIGSTOP):
            on_signal(handler, number)
