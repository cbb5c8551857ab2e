"""Putting variables in the environment, and taking them out."""

from __future__ import annotations

import os

from transpile.emit.python.runtime.state import STATE


def export(**values: object) -> None:
    for name, value in values.items():
        if value is not None:
            os.environ[name] = " ".join(map(str, value)) if isinstance(value, list) else str(value)


def update_if_exported(**values: object) -> None:
    for name, value in values.items():
        if name in os.environ and value is not None:
            os.environ[name] = " ".join(map(str, value)) if isinstance(value, list) else str(value)


def unset(*names: str) -> None:
    for name in names:
        os.environ.pop(name, None)


def export_when_set(**values: object) -> None:
    """Export variables that may have no value (None) yet."""
    STATE.export_later.update(values)
    export(**values)


def update_if_marked(**values: object) -> None:
    """Update those that are exported, even if they had no value so far."""
    exported = {*os.environ, *STATE.export_later}
    export(**{name: value for name, value in values.items() if name in exported})


def unset_everywhere(*names: str) -> None:
    """Remove variables, also from what bash steps left and from what is to be exported."""
    for name in names:
        os.environ.pop(name, None)
        STATE.export_later.discard(name)
        STATE.step_variables.pop(name, None)
