"""The launcher's globals that a sourced file's trap may read and change at any time."""

from __future__ import annotations

import re
from typing import Any

from transpile.emit.python.runtime.state import STATE
from transpile.emit.python.runtime.steps.shell_text import elements_of
from transpile.emit.python.runtime.variables import mapping


def share_with_traps(namespace: dict[str, Any], *names: str) -> None:
    """Give these globals to every step, since a sourced file's trap may read them at any time."""
    STATE.shared = namespace, names


def shared_values() -> dict[str, Any]:
    namespace, names = STATE.shared
    return {name: namespace[name] for name in names if name in namespace}


def adopt_shared() -> None:
    """Write back the shared globals that a step changed, in their old types where those fit."""
    for name, old in shared_values().items():
        elements = mapping(name)
        text = elements.get("0", None if old is None else "")
        is_number = isinstance(old, int) and re.fullmatch(r"0|-?[1-9][0-9]*", text or "")
        forms: dict[type, Any] = {dict: elements, list: [*elements.values()]}
        if elements != elements_of(old):
            STATE.shared[0][name] = int(text or 0) if is_number else forms.get(type(old), text)
