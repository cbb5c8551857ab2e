"""Environment variables, and the plain variables that bash steps left behind."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from transpile.emit.python.runtime.options import OPTIONS, LaunchError


class ShellVariable(NamedTuple):
    """A variable as bash left it; a plain value is its own element "0"."""

    declaration: str
    elements: dict[str, str]


STEP_VARIABLES: dict[str, ShellVariable] = {}  # left by bash steps, and not exported
EXPORT_LATER: set[str] = set()  # exported while they had no value


def put_env(values: Mapping[str, object]) -> None:
    """Set environment variables; None removes one."""
    for name, value in values.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = str(value)


def lookup(name: str) -> str | None:
    """A variable's value, or None if it is unset."""
    if name in STEP_VARIABLES and name not in os.environ:  # with: run_step
        return STEP_VARIABLES[name].elements.get("0")
    return os.environ.get(name)


def env(name: str, default: Any = None) -> Any:
    """A variable from outside, or the default if it is unset or empty."""
    if default is None:  # with: set_options
        return required(lookup(name), name)
    if lookup(name):  # with: run_step
        return lookup(name)
    return os.environ.get(name) or ("" if default is None else default)


def required(value: Any, name: str) -> Any:
    """A value that may be unset (None): empty then, or a fault under require_variables."""
    if value is None and OPTIONS.require_variables:  # with: set_options
        raise LaunchError(f"{name}: unbound variable")
    return "" if value is None else value


def argument(argv: list[str], n: int) -> str:
    """The nth argument, counted from 1."""
    if n > len(argv):  # with: set_options
        required(None, f"${n}")
    return argv[n - 1] if n <= len(argv) else ""


def mapping(name: str) -> dict[str, str]:
    """An associative array that a bash step left."""
    if name in os.environ:
        return {"0": os.environ[name]}
    return dict(STEP_VARIABLES[name].elements) if name in STEP_VARIABLES else {}


def array(name: str) -> list[str]:
    """An array that a bash step left; a plain value is its only element."""
    return list(mapping(name).values())


def sparse_array(name: str) -> list[str | None]:
    """An array that a bash step left, with None in its gaps."""
    elements = mapping(name)
    return [elements.get(str(index)) for index in range(max(map(int, elements), default=-1) + 1)]
