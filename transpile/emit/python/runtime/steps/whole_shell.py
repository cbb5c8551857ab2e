"""Steps that may change anything in a shell: sourced libraries, and statements left to bash."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, islice
from pathlib import Path
from subprocess import Popen
from typing import Any

from transpile.emit.python.runtime.options import OPTIONS, checked, complain
from transpile.emit.python.runtime.processes.dry_run import show_command
from transpile.emit.python.runtime.processes.running import run, wait_for
from transpile.emit.python.runtime.processes.traps import trap
from transpile.emit.python.runtime.steps.environment import adopt_process
from transpile.emit.python.runtime.variables import lookup, mapping, put_env

SHELL_OPTIONS = "errexit", "nounset", "pipefail", "xtrace"
# With these traps, a step that is told to stop first waits for its program.
STOP_TRAPS = "trap 'exit 130 # __step' INT; trap 'exit 143 # __step' TERM"
END_STEP = """{ __step_status=$? __step_options=$SHELLOPTS; set +aeuvx +o posix
eval "$__step_report"; } 8>&1 9>&2 2>/dev/null >|"$__step_file" """
# Prints what a step has left, as fields that end in NUL, for adopt_shell to read.
STEP_REPORT = r"""builtin printf '%s\0' "$(builtin pwd -P)" "$(umask)" "$(</proc/self/limits)" \
    "$__step_options" "$__step_ending" "$(echo shopt -s extglob; declare -f; shopt -p; alias -p)" \
    "$(declare -px)" $# "$@"; unset -f printf; trap -p; trap - EXIT ERR; printf '\0'
for __step_fd in 8 9; do [[ /dev/fd/$__step_fd -ef /proc/$$/fd/$((__step_fd - 7)) ]] ||
    command -p readlink /dev/fd/$__step_fd; printf '\0'; done  # where `exec` has sent the output
eval '__step_names=(' '"${!'{_,{a..z},{A..Z}}'@}"' ')'
for __step_name in "${__step_names[@]}"; do declare -p "$__step_name"
    eval '__step_items=("${!'"$__step_name"'[@]}" "${'"$__step_name"'[@]}")'
    printf '\0%s' "$__step_name" ${#__step_items[@]} "${__step_items[@]}" ''; done
declare -Fx | while IFS=' ' read -r _ _ __step_name; do __step_text=$(declare -f "$__step_name")
    printf '%s\0' 'declare -x' "BASH_FUNC_$__step_name%%" 2 0 "() {${__step_text#*\{}"; done"""
NOT_BASH_OWN = re.compile(
    r"(?!(BASH(?!_ENV|_FUNC_|_XTRACEFD).*|EPOCH(SECONDS|REALTIME)|S?RANDOM|E?UID|PPID|GROUPS|_"
    r"|DIRSTACK|FUNCNAME|HISTCMD|LINENO|SECONDS|SHELLOPTS|SHLVL|PIPESTATUS|__step_.*)$)[A-Za-z_][\w%]*"
)


def source(path: Any, /, *args: object, **variables: Any) -> int:
    """Have bash read a file, and take on what it changes."""
    return run_step(f"source {shlex.quote(str(path))}", args, variables)


def bash(text: Any, /, *args: object, **variables: Any) -> int:
    """Have bash run shell text or a list of words, and take on what it changes."""
    words = [] if isinstance(text, str) else [str(word) for word in text]
    text = text if isinstance(text, str) else shlex.join(words)
    loads = r"(source|\.|module|ml) |\w+ (env )?((de)?activate|(un)?load)\b|eval .*\b(hook|init)\b"
    if OPTIONS.dry_run and not re.match(rf"\s*({loads}|(set|shopt) )", text):
        leave_unchanged(variables)
        return show_command(words or ["bash", "-c", text])
    return run_step(text, args, variables)


def call_sourced(command: list[Any], status: int = 0, /, **variables: Any) -> int:
    """Call a sourced file's function or alias, which sees `status` as $?; or else a program."""
    words = [str(word) for word in command]
    name = "".join(words[:1])
    is_known = is_function(name) or f"\nalias {name}=" in OPTIONS.shell_state
    if (is_known or name in OPTIONS.own_functions) and not OPTIONS.dry_run:
        return run_step(f"(exit {status}) && :\n{shlex.join(words)}", (), variables)
    leave_unchanged(variables)
    return run(words)


def leave_unchanged(variables: dict[str, Any]) -> None:
    """Record variables as a step that changed none of them would have left them."""
    for name, value in variables.items():
        OPTIONS.step_variables.pop(name, None)
        if name in os.environ:
            put_env({name: None if isinstance(value, (list, dict)) else value})
        if value is not None and name not in os.environ:
            OPTIONS.step_variables[name] = elements_of(value)
            OPTIONS.declarations[name] = shell_assignment(name, value)


def elements_of(value: Any) -> dict[str, str]:
    items = value if isinstance(value, list) else [value]
    pairs = value.items() if isinstance(value, dict) else enumerate(items)
    return {str(key): str(item) for key, item in pairs if item is not None}


def define(text: str) -> None:
    """Make shell functions known to later bash steps."""
    OPTIONS.shell_state += f"\n{text}"
    OPTIONS.own_functions += re.findall(r"(?m)^(?:function +)?([\w:.-]+) *(?:\(\)|\{)", text)


def export_function(name: str, text: str) -> None:
    """Let the shells that the launcher starts call a function, as `export -f` does."""
    body = re.sub(rf"^\s*(function\s+)?{re.escape(name)}\s*(\(\s*\))?", "", text)
    os.environ[f"BASH_FUNC_{name}%%"] = f"() {{ {body}\n}}"


def step_arguments() -> list[str]:
    """The positional parameters that the last bash step left."""
    return list(OPTIONS.step_arguments)


def is_function(name: str) -> bool:
    return f"\n{name} () \n" in OPTIONS.shell_state


def restoring_text(variables: dict[str, Any]) -> str:
    """Shell text that brings a new bash to where the script would be by now."""
    plain = OPTIONS.step_variables.keys() - os.environ - variables.keys()
    lines = [OPTIONS.declarations[name] for name in plain & OPTIONS.declarations.keys()]
    lines += [shell_assignment(name, value) for name, value in variables.items()]
    lines += [f"export {name}" for name in OPTIONS.export_later]
    return "\n".join([*lines, OPTIONS.shell_state])


def call_function(argv: list[str]) -> list[str]:
    """A command line that calls a function of a sourced file, if the command names one."""
    if OPTIONS.own_functions and argv[0] in OPTIONS.own_functions:
        return argv
    if f"\n{argv[0]} () \n" not in OPTIONS.shell_state:
        return argv
    with tempfile.NamedTemporaryFile(delete=False) as state:
        state.write(os.fsencode(restoring_text({})))
    return ["/bin/bash", "-c", 'source "$0"; command -p rm "$0"; "$@"', state.name, *argv]


def run_step(text: str, args: tuple[object, ...], variables: dict[str, Any]) -> int:
    """Run shell text between restoring the shell's state and reporting it."""
    separators = lookup("IFS") or " \t\n"
    if OPTIONS.shared:
        variables = {**shared_values(), **variables}
    ours = OPTIONS.exit_on_error, OPTIONS.require_variables, OPTIONS.pipefail, OPTIONS.trace
    on = compress(SHELL_OPTIONS, ours)
    lines = [restoring_text(variables), STOP_TRAPS, f"__step_report={shlex.quote(STEP_REPORT)}"]
    lines.append(f"trap {shlex.quote(f'__step_ending+=ended; {END_STEP}# __step')} EXIT")
    if "BASH_ENV" in os.environ:  # a script reads that file once, and not at each step
        lines.append(f"export BASH_ENV={shlex.quote(os.environ.pop('BASH_ENV'))}")
    if OPTIONS.globbing:
        lines += [globbing_command(name, is_on) for name, is_on in OPTIONS.globbing.items()]
    if OPTIONS.on_error:
        lines.append(f"set {'+-'[OPTIONS.inherit_error_trap]}E")
        lines.append("trap '__step_ending=failed # __step' ERR")
    if OPTIONS.in_condition:
        text = f"{{ {text}\n}} && :"
    lines += [f"set -o {name}" for name in [*OPTIONS.other_options, *on]]
    # In a subshell a fatal error gives 1, as in a script, and not 127.
    step = f'__step_file=$1; shift; eval "$(<"$__step_file")"; >|"$__step_file"\n{text}\n{END_STEP}'
    script = f"{STOP_TRAPS}; (eval {shlex.quote(step + '; exit $__step_status')}); exit"
    program = shutil.which("bash", path=OPTIONS.inherited.get("PATH")) or "/bin/bash"
    if OPTIONS.traps:
        OPTIONS.busy = True
    sys.stdout.flush()
    with tempfile.NamedTemporaryFile() as state:
        Path(state.name).write_bytes(os.fsencode("\n".join(lines)))
        argv = [program, "-c", script, sys.argv[0], state.name, *map(str, args)]
        job: Any = Popen(argv, close_fds=False, stdout=2 if OPTIONS.dry_run else None)
        job.send_signal = partial(signal_shell, job.pid)
        status = wait_for([job])
        if not (report := os.fsdecode(state.read())):
            sys.exit(status)
    adopt_shell(status, iter(report.split("\0")))
    if "IFS" not in variables and lookup("IFS") not in (None, separators):
        complain("bash changed IFS, which this launcher was not made to follow")
    return checked(status)


def signal_shell(pid: int, number: int) -> None:
    """Signal a step's shell and what it has started, since bash hands no signal on."""
    with suppress(OSError):
        is_shell = b"__step_file" in Path(f"/proc/{pid}/cmdline").read_bytes()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text() if is_shell else ""
        os.kill(pid, number)
        for child in children.split():
            signal_shell(int(child), number)


def shell_assignment(name: str, value: Any) -> str:
    """Shell text that gives a variable a value; None unsets it."""
    if not isinstance(value, (list, dict)):
        return f"unset -v {name}" if value is None else f"{name}={shlex.quote(str(value))}"
    kind, pairs = ("A", value.items()) if isinstance(value, dict) else ("a", enumerate(value))
    items = (f"[{shlex.quote(str(k))}]={shlex.quote(str(v))}" for k, v in pairs if v is not None)
    return f"unset -v {name}; declare -{kind} {name}=({' '.join(items)})"


def globbing_command(name: str, on: bool) -> str:
    return f"set {'+' if on else '-'}f" if name == "enabled" else f"shopt -{'us'[on]} {name}"


def adopt_shell(status: int, fields: Iterator[str]) -> None:
    """Take on what a step has left."""
    adopt_process(*islice(fields, 3))
    listed, ending, OPTIONS.shell_state, exports = islice(fields, 4)
    OPTIONS.step_arguments, traps = [*islice(fields, int(next(fields)))], shlex.split(next(fields))
    OPTIONS.call_function = call_function
    OPTIONS.export_later = set(re.findall(r"(?m)^declare -x (?!OLDPWD$)(\w+)$", exports))
    options = set(listed.split(":"))
    OPTIONS.exit_on_error, OPTIONS.require_variables = "errexit" in options, "nounset" in options
    OPTIONS.pipefail, OPTIONS.trace = "pipefail" in options, "xtrace" in options
    OPTIONS.other_options = options.difference(SHELL_OPTIONS)
    if OPTIONS.on_error:
        OPTIONS.inherit_error_trap |= "errtrace" in options
    adopt_globbing(options)
    for text, condition in zip(traps[2::4], traps[3::4]):  # noqa: B905
        if condition not in ("DEBUG", "RETURN") and not text.endswith("# __step"):
            adopt_trap(text and partial(run_shell_trap, text), condition)
    for number, path in enumerate(map(str.strip, islice(fields, 2)), 1):
        if os.path.exists(path) and not OPTIONS.dry_run:
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
        elif path and not OPTIONS.dry_run:
            complain(f"descriptor {number} was sent to a pipe in bash; that ends with the step")
    adopt_variables(fields)
    if OPTIONS.shared:
        adopt_shared()
    if "ended" in ending:
        sys.exit(checked(status) if "failed" in ending else status)


def adopt_variables(fields: Iterator[str]) -> None:
    OPTIONS.step_variables = {}
    for name in filter(NOT_BASH_OWN.fullmatch, list(os.environ)):
        del os.environ[name]
    for declaration in iter(fields.__next__, ""):
        name, items = next(fields), list(islice(fields, int(next(fields))))
        if NOT_BASH_OWN.match(name) and re.match(r"declare -[^aA ]*x", declaration) and items:
            os.environ[name] = items[1]
        elif NOT_BASH_OWN.match(name):
            OPTIONS.step_variables[name] = dict(zip(items, items[len(items) // 2 :]))  # noqa: B905
            OPTIONS.declarations[name] = declaration


def adopt_globbing(options: set[str]) -> None:
    if OPTIONS.globbing:
        for name in "nullglob", "dotglob", "globstar", "extglob":
            OPTIONS.globbing[name] = f"\nshopt -s {name}\n" in OPTIONS.shell_state
        OPTIONS.globbing["enabled"] = "noglob" not in options
        return
    if "noglob" in options or "\nshopt -s nullglob\n" in OPTIONS.shell_state:
        complain("bash changed how wildcards match, which this launcher was not made to follow")


def adopt_trap(handler: Any, condition: str) -> None:
    if OPTIONS.set_trap:
        OPTIONS.set_trap(handler, condition)
        return
    if condition == "EXIT":
        OPTIONS.on_exit = handler
    else:
        complain(f"bash set a trap for {condition}, which this launcher was not made to follow")


def follow_traps() -> None:
    """Take on every trap that a bash step sets."""
    OPTIONS.set_trap = trap


def run_shell_trap(text: str, status: int) -> None:
    run_step(f"(exit {status}) && :\n{{ {text}\n}} && :; :", (), {})


def share_with_traps(namespace: dict[str, Any], *names: str) -> None:
    """Give these globals to every step, since a sourced file's trap may read them at any time."""
    OPTIONS.shared = namespace, names


def shared_values() -> dict[str, Any]:
    namespace, names = OPTIONS.shared
    return {name: namespace[name] for name in names if name in namespace}


def adopt_shared() -> None:
    """Write back the shared globals that a step changed, in their old types where those fit."""
    for name, old in shared_values().items():
        elements = mapping(name)
        text = elements.get("0", None if old is None else "")
        is_number = isinstance(old, int) and re.fullmatch(r"0|-?[1-9][0-9]*", text or "")
        forms: dict[type, Any] = {dict: elements, list: [*elements.values()]}
        if elements != elements_of(old):
            OPTIONS.shared[0][name] = int(text or 0) if is_number else forms.get(type(old), text)
