"""Steps that only bash can take, and the state that passes between them and the launcher."""

from __future__ import annotations

import os
import re
import resource
import shlex
import shutil
import string
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from transpile.emit.python.runtime import process, signals, splitting
from transpile.emit.python.runtime.dry_run import STARTUP, show_command
from transpile.emit.python.runtime.options import OPTIONS, attempt, checked, complain, set_options
from transpile.emit.python.runtime.streams import move_descriptor
from transpile.emit.python.runtime.variables import (
    EXPORT_LATER,
    STEP_VARIABLES,
    ShellVariable,
    lookup,
    mapping,
    put_env,
)

SHELL_OPTIONS = {
    "errexit": "exit_on_error",
    "nounset": "require_variables",
    "pipefail": "pipefail",
    "xtrace": "trace",
}
BASH_OWN_VARIABLES = (
    r"BASH(?!_ENV$|_XTRACEFD$).*|EPOCH(SECONDS|REALTIME)|S?RANDOM|E?UID|PPID|GROUPS|DIRSTACK|_"
    r"|FUNCNAME|HISTCMD|LINENO|SECONDS|SHELLOPTS|SHLVL|PIPESTATUS|COMP_WORDBREAKS|__step_.*"
)
HELPER_DATA = ""  # the names of the helpers' own constants; filled in when they are copied
# With these traps, a step that is told to stop first waits for its program.
BEGIN_STEP = "trap 'exit 130 # __step' INT; trap 'exit 143 # __step' TERM"
# Runs after a step, in its subshell: notes where `exec` has sent output and errors.
END_STEP = r"""
{ __step_status=$? __step_options=$SHELLOPTS __step_1= __step_2=; builtin set +aevx; } 2>/dev/null
for __step_name in /proc/$BASHPID/fd/{1,2}; do
    [[ ! -e $__step_name || $__step_name -ef /proc/$$/fd/${__step_name##*/} ]] ||
        builtin printf -v "__step_${__step_name##*/}" %s "$(command -p readlink "$__step_name")"
done
"""
# Prints the shell's state as fields that end in NUL, in the order that adopt_state reads them.
REPORT_STATE = r"""
builtin printf '%s\0' "$__step_status" "$__step_options" "$__step_1" "$__step_2" "$#" "$@"
builtin set +aeuvx +o posix
builtin trap -p; builtin trap - EXIT ERR DEBUG; builtin printf '\0'
builtin shopt -p; builtin alias -p; builtin printf '\0'
builtin declare -px; builtin printf '\0'
builtin pwd -P; builtin printf '\0'
builtin umask; builtin printf '\0%s\0' "$(</proc/self/limits)"
while IFS=' ' builtin read -r _ __step_flags __step_name; do
    builtin printf '%s\0' "$__step_name" "$__step_flags"
    builtin declare -f -- "$__step_name"; builtin printf '\0'
done < <(builtin declare -F)
builtin printf '\0'
for __step_name in EVERY_NAME; do
    case $__step_name in BASH_ENV) ;; BASH_[A-W]*|__step_*) continue;; esac
    builtin printf '%s\0' "$__step_name"; builtin declare -p "$__step_name"
    builtin eval '__step_keys=("${!'"$__step_name"'[@]}")'
    builtin eval '__step_values=("${'"$__step_name"'[@]}")'
    builtin printf '\0%s' "${#__step_keys[@]}" "${__step_keys[@]}" "${__step_values[@]}"
    builtin printf '\0'
done
builtin printf '\0'
"""


class STEPS:
    """What earlier bash steps left, apart from variables."""

    functions: dict[str, str] = {}
    own_functions: set[str] = set()  # those that the launcher has as Python too
    definitions: list[str] = []  # for the next step to read
    settings = ""
    arguments: list[str] = []
    share: dict[str, Any] | None = None
    running: list[int] = []  # the bash of the step under way


def source(
    path: Any, /, *args: object, share: dict[str, Any] | None = None, **variables: Any
) -> int:
    """Have bash read a file, and take on what it changes."""
    return run_step(f"source {shlex.quote(str(path))}", args, share, variables)


def bash(text: Any, /, *args: object, share: dict[str, Any] | None = None, **variables: Any) -> int:
    """Have bash run shell text or a list of words, and take on what it changes."""
    words = [] if isinstance(text, str) else [str(word) for word in text]
    text = text if isinstance(text, str) else shlex.join(words)
    loads = r"(source|\.|module|ml) |\w+ (env )?((de)?activate|(un)?load)\b|eval .*\b(hook|init)\b"
    if OPTIONS.dry_run and not re.match(rf"\s*({loads}|(set|shopt) )", text):
        leave_unchanged(variables)
        return show_command(words or ["bash", "-c", text])
    return run_step(text, args, share, variables)


def call_sourced(
    command: list[Any], status: int = 0, /, *, share: dict[str, Any] | None = None, **variables: Any
) -> int:
    """Call a sourced file's function or alias, which sees `status` as $?; or else a program."""
    words = [str(word) for word in command]
    name = "".join(words[:1])
    known = name in {*STEPS.functions, *STEPS.own_functions} or f"alias {name}=" in STEPS.settings
    if known and not OPTIONS.dry_run:
        return run_step(f"(exit {status}) && :\n{shlex.join(words)}", (), share, variables)
    leave_unchanged(variables)
    return process.run(words)


def leave_unchanged(variables: dict[str, Any]) -> None:
    """Record variables as a step that changed none of them would have left them."""
    for name, value in variables.items():
        items = value if isinstance(value, list) else [value]
        pairs = value.items() if isinstance(value, dict) else enumerate(items)
        elements = {str(key): str(one) for key, one in pairs if one is not None}
        STEP_VARIABLES.pop(name, None)
        if name in os.environ:
            put_env({name: None if isinstance(value, (list, dict)) else value})
        if value is not None and name not in os.environ:
            STEP_VARIABLES[name] = ShellVariable(shell_assignment(name, value), elements)


def login() -> int:
    """Load the login environment, as `bash -l` does."""
    return run_step(":", (), None, {}, "-lc")


def define(text: str) -> None:
    """Make shell functions known to later bash steps."""
    STEPS.definitions.append(text)
    STEPS.own_functions.update(re.findall(r"(?m)^(?:function +)?([\w:.-]+) *(?:\(\)|\{)", text))


def export_function(name: str, text: str) -> None:
    """Let the shells that the launcher starts call a function, as `export -f` does."""
    body = re.sub(rf"^\s*(function\s+)?{re.escape(name)}\s*(\(\s*\))?", "", text)
    os.environ[f"BASH_FUNC_{name}%%"] = f"() {{ {body}\n}}"
    STEPS.own_functions.add(name)  # with: run_step


def step_arguments() -> list[str]:
    """The positional parameters that the last bash step left."""
    return list(STEPS.arguments)


def resolve_function(command: Any) -> Any:
    """A call to bash if the command names a shell function; otherwise the command itself."""
    name = "" if callable(command) or not command else str(command[0])
    known = name in STEPS.functions or f"BASH_FUNC_{name}%%" in os.environ
    if known and name not in STEPS.own_functions:
        return partial(bash, command, share=STEPS.share)
    return command


def run_step(
    text: str,
    args: tuple[object, ...],
    share: dict[str, Any] | None,
    variables: dict[str, Any],
    flags: str = "-c",
) -> int:
    """Run shell text between restoring the shell's state and reporting it."""
    STEPS.share = share or STEPS.share
    shared, separators = shared_variables(share or {}), lookup("IFS") or " \t\n"
    if OPTIONS.in_condition:
        text = f"{{ {text}\n}} && :"
    every_name = " ".join(f'"${{!{letter}@}}"' for letter in string.ascii_letters + "_")
    program = shutil.which("bash", path=STARTUP.environment.get("PATH")) or "/bin/bash"
    tempfile.tempdir = None  # TMPDIR may have changed
    with tempfile.TemporaryDirectory() as folder:
        before, after, state = (os.path.join(folder, name) for name in ("before", "after", "state"))
        failed = os.path.join(folder, "failed")  # with: trap
        if OPTIONS.on_error:  # with: trap
            marks = shlex.quote(f": >{shlex.quote(failed)} # __step")
            text = f"set {'-' if OPTIONS.inherit_error_trap else '+'}E; trap {marks} ERR; {text}"
        with open(before, "wb") as first, open(after, "wb") as last:
            first.write(os.fsencode(restoring_text({**shared, **variables})))
            last.write(os.fsencode(REPORT_STATE.replace("EVERY_NAME", every_name)))
        reports = f'{END_STEP}builtin eval "$(<{shlex.quote(after)})" 2>/dev/null >'
        if any(signals.TRAPS.values()) or OPTIONS.on_error:  # with: trap
            # The traps must see what the step did before it ended the shell.
            at_exit = f"{reports}{shlex.quote(state)}.last # __step"
            text = f"trap {shlex.quote(at_exit)} EXIT; {text}"
        script = f'{BEGIN_STEP}; eval "$(<{shlex.quote(before)})"\n{text}\n'
        script += reports + shlex.quote(state)
        if flags == "-c":  # in a subshell a fatal expansion gives 1, as in a script, and not 127
            script = f"{BEGIN_STEP}; (eval {shlex.quote(script)}); exit"

        def start_bash() -> None:
            os.environ.pop("BASH_ENV", None)  # a script reads it once, not at every step
            os.execv(program, ["bash", flags, script, sys.argv[0], *map(str, args)])

        def start() -> None:
            process.fork(start_bash, process.JOB.pids)
            STEPS.running = list(process.JOB.pids)

        [status] = process.foreground(start)
        STEPS.running = []
        if not os.path.exists(state):  # the step ended the shell
            if os.path.exists(f"{state}.last"):  # with: trap
                adopt_state(f"{state}.last", share, shared)
            if os.path.exists(failed):  # with: trap
                checked(status)
            sys.exit(status)
        status = adopt_state(state, share, shared)
    if "IFS" not in variables and lookup("IFS") not in (None, separators):
        complain("bash changed IFS, which this launcher was not made to follow")
    return checked(status)


def about(process_id: object, entry: str) -> str:
    """One of a process's files under /proc; empty once it is gone."""
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{process_id}/{entry}").read_bytes())
    return ""


def with_step_processes(pids: list[int]) -> list[int]:
    """Add what a step's shells have started, since bash hands no signal on."""
    found, shells = list(pids), [n for n in pids if n in STEPS.running]
    for shell in shells:
        for child in map(int, filter(str.isdigit, os.listdir("/proc"))):
            if f"\nPPid:\t{shell}\n" in about(child, "status"):
                found.append(child)
                if about(child, "cmdline") == about(shell, "cmdline"):
                    shells.append(child)
    return found


def shared_variables(namespace: dict[str, Any]) -> dict[str, Any]:
    """The launcher's own module-level variables that bash can hold."""
    shared = {}
    for name, value in namespace.items():
        items = value if isinstance(value, list) else [value]
        items = list(value.values()) if isinstance(value, dict) else items
        reserved = re.fullmatch(f"_.*|USAGE|SCRIPT_NAME|{HELPER_DATA}|{BASH_OWN_VARIABLES}", name)
        if not reserved and (value is None or all(type(item) in (str, int) for item in items)):
            shared[name] = value
    return shared


def shared_value(name: str, old: Any) -> Any:
    """A shared variable's value after a step, of its old type where that fits."""
    elements = mapping(name)
    if old is None:
        return lookup(name)
    if isinstance(old, dict):
        return old if elements == {str(k): str(v) for k, v in old.items()} else elements
    values = list(elements.values())
    if isinstance(old, list):
        return old if values == [str(item) for item in old] else values
    text = elements.get("0", "")
    return int(text) if isinstance(old, int) and re.fullmatch(r"0|-?[1-9][0-9]*", text) else text


def shell_assignment(name: str, value: Any) -> str:
    """Shell text that gives a variable a value; None unsets it."""
    if isinstance(value, dict):
        pairs = (f"[{shlex.quote(str(k))}]={shlex.quote(str(v))}" for k, v in value.items())
        return f"unset -v {name}; declare -A {name}=({' '.join(pairs)})"
    if isinstance(value, (list, tuple)):
        pairs = (f"[{k}]={shlex.quote(str(v))}" for k, v in enumerate(value) if v is not None)
        return f"{name}=({' '.join(pairs)})"
    return f"unset -v {name}" if value is None else f"{name}={shlex.quote(str(value))}"


def restoring_text(variables: dict[str, Any]) -> str:
    """Shell text that brings a new bash to where the script would be by now."""
    lines = [
        variable.declaration
        for name, variable in STEP_VARIABLES.items()
        if name not in os.environ and name not in variables
    ]
    lines += [shell_assignment(name, value) for name, value in variables.items()]
    lines += [f"export {name}" for name in EXPORT_LATER]
    if "BASH_ENV" in os.environ:
        lines.append("export " + shell_assignment("BASH_ENV", os.environ["BASH_ENV"]))
    if STEPS.functions:
        lines += ["shopt -s extglob", *STEPS.functions.values()]
    lines += [STEPS.settings, *STEPS.definitions]
    for name, on in splitting.GLOBBING.items():  # with: set_globbing
        shopt = f"shopt -{'s' if on else 'u'} {name}"
        lines.append(f"set {'+' if on else '-'}f" if name == "enabled" else shopt)
    options = [f"-o {name}" for name, ours in SHELL_OPTIONS.items() if getattr(OPTIONS, ours)]
    return "\n".join([*lines, f"builtin set {' '.join(options)}" if options else ""])


def adopt_state(report: str, share: dict[str, Any] | None, shared: dict[str, Any]) -> int:
    """Take on the state that a step reported, and return the step's status."""
    fields = iter(os.fsdecode(Path(report).read_bytes()).split("\0"))
    status, options = int(next(fields)), next(fields).split(":")
    for number, target in enumerate(islice(fields, 2), 1):
        if os.path.exists(target):
            move_descriptor(os.open(target, os.O_WRONLY | os.O_APPEND), number)
        elif target:
            complain(f"descriptor {number} was sent to a pipe in bash; that ends with the step")
    STEPS.arguments = list(islice(fields, int(next(fields))))
    traps, shopts, exports, folder, umask, limits = islice(fields, 6)
    EXPORT_LATER.intersection_update(re.findall(r"(?m)^declare -x (\w+)", exports))
    EXPORT_LATER.update(re.findall(r"(?m)^declare -x (?!OLDPWD$)(\w+)$", exports))
    set_options(**{ours: name in options for name, ours in SHELL_OPTIONS.items()})
    others = [f"builtin set -o {name}\n" for name in options if name not in SHELL_OPTIONS]
    STEPS.settings = shopts + "".join(others)
    OPTIONS.inherit_error_trap |= "errtrace" in options  # with: trap
    adopt_globbing(shopts, options)  # with: _expand
    with suppress(OSError):
        os.chdir(folder[:-1])
    os.umask(int(umask, 8))
    for number, row in enumerate(limits.splitlines()[1:]):
        soft, hard = (int(limit) for limit in row[26:].replace("unlimited", "-1").split()[:2])
        resource.setrlimit(number, (soft, hard))
    words = shlex.split(traps)  # trap -- TEXT CONDITION, for each
    for position in range(2, len(words), 4):
        text, condition = words[position : position + 2]
        if condition not in ("DEBUG", "RETURN") and not text.endswith("# __step"):
            signals.trap(text and partial(run_shell_trap, text), condition)
    adopt_names(fields)
    if share:
        share.update({name: shared_value(name, old) for name, old in shared.items()})
    return status


def adopt_globbing(shopts: str, options: list[str]) -> None:
    """Match files as the step left bash doing."""
    names = ("nullglob", "dotglob", "globstar", "extglob")
    switches = {name: f"shopt -s {name}\n" in shopts for name in names}
    splitting.set_globbing(enabled="noglob" not in options, **switches)  # with: set_globbing
    if (switches["nullglob"] or "noglob" in options) and not splitting.GLOBBING:
        complain("bash changed how wildcards match, which this launcher was not made to follow")


def adopt_names(fields: Iterator[str]) -> None:
    """Take on the functions and variables that a step reported."""
    ours = rf"BASH_FUNC_.*%%|(?!({BASH_OWN_VARIABLES})$)[A-Za-z_]\w*"
    exported: dict[str, str | None] = {
        name: None for name in os.environ if re.fullmatch(ours, name)
    }
    STEPS.functions, STEPS.definitions = {}, []
    for name in iter(fields.__next__, ""):
        flags, STEPS.functions[name] = islice(fields, 2)
        if "x" in flags:
            exported[f"BASH_FUNC_{name}%%"] = (
                "() " + STEPS.functions[name].split("\n", 1)[1].strip()
            )
    STEP_VARIABLES.clear()
    for name in iter(fields.__next__, ""):
        declaration, count = next(fields), int(next(fields))
        keys = list(islice(fields, count))
        elements = {key: next(fields) for key in keys}
        if re.fullmatch(BASH_OWN_VARIABLES, name):
            continue
        if re.match(r"declare -[^aA ]*x", declaration):
            exported[name] = elements.get("0")
        else:
            STEP_VARIABLES[name] = ShellVariable(declaration, elements)
    put_env(exported)


def run_shell_trap(text: str, status: int) -> None:
    """Run a trap that a bash step set."""
    attempt(bash, f"(exit {status}); {text}", share=STEPS.share)
