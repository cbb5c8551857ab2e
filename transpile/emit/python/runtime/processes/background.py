"""Background jobs, and the pipes behind process substitution."""

from __future__ import annotations

import os
import select
import signal
from subprocess import DEVNULL, PIPE
from types import SimpleNamespace
from typing import Any

from transpile.emit.python.runtime.processes.pipelines import show_pipeline, start_pipeline
from transpile.emit.python.runtime.processes.redirections import move_descriptor
from transpile.emit.python.runtime.processes.running import wait_for
from transpile.emit.python.runtime.processes.streams import close_substitutions
from transpile.emit.python.runtime.processes.traps import handle_signal
from transpile.emit.python.runtime.state import STATE, checked, complain, run_held_traps


def background(*commands: Any, **options: Any) -> None:
    """Start commands joined by pipes and carry on, as with &; the options are for the first."""
    if STATE.dry_run:
        STATE.showing_background = True
        show_pipeline(commands, **options)
        STATE.showing_background = False
        return
    stdin = DEVNULL if len(commands) == 1 else None  # bash lets a pipeline keep its input
    usual = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGQUIT)}
    add_job(start_pipeline(commands, **{"stdin": stdin, **options}))
    for number, handler in usual.items():
        signal.signal(number, handler)


def add_job(processes: list[Any]) -> None:
    STATE.jobs.append(processes)
    STATE.last_job = str(processes[-1].pid)  # a subshell keeps it, though it has no jobs
    if STATE.substitutions:
        close_substitutions([process.args for process in processes])
    handle_signal(signal.SIGCHLD, lambda *_: running_processes())  # `ps` must see a job end
    running_processes()
    if STATE.traps:
        run_held_traps(0)


def running_processes() -> list[Any]:
    return [process for job in STATE.jobs for process in job if process.poll() is None]


def wait_all() -> int:
    if running := running_processes():
        wait_for(running, [signal.SIGTERM])  # the jobs ignore Ctrl-C
    return 0


def last_job() -> str:
    """The pid of the last background job: $!."""
    return STATE.last_job or ("<pid>" if STATE.dry_run else "")


def wait(*pids: str | int) -> int:
    """Wait for the given jobs and return the last one's status; for all, 0; "-n" for the next."""
    if STATE.dry_run:
        return 0
    names = [str(name) for name in pids if name != "-n"]
    known = {str(job[-1].pid): job for job in STATE.jobs if job not in STATE.forgotten}
    for name in names:
        if name not in known:
            complain(f"wait: pid {name} is not a child of this shell")
    wanted = [known[name] for name in names if name in known]
    if not names:
        wanted = [job for job in STATE.jobs if job not in STATE.waited_for]
    ended = await_jobs(wanted, 1 if "-n" in pids else len(wanted))
    if STATE.traps and STATE.interrupted_by:
        return checked(128 + STATE.interrupted_by)
    ended = ended[:1] if "-n" in pids else ended
    STATE.waited_for += ended
    if not pids:
        STATE.forgotten += ended
        return 0
    if not ended or (names and "-n" not in pids and names[-1] not in known):
        return checked(127)
    codes = [process.returncode for process in ended[-1]]
    if STATE.pipefail:
        codes = [code for code in codes if code] or [0]
    return checked(128 - codes[-1] if codes[-1] < 0 else codes[-1])


def await_jobs(wanted: list[Any], count: int) -> list[Any]:
    """Wait until so many jobs have ended, or a trapped signal has come; return those ended."""
    processes = [process for job in wanted for process in job]

    def ended() -> list[Any]:
        return [job for job in wanted if all(process.poll() is not None for process in job)]

    def watch() -> int:
        while len(ended()) < min(count, len(wanted)):
            if STATE.traps and STATE.interrupted_by:
                return int(128 + STATE.interrupted_by)
            select.select([], [], [], 0.02)
        return 0

    def send_signal(number: int) -> None:
        for process in processes:
            process.send_signal(number)

    if STATE.traps:
        STATE.busy, STATE.interrupted_by = True, 0
    # The jobs ignore Ctrl-C.
    wait_for([SimpleNamespace(wait=watch, send_signal=send_signal)], [signal.SIGTERM])
    return ended()


def print_jobs() -> None:
    """Print the pid of each running background job."""
    for job in STATE.jobs:
        if job[-1].poll() is None:
            print(job[0].pid)


def substitution_path(processes: list[Any], end: int) -> str:
    """The path under which the next command finds the launcher's end of a pipe."""
    add_job(processes)
    STATE.waited_for.append(processes)  # a bare `wait` does not wait for it
    if len(STATE.substitutions) > 30:  # left open by helpers that read the path themselves
        os.close(STATE.substitutions.pop(0))
    number = next(n for n in range(63, 9, -1) if not os.path.exists(f"/dev/fd/{n}"))
    move_descriptor(end, number)
    STATE.substitutions.append(number)
    return f"/dev/fd/{number}"


def output_of(*commands: Any, **options: Any) -> str:
    """A path from which the commands' output can be read, as with <( )."""
    if STATE.dry_run:
        show_pipeline(commands, **options)
        return os.devnull
    processes = start_pipeline(commands, PIPE, **options)
    with processes[-1].stdout or open(os.devnull) as pipe:
        return substitution_path(processes, os.dup(pipe.fileno()))


def input_to(*commands: Any, **options: Any) -> str:
    """A path that feeds the commands' input, as with >( )."""
    if STATE.dry_run:
        return os.devnull
    read_end, write_end = os.pipe()
    STATE.unused_end = write_end
    processes = start_pipeline(commands, **{"stdin": read_end, **options})
    STATE.unused_end = None
    os.close(read_end)
    return substitution_path(processes, write_end)
