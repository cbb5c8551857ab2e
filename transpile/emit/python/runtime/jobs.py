"""Pipelines, command substitution, subshells and background jobs."""

from __future__ import annotations

import os
import select
import shlex
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from transpile.emit.python.runtime import process, signals, steps
from transpile.emit.python.runtime.dry_run import masked
from transpile.emit.python.runtime.options import OPTIONS, attempt, checked, complain
from transpile.emit.python.runtime.streams import (
    SUBSTITUTIONS,
    apply_streams,
    close_substitutions,
    move_descriptor,
)
from transpile.emit.python.runtime.variables import put_env

LAUNCHER_PID = os.getpid()
CAPTURE_STATUS = [0]  # of each command in the last capture


def run_stage(command: Any, env: dict[str, Any] | None, streams: dict[str, Any]) -> int:
    """Be one command of a pipeline, in a process of its own."""
    if isinstance(command, process.Command):  # with: Command
        env, streams = {**command.env, **(env or {})}, {**streams, **command.streams}
        command = command.command
    command = steps.resolve_function(command)  # with: run_step
    if not callable(command):
        return process.execute(command, env, streams)
    put_env(env or {})
    if apply_streams(streams):  # with: redirect
        return 1
    return command() or 0


def start_stages(
    commands: tuple[Any, ...],
    pids: list[int],
    prepare: Callable[[], object] = lambda: None,
    env: dict[str, Any] | None = None,
    **streams: Any,
) -> None:
    """Start commands joined by pipes; each process calls prepare first."""

    def stage(command: Any, incoming: int | None, outgoing: tuple[int, int] | None) -> int:
        prepare()
        if incoming is not None:
            move_descriptor(incoming, 0)
        if outgoing:
            os.close(outgoing[0])
            move_descriptor(outgoing[1], 1)
        return run_stage(command, env, streams)

    incoming = None
    for position, command in enumerate(commands, 1):
        outgoing = os.pipe() if position < len(commands) else None
        process.fork(partial(stage, command, incoming, outgoing), pids)
        if OPTIONS.dry_run and not callable(getattr(command, "command", command)):
            os.waitid(os.P_PID, pids[-1], os.WEXITED | os.WNOWAIT)  # print them in order
        if incoming is not None:
            os.close(incoming)
        if outgoing:
            incoming = outgoing[0]
            os.close(outgoing[1])
    close_substitutions(commands, streams)  # with: start_substitution


def pipeline_status(statuses: list[int]) -> int:
    """The last command's status, or under pipefail the last failure."""
    failures = [status for status in statuses if status and OPTIONS.pipefail]
    return (failures or statuses or [0])[-1]


def pipeline(*commands: Any, check: bool = True) -> int:
    """Run commands joined by pipes and return the status."""
    if not check:  # with: set_options, trap
        return attempt(pipeline, *commands)
    statuses = process.foreground(lambda: start_stages(commands, process.JOB.pids))
    process.PIPE_STATUS[:] = statuses  # with: PIPE_STATUS
    checked(pipeline_status(statuses))  # with: set_options, trap
    return pipeline_status(statuses)


def subshell(function: Callable[[], Any]) -> int:
    """Call a function in a copy of the launcher, so that its changes do not last."""
    [status] = process.foreground(lambda: process.fork(function, process.JOB.pids))
    return checked(status)


def capture(
    *commands: Any, env: dict[str, Any] | None = None, check: bool = False, **streams: Any
) -> str:
    """The output of a command or pipeline without its closing newlines, as with $( )."""
    if OPTIONS.dry_run:
        stages = [getattr(command, "command", command) for command in commands]
        programs = [shlex.join(map(str, stage)) for stage in stages if not callable(stage)]
        if programs:
            return f"<output of {masked(' | '.join(programs))}>"
    output = capture_all(commands, env, **streams)
    if check:  # with: set_options, trap
        checked(capture_status())
    return output.rstrip("\n")


def capture_all(
    commands: tuple[Any, ...], env: dict[str, Any] | None = None, **streams: Any
) -> str:
    """All that a command or pipeline prints."""
    output = bytearray()

    def start() -> None:
        def prepare() -> None:
            OPTIONS.exit_on_error, OPTIONS.capturing = False, True
            os.close(read_end)
            move_descriptor(write_end, 1)

        read_end, write_end = os.pipe()
        start_stages(commands, process.JOB.pids, prepare, env, **streams)
        os.close(write_end)
        with open(read_end, "rb") as pipe:
            output.extend(pipe.read())

    CAPTURE_STATUS[:] = process.foreground(start)
    return os.fsdecode(bytes(output)).replace("\0", "")


def capture_status() -> int:
    """The status of the last capture."""
    return pipeline_status(CAPTURE_STATUS)


class BACKGROUND:
    """The jobs started in the background."""

    pipelines: dict[int, list[int]] = {}  # each job's processes, by the pid of its last
    statuses: dict[int, int] = {}  # of the processes that have ended
    reported: set[int] = set()  # the jobs that have been waited for
    last = ""


def add_job(pids: list[int]) -> None:
    """Keep track of processes that run in the background."""
    for child in pids:
        BACKGROUND.statuses.pop(child, None)
        BACKGROUND.reported.discard(child)
    BACKGROUND.pipelines[pids[-1]], BACKGROUND.last = pids, str(pids[-1])
    signal.signal(signal.SIGCHLD, lambda *_: running_pids())  # `kill -0` must see a job end
    running_pids()


def running_pids() -> list[int]:
    """Note the status of background processes that have ended, and return the others."""
    children = [child for pids in BACKGROUND.pipelines.values() for child in pids]
    for child in set(children).difference(BACKGROUND.statuses):
        with suppress(ChildProcessError):
            ended, ending = os.waitpid(child, os.WNOHANG)
            if ended:
                number = os.WTERMSIG(ending)
                BACKGROUND.statuses[child] = 128 + number if number else os.WEXITSTATUS(ending)
    return [child for child in children if child not in BACKGROUND.statuses]


def background(*commands: Any, env: dict[str, Any] | None = None, **streams: Any) -> None:
    """Start a command or pipeline and carry on, as with &."""

    def prepare() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGQUIT, signal.SIG_IGN)
        if len(commands) == 1:  # bash lets a pipeline keep its input
            move_descriptor(os.open(os.devnull, os.O_RDONLY), 0)

    pids: list[int] = []
    start_stages(commands, pids, prepare, env, **streams)
    add_job(pids)


def last_job() -> str:
    """The pid of the last background job: $!."""
    return BACKGROUND.last


def wait(*pids: str | int) -> int:
    """Wait for the given jobs and return the last one's status; for all, 0; "-n" for the next."""
    names = [str(name) for name in pids if name != "-n"]
    known = {str(job): job for job in BACKGROUND.pipelines}
    known.update((f"%{n}", job) for n, job in enumerate(BACKGROUND.pipelines, 1))
    for name in names:
        if name not in known:
            complain(f"wait: pid {name} is not a child of this shell")
    wanted = [known[name] for name in names if name in known]
    if not names:
        wanted = [job for job in BACKGROUND.pipelines if job not in BACKGROUND.reported]
    ended, interrupted = await_jobs(wanted, 1 if "-n" in pids else len(wanted))
    if interrupted:
        return checked(128 + interrupted)
    if "-n" in pids:
        ended = sorted(ended, key=list(BACKGROUND.statuses).index)[:1]
    BACKGROUND.reported.update(ended)
    if not pids:
        BACKGROUND.pipelines.clear()
        return 0
    if not ended or (names and "-n" not in pids and names[-1] not in known):
        return checked(127)
    return checked(
        pipeline_status([BACKGROUND.statuses[n] for n in BACKGROUND.pipelines[ended[-1]]])
    )


def await_jobs(wanted: list[int], count: int) -> tuple[list[int], int]:
    """Wait until so many jobs have ended; return them, and any trapped signal that came first."""
    ended: list[int] = []
    trapped = [0]
    children = {child for job in wanted for child in BACKGROUND.pipelines[job]}

    def watch() -> None:
        while True:
            running = set(running_pids())
            ended[:] = [job for job in wanted if running.isdisjoint(BACKGROUND.pipelines[job])]
            process.JOB.pids[:] = running & children
            trapped.extend(signal.sigpending() & signals.TRAPS.keys())  # with: trap
            signals.LAST_STATUS[0] = trapped[-1] and 128 + trapped[-1]  # with: trap
            done = len(ended) >= min(count, len(wanted))
            if done or trapped[-1] or process.JOB.stopped_by == signal.SIGINT:  # jobs ignore that
                return process.JOB.pids.clear()
            select.select([], [], [], 0.02)

    process.foreground(watch)
    return ended, trapped[-1]


def start_substitution(commands: tuple[Any, ...], stream: int) -> str:
    """Start commands with a pipe as their input (0) or output (1); return the other end's path."""
    ends = os.pipe()

    def prepare() -> None:
        os.close(ends[1 - stream])
        move_descriptor(ends[stream], stream)

    pids: list[int] = []
    start_stages(commands, pids, prepare)
    add_job(pids)
    BACKGROUND.reported.add(pids[-1])  # a bare `wait` does not wait for it
    if len(SUBSTITUTIONS) > 30:  # left open by helpers that read the path themselves
        os.close(SUBSTITUTIONS.pop(0))
    number = next(n for n in range(63, 9, -1) if not os.path.exists(f"/dev/fd/{n}"))
    os.close(ends[stream])
    move_descriptor(ends[1 - stream], number)
    SUBSTITUTIONS.append(number)
    return f"/dev/fd/{number}"


def output_of(*commands: Any) -> str:
    """A path from which the commands' output can be read, as with <( )."""
    return start_substitution(commands, 1)


def input_to(*commands: Any) -> str:
    """A path that feeds the commands' input, as with >( )."""
    return os.devnull if OPTIONS.dry_run else start_substitution(commands, 0)


def timed(function: Callable[[], Any]) -> int:
    """Call a function and report the time it took, as `time` does."""
    before = os.times()
    trapped = OPTIONS.errors_trapped  # with: trap
    status = function() or 0
    user, system, child_user, child_system, real = (os.times()[n] - before[n] for n in range(5))
    print(file=sys.stderr)
    for name, seconds in (
        ("real", real),
        ("user", user + child_user),
        ("sys", system + child_system),
    ):
        print(f"{name}\t{int(seconds // 60)}m{seconds % 60:.3f}s", file=sys.stderr)
    if OPTIONS.errors_trapped != trapped:  # with: trap
        return status
    return checked(status)


def sleep(*durations: object) -> int:
    """Pause for the sum of durations such as 5, "0.5" or "2m"."""
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
    texts = [str(duration) for duration in durations or [""]]
    try:
        seconds = sum(float(text.rstrip("smhd")) * units.get(text[-1], 1) for text in texts)
        held = signals.hold_traps()  # with: trap
        time.sleep(0 if OPTIONS.dry_run else min(max(seconds, 0), 1e9))
    except ValueError:
        complain(f"sleep: invalid time interval '{' '.join(texts)}'")
        return checked(1)
    signals.release_traps(held, [0])  # with: trap
    return 0


def pid() -> int:
    """The launcher's pid, in subshells too: $$."""
    return LAUNCHER_PID
