"""Starting one command and waiting for it.

The modules that a `# with:` statement needs import this one, so they are imported as modules;
the bundler drops the `module.` in front of a helper's name.
"""

from __future__ import annotations

import errno
import os
import shlex
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NoReturn

from transpile.emit.python.runtime import jobs, signals, steps
from transpile.emit.python.runtime.dry_run import show_command
from transpile.emit.python.runtime.options import OPTIONS, attempt, checked, complain
from transpile.emit.python.runtime.streams import (
    apply_streams,
    call_redirected,
    close_substitutions,
)
from transpile.emit.python.runtime.variables import put_env

PIPE_STATUS: list[int] = [0]  # of each command in the last pipeline


class Command:
    """A command with variables and redirections of its own."""

    def __init__(self, command: Any, env: dict[str, Any] | None = None, **streams: Any) -> None:
        self.command, self.env, self.streams = command, env or {}, streams

    def __repr__(self) -> str:
        return f"Command({self.command!r}, {self.env!r}, **{self.streams!r})"


def run(command: Any, env: dict[str, Any] | None = None, check: bool = True, **streams: Any) -> int:
    """Run a program, or call a function, with added variables; return its status."""
    if isinstance(command, Command):  # with: Command
        env, streams = {**command.env, **(env or {})}, {**streams, **command.streams}
        return run(command.command, env, check, **streams)
    used = (command, streams)  # with: start_substitution
    command = steps.resolve_function(command)  # with: run_step
    if callable(command):
        command = partial(call_redirected, command, streams)  # with: redirect
        command = command if check else partial(attempt, command)  # with: checked
        outer = {name: os.environ.get(name) for name in env or {}}
        put_env(env or {})
        trapped = OPTIONS.errors_trapped  # with: trap
        status = command() or 0
        check = check and OPTIONS.errors_trapped == trapped  # with: trap
        put_env(outer)
    else:
        [status] = foreground(lambda: fork(lambda: execute(command, env, streams), JOB.pids))
    close_substitutions(used)  # with: start_substitution
    PIPE_STATUS[:] = [status]  # with: PIPE_STATUS
    if check:  # with: set_options, trap
        checked(status)
    return status


def execute(command: list[Any], env: dict[str, Any] | None, streams: dict[str, Any]) -> int:
    """Turn this process into a program; return a status only if that does not happen."""
    argv = [str(word) for word in command]
    put_env(env or {})
    if argv and OPTIONS.dry_run:
        return show_command(argv)
    if argv and OPTIONS.trace:  # with: set_options
        print("+", shlex.join(argv).replace("\n", "\\n"), file=sys.stderr)
    if apply_streams(streams):  # with: redirect
        return 1
    if not argv:
        return 0
    name = argv[0]
    path = name if "/" in name else shutil.which(name) or shutil.which(name, os.F_OK)
    try:
        if f"BASH_FUNC_{name}%%" not in os.environ:
            os.execv(path or "", [name or "''", *argv[1:]])
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            complain(f"{name}: {error.strerror if path else 'command not found'}")
            return 127 if error.errno == errno.ENOENT else 126
    os.execv("/bin/bash", ["bash", "-c", '"$0" "$@"', *argv])  # a function, or no #! line


def replace_process(command: Any, env: dict[str, Any] | None = None, **streams: Any) -> NoReturn:
    """Replace the launcher with a program, as `exec` does."""
    if isinstance(command, Command):  # with: Command
        env, streams = {**command.env, **(env or {})}, {**streams, **command.streams}
        command = command.command
    sys.stdout.flush()
    signals.TRAPS.pop(0, None)  # with: trap
    sys.exit(run(command, env, **streams) if callable(command) else execute(command, env, streams))


class JOB:
    """The job that the launcher is waiting for."""

    pids: list[int] = []
    witness: Popen[bytes] | None = None  # if a signal kills it, the job got that signal too
    stopped_by = 0


def foreground(start: Callable[[], object]) -> list[int]:
    """Start processes and return their statuses; exit afterwards if a signal came meanwhile."""
    held = signals.hold_traps()  # with: trap
    if not OPTIONS.dry_run:
        JOB.witness = Popen(["cat"], stdin=PIPE, stdout=DEVNULL, env={})
    start()
    statuses = []
    while JOB.pids:
        statuses.append(status_of(os.waitpid(JOB.pids[0], 0)[1]))
        del JOB.pids[0]
    if JOB.witness:
        with JOB.witness:
            JOB.witness.kill()
    stopped_by, JOB.stopped_by = JOB.stopped_by, 0
    if stopped_by:
        sys.exit(128 + stopped_by)
    signals.release_traps(held, statuses)  # with: trap
    return statuses


def pass_signal_on(number: int, _frame: object) -> None:
    """Let a signal reach the running job once; with no job, exit."""
    if not (JOB.pids and JOB.witness):
        sys.exit(128 + number)
    JOB.stopped_by = number
    time.sleep(0.1)
    missed = JOB.pids if JOB.witness.poll() != -number else []
    missed = steps.with_step_processes(missed)  # with: run_step
    for child in missed:
        with suppress(OSError):
            os.kill(child, number)


def status_of(ending: int) -> int:
    """The shell's status for the way a process ended: 128+N if signal N killed it."""
    number = os.WTERMSIG(ending)
    if number not in (0, signal.SIGINT, signal.SIGPIPE):
        complain(signal.strsignal(number))
    return 128 + number if number else os.WEXITSTATUS(ending)


def fork(function: Callable[[], Any], pids: list[int]) -> None:
    """Call a function in a copy of this process, whose pid is added to the list."""
    sys.stdout.flush()
    held = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    pids.append(os.fork())
    if pids[-1] == 0:
        try:
            JOB.pids, JOB.witness = [], None
            jobs.BACKGROUND.pipelines.clear()  # with: BACKGROUND
            signals.reset_traps()  # with: trap
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            os._exit(exit_status(function))
        finally:
            os._exit(143)  # only a signal can get past exit_status
    signal.pthread_sigmask(signal.SIG_SETMASK, held)


def exit_status(function: Callable[[], Any]) -> int:
    """Call a function as the whole of a shell's work; an error is one line and status 1."""
    try:
        status = function()
    except SystemExit as stop:
        status = stop.code
    except Exception as error:
        complain(error)
        status = 1
    status = signals.run_exit_trap(int(status or 0) % 256)  # with: trap
    with suppress(OSError):
        sys.stdout.flush()
    return int(status or 0) % 256
