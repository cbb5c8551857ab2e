"""Pipelines and command substitution."""

from __future__ import annotations

import os
import shlex
from subprocess import DEVNULL, PIPE
from types import SimpleNamespace
from typing import Any

from transpile.emit.python.runtime.processes.dry_run import masked
from transpile.emit.python.runtime.processes.running import run, start, wait_for
from transpile.emit.python.runtime.processes.subshells import Subshell
from transpile.emit.python.runtime.state import STATE, checked


def run_piped(command: list[Any], reader: list[Any], check: bool = True, **options: Any) -> int:
    """Run `command | reader`; the options are for the command."""
    if STATE.dry_run:
        return run(command, **options) or run(reader)
    job = start(command, stdout=PIPE, **options)
    with job.stdout:
        jobs = [job, start(reader, stdin=job.stdout)]
    return checked(wait_for(jobs), check)


def pipeline(*commands: Any, check: bool = True, **options: Any) -> int:
    """Run commands joined by pipes; the options are for the first."""
    if STATE.dry_run:
        return checked(show_pipeline(commands, **options), check)
    return checked(wait_for(start_pipeline(commands, **options)), check)


def show_pipeline(commands: tuple[Any, ...], **options: Any) -> int:
    """A dry run takes the commands one by one, with nothing in the pipes."""
    status = 0
    for position, command in enumerate(commands, 1):
        if isinstance(command, Subshell):
            pipes: dict[str, Any] = {"stdin": DEVNULL if position > 1 else None, "stdout": DEVNULL}
            status = wait_for([start(command, **pipes)])
            continue
        status = run(command, **options if position == 1 else {})
    return status


def start_pipeline(commands: tuple[Any, ...], output: Any = None, **options: Any) -> list[Any]:
    jobs: list[Any] = []
    for position, command in enumerate(commands, 1):
        stdout = PIPE if position < len(commands) else output
        jobs.append(start(command, **{"stdout": stdout, **options}))
        options = {"stdin": jobs[-1].stdout or DEVNULL}
        if position > 1 and jobs[-2].stdout:
            jobs[-2].stdout.close()
    return jobs


def capture(*commands: Any, check: bool = False, **options: Any) -> str:
    """What commands joined by pipes print, as with $( ); the options are for the first."""
    if STATE.dry_run and (programs := [one for one in commands if isinstance(one, list)]):
        return f"<output of {masked(' | '.join(shlex.join(map(str, one)) for one in programs))}>"
    STATE.starting_capture = True
    jobs = start_pipeline(commands, PIPE, **options)
    STATE.starting_capture = False
    if STATE.pipe_status:
        pipe_status = STATE.pipe_status
    output = bytearray()
    with jobs[-1].stdout or open(os.devnull, "rb") as pipe:
        # The reading counts as a job, so that signals are passed on meanwhile.
        reader = SimpleNamespace(wait=lambda: output.extend(pipe.read()), send_signal=lambda _: 0)
        status = wait_for([reader, *jobs])
    if STATE.pipe_status:
        STATE.pipe_status = pipe_status
    STATE.capture_status = status
    checked(status, check)
    return os.fsdecode(bytes(output)).replace("\0", "").rstrip("\n")


def capture_status() -> int:
    return int(STATE.capture_status)
