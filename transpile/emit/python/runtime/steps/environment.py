"""Steps that a rule pack knows to load an environment, such as `module load`."""

from __future__ import annotations

import os
import resource
import shlex
import sys
import tempfile
from pathlib import Path
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.options import OPTIONS, checked
from transpile.emit.python.runtime.processes.running import wait_for

# Prints what a loader has left. The next one needs its functions and its private variables.
LOADER_REPORT = r"""{ __status=$?; set +aeu; unset IFS
printf '%s\0' "$(umask)" "$(</proc/self/limits)" "$(declare -f; declare -p ${!_@})" "$(compgen -e)"
for __name in $(compgen -v); do printf '%s=%s\0' "$__name" "${!__name}"; done
declare -Fx | while read -r _ _ __name; do __text=$(declare -f "$__name")
    printf '%s\0' "BASH_FUNC_$__name%%=() {${__text#*\{}"; done; } 2>/dev/null >|"$__file" """


def load_environment(command: Any, flags: str = "-c", /, **given: Any) -> int:
    """Have bash run a step such as `source` or `module load`, and take on what it changes."""
    text = command if isinstance(command, str) else shlex.join(map(str, command))
    known = [f"{name}={shlex.quote(str(given[name]))}" for name in given if given[name] is not None]
    if OPTIONS.exit_on_error:
        known.append("set -e")
    if OPTIONS.require_variables:
        known.append("set -u")
    if OPTIONS.in_condition:
        known.append("set +e")
    sys.stdout.flush()
    with tempfile.NamedTemporaryFile() as state:
        Path(state.name).write_bytes(os.fsencode("\n".join([OPTIONS.shell_state, *known])))
        script = f'source "$1"; __file=$1; >|"$1"; shift; {text}\n{LOADER_REPORT}; exit $__status'
        argv = ["/bin/bash", flags, f"(eval {shlex.quote(script)}); exit", sys.argv[0], state.name]
        status = wait_for([Popen(argv, close_fds=False, stdout=2 if OPTIONS.dry_run else None)])
        if not (report := os.fsdecode(state.read())):  # the step ended the shell
            sys.exit(status)
    umask, limits, OPTIONS.shell_state, exported, *pairs = report.split("\0")[:-1]
    values = dict(pair.split("=", 1) for pair in pairs)
    adopt_process(values["PWD"], umask, limits)
    adopt_exports(
        {name: values[name] for name in values if name in exported.split() or "%" in name}
    )
    OPTIONS.step_variables = {
        name: (":", {"0": values[name]}) for name in values.keys() - os.environ
    }
    return checked(status)


def adopt_process(folder: str, umask: str, limits: str) -> None:
    os.chdir(folder)
    os.umask(int(umask, 8))
    for number, row in enumerate(limits.replace("unlimited", "-1").splitlines()[1:]):
        soft, hard = map(int, row[26:].split()[:2])
        resource.setrlimit(number, (soft, hard))


def adopt_exports(exported: dict[str, str]) -> None:
    for name in filter(str.isidentifier, os.environ.keys() - exported.keys() - {"_"}):
        del os.environ[name]
    os.environ.update({name: exported[name] for name in exported.keys() - {"SHLVL", "_"}})


def login() -> int:
    return load_environment(":", "-lc")
