"""Starting one command and waiting for it."""

from __future__ import annotations

import os
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from subprocess import PIPE, Popen
from typing import Any, NoReturn

from transpile.emit.python.runtime.processes.dry_run import show_command
from transpile.emit.python.runtime.processes.redirections import (
    apply_streams,
    redirect,
    save_streams,
)
from transpile.emit.python.runtime.processes.streams import File, close_substitutions
from transpile.emit.python.runtime.processes.subshells import Subshell
from transpile.emit.python.runtime.state import (
    STATE,
    attempt,
    checked,
    failure,
    run_held_traps,
)
from transpile.emit.python.runtime.variables import put_env


class Command(list):  # type: ignore[type-arg]
    """A later command of a pipeline, with variables and redirections of its own."""

    def __init__(self, command: list[Any], **options: Any) -> None:
        super().__init__(command)
        self.options = options


def run(command: Any, env: dict[str, str] | None = None, check: bool = True, **streams: Any) -> int:
    if isinstance(command, Subshell):
        return checked(wait_for([start(command)]), check)
    if isinstance(command, Command):
        return run(list(command), **command.options)
    if STATE.dry_run:
        return show_command(command, env)
    return checked(wait_for([start(command, env, **streams)]), check)


def start(command: Any, env: dict[str, str] | None = None, **streams: Any) -> Any:
    if STATE.traps:
        STATE.busy = True
    if isinstance(command, Subshell):
        return command.start(**streams)
    if isinstance(command, Command):
        return start(list(command), **{**streams, **command.options})
    argv = [str(word) for word in command] or ["true"]
    if STATE.trace:
        print("+", shlex.join(argv), file=sys.stderr, flush=True)
    if STATE.call_function:
        argv = STATE.call_function(argv)
    for stream, file in streams.items():
        if isinstance(file, File):
            try:
                streams[stream] = open(file.path, file.mode)  # noqa: SIM115
            except OSError as error:
                print(f"{file.path}: {error.strerror}", file=sys.stderr, flush=True)
                return Popen(["false"], stdout=PIPE, env={})
            if STATE.substitutions:
                close_substitutions(file.path)
    options = {"env": {**os.environ, **(env or {})}, "close_fds": False, **streams}
    if STATE.traps and STATE.traps.get(signal.SIGPIPE) == "":  # programs ignore it too
        options["restore_signals"] = False
    sys.stdout.flush()
    # Only bash can run an exported function, or a script without a #! line.
    in_bash = ["/bin/bash", "-c", '"$0" "$@"', *argv]
    try:
        return Popen(in_bash if f"BASH_FUNC_{argv[0]}%%" in os.environ else argv, **options)
    except FileNotFoundError:  # a process that says so takes the program's place
        report = "import sys; print(sys.argv[1], file=sys.stderr); sys.exit(127)"
        return Popen([sys.executable, "-Ic", report, f"{argv[0]}: command not found"], **options)
    except OSError:
        return Popen(in_bash, **options)


def wait_for(jobs: list[Any], stop_on: Sequence[int] = (signal.SIGINT, signal.SIGTERM)) -> int:
    """Return the last job's status. A stop signal reaches the jobs once, and then ends the run."""
    if STATE.substitutions:
        close_substitutions([getattr(job, "args", "") for job in jobs])
    if STATE.on_exit:
        stop_on = [*stop_on, signal.SIGHUP]
    if STATE.traps:
        stop_on = [number for number in stop_on if not STATE.traps.get(number)]

    def pass_on(number: int, _frame: object) -> None:
        afterwards.callback(sys.exit, 128 + number)
        time.sleep(0.1)
        for job in jobs if witness.poll() != -number else []:
            job.send_signal(number)

    # A signal that ends the witness went to the whole process group, so the jobs have it already.
    with Popen(["cat"], stdin=PIPE, stdout=PIPE, env={}) as witness, ExitStack() as afterwards:
        for number in [n for n in stop_on if signal.getsignal(n) != signal.SIG_IGN]:
            with suppress(ValueError):  # outside the main thread
                afterwards.callback(signal.signal, number, signal.signal(number, pass_on))
        codes: list[int] = [job.wait() or 0 for job in jobs]
    if codes[-1] < 0 and -codes[-1] not in (signal.SIGINT, signal.SIGPIPE):
        print(signal.strsignal(-codes[-1]), file=sys.stderr, flush=True)
    if STATE.pipe_status:
        STATE.pipe_status = [128 - code if code < 0 else code for code in codes]
    if STATE.pipefail:
        codes = [code for code in codes if code] or [0]
    if STATE.traps:
        run_held_traps(128 - codes[-1] if codes[-1] < 0 else codes[-1])
    return 128 - codes[-1] if codes[-1] < 0 else codes[-1]


def call(
    function: Any, env: dict[str, str] | None = None, check: bool = True, **streams: Any
) -> int:
    """Call a function with added variables and redirections; return its status."""
    outer = {name: os.environ.get(name) for name in env or {}}
    put_env(env or {})
    trapped = STATE.errors_trapped
    restore = save_streams(streams)
    try:
        status = apply_streams(streams) or (function() if check else attempt(function))
    except OSError as error:  # such as a full disk behind the redirection
        status = attempt(failure, error)
    STATE.undo.remove(restore)
    restore()
    put_env(outer)
    return checked(status or 0, check and STATE.errors_trapped == trapped)


def replace_process(command: list[Any], env: dict[str, str] | None = None) -> NoReturn:
    """Replace the launcher with a program, as `exec` does."""
    STATE.on_exit = None
    if not (STATE.dry_run or STATE.imported):
        argv = [str(word) for word in command] or ["true"]
        if STATE.trace:
            print("+", shlex.join(argv), file=sys.stderr, flush=True)
        sys.stdout.flush()
        for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them
            signal.signal(number, signal.SIG_DFL)
        with suppress(OSError):
            os.execvpe(argv[0], argv, {**os.environ, **(env or {})})
    sys.exit(run(command, env))


def replace_redirected(
    command: list[Any], env: dict[str, str] | None = None, **streams: Any
) -> NoReturn:
    if redirect(**streams):
        sys.exit(1)
    replace_process(command, env)
