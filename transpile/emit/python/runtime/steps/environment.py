"""Steps that a rule pack knows to load an environment, such as `module load`."""

from __future__ import annotations

import os
import resource
import shlex
import sys
import tempfile
from collections.abc import Iterable
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.processes.running import wait_for
from transpile.emit.python.runtime.state import STATE, checked

# Prints what a loader has left, and last the functions and plain variables that the next may need.
LOADER_REPORT = r"""{ __status=$?; set +aeu; printf '%s\0' "$(umask)" "$(</proc/self/limits)"
command -p cat /proc/self/environ || command -p env -0; unset IFS; unset -v $(compgen -e)
echo shopt -s extglob; declare -f; for __name in $(compgen -v -X 'BASH*'); do
    printf '[[ ${%s+set} ]] || ' "$__name"; declare -p "$__name" || echo :; done; } 2>/dev/null"""


def load_environment(command: Any, flags: str = "-c", /, **given: Any) -> int:
    """Have bash run a step such as `source` or `module load`, and take on what it exports."""
    text = command if isinstance(command, str) else shlex.join(map(str, command))
    known = [f"{name}={shlex.quote(str(given[name]))}" for name in given if given[name] is not None]
    if STATE.exit_on_error:
        known.append("set -e")
    if STATE.require_variables:
        known.append("set -u")
    if STATE.pipefail:
        known.append("set -o pipefail")
    if STATE.in_condition:
        known.append("set +e")
    # Without a trap, bash may exec a sourced file's last command, and so never report.
    step = f'trap "exit 143" TERM; . "$1"; __file=$1; >|"$1"; shift; {text}\n{LOADER_REPORT}'
    script = "(eval " + shlex.quote(step + ' >|"$__file"; exit $__status') + "); (exit $?)"
    sys.stdout.flush()
    with tempfile.NamedTemporaryFile() as state:
        os.pwrite(state.fileno(), os.fsencode("\n".join([STATE.shell_state, *known])), 0)
        argv = ["/bin/bash", flags, script, sys.argv[0], state.name]
        status = wait_for([Popen(argv, close_fds=False, stdout=2 if STATE.dry_run else None)])
        if not (report := os.fsdecode(state.read())):  # the step ended the shell
            sys.exit(status)
    umask, limits, *pairs, STATE.shell_state = report.split("\0")
    adopt_process(umask, limits, pairs)
    os.chdir(os.environ["PWD"])
    return checked(status)


def adopt_process(umask: str, limits: str, pairs: Iterable[str]) -> None:
    exported = dict(pair.split("=", 1) for pair in pairs)
    os.umask(int(umask, 8))
    for number, row in enumerate(limits.replace("unlimited", "-1").splitlines()[1:]):
        resource.setrlimit(number, [*map(int, row[26:].split()[:2])])  # type: ignore[arg-type]
    for name in os.environ.keys() - exported.keys():
        del os.environ[name]
    os.environ.update({name: exported[name] for name in exported.keys() - {"SHLVL", "_"}})


def login() -> int:
    return load_environment(":", "-lc")
