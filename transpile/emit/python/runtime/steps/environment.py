"""Steps that a rule pack knows to load an environment, such as `module load`."""

from __future__ import annotations

import os
import resource
import shlex
import sys
import tempfile
from collections.abc import Iterator
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.processes.running import wait_for
from transpile.emit.python.runtime.state import STATE, checked

# Reads the state so far from the file $1, runs the other arguments, and writes there what they
# left: functions, limits, exports and plain variables. The trap keeps bash from exec'ing a program.
LOADER = r"""(trap 'exit 143' TERM; . "$1"; >|"$1"; __file=$1 __words=("${@:2}"); set --
"${__words[@]}"; { __status=$?; set +aeu; unset IFS
printf '%s\0' "$(echo shopt -s extglob; declare -f)" "$(umask)" "$(</proc/self/limits)"
command -p cat /proc/self/environ || command -p env -0; unset -v $(compgen -e)
for __n in $(compgen -v -X 'BASH*'); do printf '\0%s' $__n "${!__n}" ''; declare -p $__n; done
} >|"$__file" 2>/dev/null; exit $__status); (exit $?)"""


def load_environment(command: list[Any], flags: str = "-c", /, **given: Any) -> int:
    known = [f"{name}={shlex.quote(str(given[name]))}" for name in given if given[name] is not None]
    known += [f"[[ ${{{name}+set}} ]] || {kept[0]}" for name, kept in STATE.step_variables.items()]
    if STATE.exit_on_error:
        known.append("set -e")
    if STATE.require_variables:
        known.append("set -u")
    if STATE.pipefail:
        known.append("set -o pipefail")
    if STATE.in_condition:
        known.append("set +e")
    sys.stdout.flush()
    with tempfile.NamedTemporaryFile() as file:
        os.pwrite(file.fileno(), os.fsencode("\n".join([STATE.shell_state, *known])), 0)
        argv = ["/bin/bash", flags, LOADER, sys.argv[0], file.name, *map(str, command)]
        status = wait_for([Popen(argv, close_fds=False, stdout=2 if STATE.dry_run else None)])
        if not (report := os.fsdecode(file.read())):  # the step ended the shell
            sys.exit(status)
    fields = iter(report.split("\0"))
    STATE.shell_state = next(fields)
    adopt_process(fields)
    STATE.step_variables = {name: (line, {"0": value}) for name, value, line in zip(*[fields] * 3)}  # noqa: B905
    os.chdir(os.environ["PWD"])
    return checked(status)


# The umask, the limits and the exports, as bash has reported them.
def adopt_process(fields: Iterator[str]) -> None:
    os.umask(int(next(fields), 8))
    for number, row in enumerate(next(fields).replace("unlimited", "-1").splitlines()[1:]):
        resource.setrlimit(number, [*map(int, row[26:].split()[:2])])  # type: ignore[arg-type]
    exported = dict(pair.split("=", 1) for pair in iter(fields.__next__, ""))
    for name in os.environ.keys() - exported.keys():
        del os.environ[name]
    os.environ.update({name: exported[name] for name in exported.keys() - {"SHLVL", "_"}})


def login() -> int:
    return load_environment([":"], "-lc")
