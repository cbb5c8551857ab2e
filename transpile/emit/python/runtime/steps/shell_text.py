"""The script's variables and functions as text that a new bash reads."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from typing import Any

from transpile.emit.python.runtime.state import STATE


def shell_assignment(name: str, value: Any) -> str:
    if not isinstance(value, (list, dict)):
        return f"unset -v {name}" if value is None else f"{name}={shlex.quote(str(value))}"
    kind, pairs = ("A", value.items()) if isinstance(value, dict) else ("a", enumerate(value))
    items = [f"[{shlex.quote(str(k))}]={shlex.quote(str(v))}" for k, v in pairs if v is not None]
    return f"{{ unset -v {name}; declare -{kind} {name}=({' '.join(items)}); }}"


def elements_of(value: Any) -> dict[str, str]:
    items = value if isinstance(value, list) else [value]
    pairs = value.items() if isinstance(value, dict) else enumerate(items)
    return {str(key): str(item) for key, item in pairs if item is not None}


def globbing_command(name: str, on: bool) -> str:
    return f"set {'+' if on else '-'}f" if name == "enabled" else f"shopt -{'us'[on]} {name}"


def restoring_text(variables: dict[str, Any]) -> str:
    """Shell text that brings a new bash to where the script would be by now."""
    lines = [shell_assignment(name, value) for name, value in variables.items()]
    for name in STATE.step_variables.keys() - variables.keys():
        lines.append(f"[[ ${{{name}+set}} && {name} != IFS ]] || {STATE.step_variables[name][0]}")
    return "\n".join([*lines, *map("export {}".format, STATE.export_later), STATE.shell_state])


def define(text: str) -> None:
    """Make shell functions known to later bash steps."""
    STATE.shell_state += f"\n{text}"
    STATE.own_functions += re.findall(r"(?m)^(?:function +)?([\w:.-]+) *(?:\(\)|\{)", text)


def export_function(name: str, text: str) -> None:
    """Let the shells that the launcher starts call a function, as `export -f` does."""
    body = re.sub(rf"^\s*(function\s+)?{re.escape(name)}\s*(\(\s*\))?", "", text)
    os.environ[f"BASH_FUNC_{name}%%"] = f"() {{ {body}\n}}"


def is_function(name: str) -> bool:
    return f"\n{name} () \n" in STATE.shell_state


def call_function(argv: list[str]) -> list[str]:
    """A command line that calls a function of a sourced file, if the command names one."""
    if STATE.own_functions and argv[0] in STATE.own_functions:
        return argv
    if f"\n{argv[0]} () \n" not in STATE.shell_state:
        return argv
    with tempfile.NamedTemporaryFile(delete=False) as state:
        state.write(os.fsencode(restoring_text({})))
    return ["/bin/bash", "-c", 'source "$0"; command -p rm "$0"; "$@"', state.name, *argv]
