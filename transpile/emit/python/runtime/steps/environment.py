"""Steps that a rule pack knows to load an environment, such as `module load`."""

from __future__ import annotations

import os
import resource
import shlex
import sys
import tempfile
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.processes.running import wait_for
from transpile.emit.python.runtime.state import STATE, checked

# Prints what a loader has left. The next one needs its functions and its private variables.
LOADER_REPORT = r"""{ __status=$?; set +aeu; unset IFS
printf '%s\0' "$(umask)" "$(</proc/self/limits)" "$(declare -f; declare -p ${!_@})" "$(compgen -e)"
export $(compgen -v); command -p cat /proc/self/environ || command -p env -0; } 2>/dev/null"""


def load_environment(command: Any, flags: str = "-c", /, **given: Any) -> int:
    """Have bash run a step such as `source` or `module load`, and take on what it changes."""
    text = command if isinstance(command, str) else shlex.join(map(str, command))
    known = [f"{name}={shlex.quote(str(given[name]))}" for name in given if given[name] is not None]
    if STATE.exit_on_error:
        known.append("set -e")
    if STATE.require_variables:
        known.append("set -u")
    if STATE.in_condition:
        known.append("set +e")
    step = f'. "$1"; __file=$1; >|"$1"; shift; {text}\n{LOADER_REPORT} >|"$__file"; exit $__status'
    sys.stdout.flush()
    with tempfile.NamedTemporaryFile() as state:
        os.pwrite(state.fileno(), os.fsencode("\n".join([STATE.shell_state, *known])), 0)
        argv = ["/bin/bash", flags, f"(eval {shlex.quote(step)}); exit", sys.argv[0], state.name]
        status = wait_for([Popen(argv, close_fds=False, stdout=2 if STATE.dry_run else None)])
        if not (report := os.fsdecode(state.read())):  # the step ended the shell
            sys.exit(status)
    umask, limits, STATE.shell_state, exported, *pairs = report.split("\0")[:-1]
    values = dict(pair.split("=", 1) for pair in pairs)
    plain = set(filter(str.isidentifier, values)) - set(exported.split())
    STATE.step_variables = {name: ("", {"0": values[name]}) for name in plain}
    adopt_process(values["PWD"], umask, limits, {n: values[n] for n in values if n not in plain})
    return checked(status)


def adopt_process(folder: str, umask: str, limits: str, exported: dict[str, str]) -> None:
    os.chdir(folder)
    os.umask(int(umask, 8))
    for number, row in enumerate(limits.replace("unlimited", "-1").splitlines()[1:]):
        resource.setrlimit(number, [*map(int, row[26:].split()[:2])])  # type: ignore[arg-type]
    for name in os.environ.keys() - exported.keys():
        del os.environ[name]
    os.environ.update({name: exported[name] for name in exported.keys() - {"SHLVL", "_"}})


def login() -> int:
    return load_environment(":", "-lc")
