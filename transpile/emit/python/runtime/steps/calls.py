"""What a launcher's own code calls to have bash take a step."""

from __future__ import annotations

import os
import re
import shlex
from typing import Any

from transpile.emit.python.runtime.processes.running import run
from transpile.emit.python.runtime.processes.traps import trap
from transpile.emit.python.runtime.state import STATE
from transpile.emit.python.runtime.steps.shell_text import (
    elements_of,
    is_function,
    shell_assignment,
)
from transpile.emit.python.runtime.steps.whole_shell import run_step
from transpile.emit.python.runtime.variables import put_env


def source(path: Any, /, *args: object, **variables: Any) -> int:
    return run_step(f"source {shlex.quote(str(path))}", args, variables)


def login_shell() -> int:
    return run_step(":", (), {}, "-lc")


def bash(text: Any, /, *args: object, **variables: Any) -> int:
    """Have bash run shell text or a list of words, and take on what it changes."""
    words = [] if isinstance(text, str) else [str(word) for word in text]
    text = text if isinstance(text, str) else shlex.join(words)
    loads = r"(source|\.|module|ml) |\w+ (env )?((de)?activate|(un)?load)\b|eval .*\b(hook|init)\b"
    if STATE.dry_run and not re.match(rf"\s*({loads}|(set|shopt) )", text):
        leave_unchanged(variables)
        return run(words or ["bash", "-c", text])
    return run_step(text, args, variables)


def call_sourced(command: list[Any], status: int = 0, /, **variables: Any) -> int:
    """Call a sourced file's function or alias, which sees `status` as $?; or else a program."""
    words = [str(word) for word in command]
    name = "".join(words[:1])
    is_known = is_function(name) or f"\nalias {name}=" in STATE.shell_state
    if (is_known or name in STATE.own_functions) and not STATE.dry_run:
        return run_step(f"(exit {status}) && :\n{shlex.join(words)}", (), variables)
    leave_unchanged(variables)
    return run(words)


def leave_unchanged(variables: dict[str, Any]) -> None:
    """Record variables as a step that changed none of them would have left them."""
    for name, value in variables.items():
        STATE.step_variables.pop(name, None)
        if name in os.environ:
            put_env({name: None if isinstance(value, (list, dict)) else value})
        if value is not None and name not in os.environ:
            STATE.step_variables[name] = shell_assignment(name, value), elements_of(value)


def step_arguments() -> list[str]:
    """The positional parameters that the last bash step left."""
    return list(STATE.step_arguments or [])


def follow_traps() -> None:
    """Take on every trap that a bash step sets."""
    STATE.set_trap = trap
