"""The launcher's own code in a process of its own."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE
from typing import IO, Any

from transpile.emit.python.runtime.processes.redirections import apply_streams
from transpile.emit.python.runtime.state import STATE, exit_status, run_exit_trap


class Subshell:
    """A function that runs in a copy of the launcher, and is then handled like a Popen."""

    def __init__(self, function: Callable[[], Any], **streams: Any) -> None:
        self.args, self.streams = function, streams
        self.stdout: IO[bytes] | None = None
        self.returncode: int | None = None

    def start(self, **pipes: Any) -> Subshell:
        ends = os.pipe() if pipes.get("stdout") == PIPE else None
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                status = exit_status(self.be_child, pipes, ends)
                if STATE.on_exit:
                    status = exit_status(run_exit_trap, status)
                with suppress(OSError):
                    sys.stdout.flush()
                    sys.stderr.flush()
                os._exit(status % 256)
            finally:
                os._exit(1)  # the copy must never return into the launcher
        if ends:
            os.close(ends[1])
            self.stdout = os.fdopen(ends[0], "rb")
        return self

    def be_child(self, pipes: dict[str, Any], ends: tuple[int, int] | None) -> Any:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        STATE.imported = False
        STATE.jobs = []
        if STATE.showing_background:  # a dry run follows a monitor's loop for a few rounds only
            STATE.pauses_left = iter(range(3))
        STATE.on_exit = None
        if STATE.on_error and not STATE.inherit_error_trap:
            STATE.on_error = None
        if STATE.traps:
            for number in filter(STATE.traps.get, STATE.traps):
                signal.signal(number, signal.SIG_DFL)
            STATE.traps, STATE.held_signals, STATE.busy = {}, [], False
        pipes["stdout"] = ends[1] if ends else pipes.get("stdout")
        apply_streams({stream: pipe for stream, pipe in pipes.items() if pipe is not None})
        if STATE.starting_capture:
            STATE.starting_capture = STATE.exit_on_error = False
            STATE.in_capture = True
            if STATE.dry_run and ends:
                sys.stdout = os.fdopen(os.dup(ends[1]), "w")
        if STATE.unused_end:  # of the pipe that it reads
            os.close(STATE.unused_end)
            STATE.unused_end = None
        for end in ends or ():
            os.close(end)
        return apply_streams(self.streams) or self.args()

    def poll(self) -> int | None:
        return self.wait(os.WNOHANG)

    def wait(self, options: int = 0) -> int | None:
        with suppress(ChildProcessError):  # its status was collected before
            pid, ending = os.waitpid(self.pid, options)
            if pid:
                self.returncode = -os.WTERMSIG(ending) or os.WEXITSTATUS(ending)
        return self.returncode

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)
