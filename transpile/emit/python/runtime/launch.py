"""The launcher's start and end. `run_main` gives each field of STATE its first value.

Shell options: exit_on_error, pipefail, require_variables, trace, inherit_error_trap; in_condition
    is true where `set -e` does not apply.
Dry run: `stdout` gets the commands, which show the variables that differ from `inherited`.
    in_capture, showing_background and pauses_left say how a subshell is being shown.
Traps: on_exit and on_error are handlers, and `traps` has those of signals. While `busy` with a
    program, handlers wait in held_signals. `line` is the script's line, for the ERR trap.
Jobs: each of `jobs` is a list of processes; waited_for and forgotten are those that `wait` is done
    with. `substitutions` and unused_end are descriptors of <( ) and >( ).
Bash steps: shell_state is text that brings back functions and options. set_trap and call_function
    are hooks, which keep their machinery out of launchers that need none.
Folds: `recipe` is the one being launched, for code that is not handed it.
"""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from transpile.emit.python.runtime.state import STATE, exit_status, run_exit_trap


def run_main(main: Callable[[list[str]], Any], argv: list[str], dry_run: bool = False) -> int:
    """Call main and return its status; the caller keeps its environment and folder."""
    environment, folder, STATE.stdout = dict(os.environ), os.getcwd(), sys.stdout
    if os.path.realpath(os.environ.get("PWD", "/")) != folder:
        os.environ["PWD"] = folder
    with suppress(OSError), open("/proc/self/environ", "rb") as given:  # Python may set LC_CTYPE
        os.environ.pop("LC_CTYPE", None)
        os.environb.update(re.findall(rb"(?:^|\0)(LC_CTYPE)=([^\0]*)", given.read()))
    STATE.inherited, STATE.dry_run = dict(os.environ), dry_run or os.getenv("LAUNCH_DRY_RUN") == "1"
    STATE.exit_on_error = STATE.pipefail = STATE.require_variables = STATE.trace = False
    STATE.in_condition = STATE.inherit_error_trap = STATE.busy = False
    STATE.starting_capture = STATE.in_capture = False
    STATE.on_exit = STATE.on_error = STATE.call_function = STATE.step_arguments = None
    STATE.last_status = STATE.capture_status = STATE.errors_trapped = STATE.line = 0
    STATE.shell_state = STATE.last_job = STATE.secret_names = ""
    STATE.shared = STATE.interrupted_by = STATE.unused_end = STATE.set_trap = None
    STATE.showing_background = STATE.pauses_left = STATE.recipe = None
    STATE.main = main
    STATE.imported = main.__module__ != "__main__"
    STATE.script_path = sys.argv[0] if main.__module__ == "__main__" else main.__code__.co_filename
    STATE.pid = os.getpid()
    STATE.clock_start = int(time.time())
    STATE.pipe_status = []
    STATE.jobs = []
    STATE.waited_for = []
    STATE.forgotten = []
    STATE.substitutions = []
    STATE.traps = {}
    STATE.held_signals = []
    STATE.step_variables = {}  # that bash left unexported: name to (declaration, elements)
    STATE.own_functions = []
    STATE.export_later = set()  # exported while they had no value
    STATE.globbing = {}
    STATE.folder_stack = []
    STATE.undo = []  # functions that put back what the run has changed
    # A dry run keeps standard output for its commands.
    with redirect_stdout(sys.stderr if STATE.dry_run else sys.stdout):
        status: int = exit_status(main, list(argv))
        if STATE.on_exit:
            status = exit_status(run_exit_trap, status)
        if STATE.undo:
            for step in reversed(STATE.undo):
                step()
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder if os.path.isdir(folder) else ".")
    return status


def keep_name(name: str) -> None:
    """Take another process name, so that `pkill python` misses the launcher."""
    with suppress(OSError), open("/proc/self/comm", "wb") as comm:
        comm.write(os.fsencode(name))


def pid() -> int:
    """The launcher's pid, in subshells too: $$."""
    return int(STATE.pid)
