"""The launcher's start and end."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from transpile.emit.python.runtime.options import OPTIONS, exit_status, run_exit_trap


def launch(main: Callable[[list[str]], Any], argv: list[str]) -> int:
    """Call main and return its status; the caller keeps its environment and folder."""
    environment, folder, OPTIONS.stdout = dict(os.environ), os.getcwd(), sys.stdout
    if os.path.realpath(os.environ.get("PWD", "/")) != folder:
        os.environ["PWD"] = folder
    with suppress(OSError), open("/proc/self/environ", "rb") as given:  # Python may set LC_CTYPE
        os.environ.pop("LC_CTYPE", None)
        os.environb.update(re.findall(rb"(?:^|\0)(LC_CTYPE)=([^\0]*)", given.read()))
    OPTIONS.inherited, OPTIONS.dry_run = dict(os.environ), os.environ.get("LAUNCH_DRY_RUN") == "1"
    OPTIONS.exit_on_error = OPTIONS.pipefail = OPTIONS.require_variables = OPTIONS.trace = False
    OPTIONS.in_condition = OPTIONS.inherit_error_trap = OPTIONS.busy = False
    OPTIONS.starting_capture = OPTIONS.in_capture = OPTIONS.hide_secrets = False
    OPTIONS.on_exit = OPTIONS.on_error = OPTIONS.call_function = OPTIONS.step_arguments = None
    OPTIONS.last_status = OPTIONS.capture_status = OPTIONS.errors_trapped = OPTIONS.line = 0
    OPTIONS.shell_state = ""
    OPTIONS.shared = OPTIONS.interrupted_by = OPTIONS.unused_end = OPTIONS.set_trap = None
    OPTIONS.main = main
    OPTIONS.imported = main.__module__ != "__main__"
    OPTIONS.pid = os.getpid()
    OPTIONS.clock_start = int(time.time())
    OPTIONS.pipe_status = []
    OPTIONS.jobs = []
    OPTIONS.waited_for = []
    OPTIONS.forgotten = []
    OPTIONS.substitutions = []
    OPTIONS.traps = {}
    OPTIONS.held_signals = []
    OPTIONS.step_variables = {}
    OPTIONS.own_functions = []
    OPTIONS.export_later = set()
    OPTIONS.globbing = {}
    OPTIONS.folder_stack = []
    OPTIONS.undo = []
    # A dry run keeps standard output for its commands.
    with redirect_stdout(sys.stderr if OPTIONS.dry_run else sys.stdout):
        status: int = exit_status(main, list(argv))
        if OPTIONS.on_exit:
            status = exit_status(run_exit_trap, status)
        if OPTIONS.undo:
            for step in reversed(OPTIONS.undo):
                step()
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    return status


def keep_name(name: str) -> None:
    """Take another process name, so that `pkill python` misses the launcher."""
    with suppress(OSError), open("/proc/self/comm", "wb") as comm:
        comm.write(os.fsencode(name))


def pid() -> int:
    """The launcher's pid, in subshells too: $$."""
    return int(OPTIONS.pid)
