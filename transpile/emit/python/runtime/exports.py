"""Putting variables in the environment, and taking them out."""

from __future__ import annotations

import os

from transpile.emit.python.runtime.variables import EXPORT_LATER, STEP_VARIABLES, lookup


def export(**values: object) -> None:
    """Put variables in the environment; None exports a name once it has a value."""
    for name, value in values.items():
        value = lookup(name) if value is None else value  # with: run_step
        if value is None:  # with: reexport, run_step
            EXPORT_LATER.add(name)
        if value is not None:
            os.environ[name] = " ".join(map(str, value)) if isinstance(value, list) else str(value)


def reexport(**values: object) -> None:
    """Update those of the variables that are exported already."""
    for name, value in values.items():
        if value is not None and (name in os.environ or name in EXPORT_LATER):
            export(**{name: value})


def unset(*names: str) -> None:
    """Remove variables."""
    for name in names:
        os.environ.pop(name, None)
        EXPORT_LATER.discard(name)  # with: reexport, run_step
        STEP_VARIABLES.pop(name, None)  # with: run_step
