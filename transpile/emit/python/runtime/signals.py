"""Traps."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Iterable
from functools import partial
from types import FrameType
from typing import Any

from transpile.emit.python.runtime import process
from transpile.emit.python.runtime.options import OPTIONS, complain

TRAPS: dict[int, Any] = {}  # handlers by signal number; 0 is EXIT
LAST_STATUS = [0]  # what a signal's handler is given
FATAL_SIGNALS = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU, signal.SIGVTALRM)
SCRIPT_LINE = [0]  # of the command under way, for an ERR trap that reports it


def trap(handler: Any, *conditions: str | int) -> None:
    """Call handler(status) on EXIT, ERR or a signal; None resets, and "" ignores."""
    for condition in conditions:
        name = str(condition).upper().replace("SIG", "", 1).replace("EXIT", "0")
        number = int(name) if name.isdigit() else getattr(signal, f"SIG{name}", -1)
        if name == "ERR":
            on_error = partial(run_error_trap, handler, running_functions())
            OPTIONS.on_error = on_error if handler else None
        elif number == 0:
            TRAPS[0] = handler
            signal.signal(signal.SIGPIPE, lambda *_: os._exit(run_exit_trap(141)))
            if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
                signal.signal(signal.SIGHUP, process.pass_signal_on)
            for fatal in FATAL_SIGNALS:
                if signal.getsignal(fatal) == signal.SIG_DFL:
                    signal.signal(fatal, die_of)
        elif number not in signal.valid_signals():
            complain(f"trap: {condition}: invalid signal specification")
        elif number not in (signal.SIGKILL, signal.SIGSTOP):
            trap_signal(handler, int(number))


def trap_signal(handler: Any, number: int) -> None:
    """Set one signal's trap, unless the launcher was started with that signal ignored."""
    if number not in TRAPS and signal.getsignal(number) == signal.SIG_IGN:
        return
    TRAPS[number] = handler
    if handler:
        signal.signal(number, lambda *_: handler(LAST_STATUS[0]))
    elif handler is None:
        stops = number in (signal.SIGINT, signal.SIGTERM)
        default = die_of if number in FATAL_SIGNALS else signal.SIG_DFL
        signal.signal(number, process.pass_signal_on if stops else default)
    else:
        signal.signal(number, signal.SIG_IGN)


def die_of(number: int, _frame: object) -> None:
    """Run the EXIT trap at once, as bash does, and then let the signal end the launcher."""
    process.JOB.pids = []  # the job runs on
    run_exit_trap(LAST_STATUS[0])
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def running_functions() -> set[FrameType]:
    """The calls of the script's own functions that are under way."""
    return {
        frame
        for frame, line in traceback.walk_stack(sys._getframe())
        if frame.f_globals.get("__name__") == "__main__"
        and (frame.f_globals is not globals() or line < complain.__code__.co_firstlineno)
        and frame.f_code.co_name != "main"
        and frame.f_code is getattr(frame.f_globals.get(frame.f_code.co_name), "__code__", None)
    }


def run_error_trap(handler: Any, set_in: set[FrameType], status: int) -> None:
    """Run the ERR trap, but not for a failure in itself or in a function that lacks it."""
    if running_functions() - set_in and not OPTIONS.inherit_error_trap:
        return
    OPTIONS.errors_trapped += 1
    installed, OPTIONS.on_error = OPTIONS.on_error, None
    handler(status)
    OPTIONS.on_error = OPTIONS.on_error or installed


def at_line(number: int, status: int = 0) -> int:
    """Note the shell script's line for the ERR trap, and pass a status on."""
    SCRIPT_LINE[0] = number
    return status


def run_exit_trap(status: int) -> int:
    """Run the EXIT trap, if there is one; an exit inside it replaces the status."""
    handler = TRAPS.pop(0, None)
    if not handler:
        return status

    def finish() -> None:
        OPTIONS.in_condition = False  # with: checked
        try:
            handler(status)
        finally:
            TRAPS.pop(0, None)
        sys.exit(status)

    return process.exit_status(finish)


def hold_traps() -> Iterable[int]:
    """Put off trapped signals, as bash does while a program runs; return those held before."""
    return signal.pthread_sigmask(signal.SIG_BLOCK, [n for n in TRAPS if n and TRAPS[n]])


def release_traps(held: Iterable[int], statuses: list[int]) -> None:
    """Run the traps that were put off."""
    LAST_STATUS[:] = statuses[-1:] or LAST_STATUS
    signal.pthread_sigmask(signal.SIG_SETMASK, held)


def reset_traps() -> None:
    """Forget the traps in a subshell; ignored signals stay ignored."""
    trap(None, *[number for number in TRAPS if TRAPS[number]])
    OPTIONS.on_error = OPTIONS.on_error if OPTIONS.inherit_error_trap else None
