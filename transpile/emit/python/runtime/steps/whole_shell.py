"""Running a step that may change anything in a shell, and taking on what it has left."""

from __future__ import annotations

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, islice, takewhile
from pathlib import Path
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.processes.running import wait_for
from transpile.emit.python.runtime.state import STATE, checked, complain
from transpile.emit.python.runtime.steps.environment import adopt_process
from transpile.emit.python.runtime.steps.shared_globals import adopt_shared, shared_values
from transpile.emit.python.runtime.steps.shell_text import (
    call_function,
    globbing_command,
    restoring_text,
)
from transpile.emit.python.runtime.variables import lookup

# With these traps, a step that is told to stop first waits for its program.
STOP_TRAPS = "trap 'exit 130 # step' INT; trap 'exit 143 # step' TERM"
END_STEP = """{ __status=$? __options=$SHELLOPTS; set +aeuvx +o posix
eval "$__report"; } 8>&1 9>&2 2>/dev/null >|"$__file" """
# Prints what a step has left, as fields that end in NUL, for adopt_shell to read.
STEP_REPORT = r"""builtin printf '%s\0' "$(builtin pwd -P)" "$(umask)" "$(</proc/self/limits)"
command -p cat /proc/self/environ || command -p env -0
builtin printf '\0%s' "$__options" "$(echo shopt -s extglob; declare -f; shopt -p; alias -p)" \
    "$(declare -px)" $# "$@" ''; unset -f printf; trap -p; trap - EXIT ERR; printf '\0'
# The files to which `exec` has sent output and errors.
for __fd in 8 9; do [[ /dev/fd/$__fd -ef /proc/$$/fd/$((__fd - 7)) ]] ||
    command -p readlink /dev/fd/$__fd; printf '\0'; done
# Each variable: its declaration, name, keys and values.
compgen -v | while IFS= read -r __name; do declare -p "$__name" || continue
    eval "__items=(\"\${!$__name[@]}\" \"\${$__name[@]}\")"
    printf '\0%s' "$__name" ${#__items[@]} "${__items[@]}" ''; done"""


def run_step(text: str, args: Any, variables: dict[str, Any], flags: str = "-c") -> int:
    """Have bash run a step, and take on what it changes."""
    if STATE.shared:
        variables = {**shared_values(), **variables}
    lines = [restoring_text(variables), STOP_TRAPS, f"__report={shlex.quote(STEP_REPORT)}"]
    if "BASH_ENV" in os.environ:  # a script reads that file once, and not at each step
        lines.append(f"export BASH_ENV={shlex.quote(os.environ.pop('BASH_ENV'))}")
    if STATE.globbing:
        lines += [globbing_command(name, is_on) for name, is_on in STATE.globbing.items()]
    if STATE.set_trap:
        lines += watching_lines()
    if STATE.in_condition:
        text = f"{{ {text}\n}} && :"
    if STATE.traps:
        STATE.busy = True
    options = STATE.exit_on_error, STATE.require_variables, STATE.pipefail, STATE.trace
    lines += compress(["set -e", "set -u", "set -o pipefail", "set -x"], options)
    step = f'__file=$1; shift; eval "$(<"$__file")"; >|"$__file"\n{text}\n{END_STEP}'
    # In a subshell a fatal error gives 1, as in a script, and not 127.
    script = f"{STOP_TRAPS}; (eval {shlex.quote(step + '; exit $__status')}); (exit $?)"
    sys.stdout.flush()
    tempfile.tempdir = None  # TMPDIR may have changed
    with tempfile.NamedTemporaryFile() as state:
        Path(state.name).write_bytes(os.fsencode("\n".join(lines)))
        argv = ["/bin/bash", flags, script, STATE.script_path, state.name, *map(str, args)]
        job: Any = Popen(argv, close_fds=False, stdout=2 if STATE.dry_run else None)
        job.send_signal = partial(signal_shell, job.pid)
        status = wait_for([job])
        if not (report := os.fsdecode(state.read())):  # the step ended the shell
            sys.exit(status)
    adopt_shell(iter(report.split("\0")))
    if STATE.set_trap and lookup("__ended"):
        sys.exit(checked(status) if lookup("__failed") else status)
    if "IFS" not in variables and lookup("IFS") not in (None, " \t\n"):
        complain("bash changed IFS, which this launcher was not made to follow")
    return checked(status)


def watching_lines() -> list[str]:
    """Shell text by which the launcher's traps see what a step did before it ended the shell."""
    lines = ["unset __ended __failed", f"trap {shlex.quote(f'__ended=1; {END_STEP}# step')} EXIT"]
    if STATE.on_error:
        lines += [f"set {'+-'[STATE.inherit_error_trap]}E", "trap '__failed=1 # step' ERR"]
    return lines


def signal_shell(pid: int, number: int) -> None:
    """Signal a step's shell and what it has started, since bash hands no signal on."""
    with suppress(OSError):
        is_shell = b"$__file" in Path(f"/proc/{pid}/cmdline").read_bytes()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text() if is_shell else ""
        os.kill(pid, number)
        for child in children.split():
            signal_shell(int(child), number)


def adopt_shell(fields: Iterator[str]) -> None:
    os.chdir(next(fields))
    adopt_process(fields)
    options, STATE.shell_state, exports = next(fields).split(":"), next(fields), next(fields)
    STATE.step_arguments, traps = [*islice(fields, int(next(fields)))], shlex.split(next(fields))
    STATE.export_later = set(re.findall(r"(?m)^declare -x (?!OLDPWD$)(\w+)$", exports))
    STATE.exit_on_error, STATE.require_variables = "errexit" in options, "nounset" in options
    STATE.pipefail, STATE.trace = "pipefail" in options, "xtrace" in options
    for name in set(options) - {"errexit", "nounset", "pipefail", "xtrace"}:
        STATE.shell_state += f"\nset -o {name}"
    STATE.call_function = call_function
    if STATE.on_error:
        STATE.inherit_error_trap |= "errtrace" in options
    adopt_globbing(options)
    for text, condition in zip(traps[2::4], traps[3::4]):  # noqa: B905
        if not text.endswith("# step"):
            adopt_trap(text and partial(run_shell_trap, text), condition)
    for number, path in enumerate(map(str.strip, islice(fields, 2)), 1):
        if os.path.exists(path) and not STATE.dry_run:
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
        elif path and not STATE.dry_run:
            complain(f"descriptor {number} was sent to a pipe in bash; that ends with the step")
    STATE.step_variables = {}
    for declaration in takewhile(bool, fields):
        name, items = next(fields), list(islice(fields, int(next(fields))))
        if name not in os.environ and not name.startswith(("BASH", "FUNCNAME")):
            STATE.step_variables[name] = declaration, dict(zip(items, items[len(items) // 2 :]))  # noqa: B905
    if STATE.shared:
        adopt_shared()


def adopt_globbing(options: list[str]) -> None:
    if STATE.globbing:
        for name in "nullglob", "dotglob", "globstar", "extglob":
            STATE.globbing[name] = f"\nshopt -s {name}\n" in STATE.shell_state
        STATE.globbing["enabled"] = "noglob" not in options
        return
    if "noglob" in options or "\nshopt -s nullglob\n" in STATE.shell_state:
        complain("bash changed how wildcards match, which this launcher was not made to follow")


def adopt_trap(handler: Any, condition: str) -> None:
    if STATE.set_trap and condition not in ("DEBUG", "RETURN"):
        STATE.set_trap(handler, condition)
        return
    if condition == "EXIT":
        STATE.on_exit = handler
    else:
        complain(f"bash set a trap for {condition}, which this launcher was not made to follow")


def run_shell_trap(text: str, status: int) -> None:
    run_step(f"(exit {status}) && :\n{{ {text}\n}} && :; :", (), {})
