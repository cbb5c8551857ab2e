"""Environment variables, and the plain variables that bash steps left behind."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from transpile.emit.python.runtime.state import STATE


def put_env(values: Mapping[str, object]) -> None:
    """Set environment variables; None removes one."""
    for name, value in values.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = str(value)


def lookup(name: str) -> Any:
    if STATE.step_variables and name in STATE.step_variables.keys() - os.environ:
        return STATE.step_variables[name][1].get("0")
    return os.environ.get(name)


def env(name: str, default: Any = None) -> Any:
    if STATE.require_variables and default is None and lookup(name) is None:
        raise ValueError(f"{name}: unbound variable")
    if STATE.step_variables and name in STATE.step_variables.keys() - os.environ:
        return STATE.step_variables[name][1].get("0") or ("" if default is None else default)
    return os.environ.get(name) or ("" if default is None else default)


def required(value: Any, name: str) -> Any:
    """A value that may be unset (None): empty then, or a fault under require_variables."""
    if STATE.require_variables and value is None:
        raise ValueError(f"{name}: unbound variable")
    return "" if value is None else value


def argument(argv: list[str], n: int) -> str:
    """The nth argument, counted from 1."""
    if STATE.require_variables and n > len(argv):
        raise ValueError(f"${n}: unbound variable")
    return argv[n - 1] if n <= len(argv) else ""


def mapping(name: str) -> dict[str, str]:
    """An associative array that a bash step left."""
    if name in os.environ:
        return {"0": os.environ[name]}
    return dict(STATE.step_variables.get(name, ("", {}))[1])


def array(name: str) -> list[str]:
    """An array that a bash step left; a plain value is its only element."""
    return list(mapping(name).values())


def sparse_array(name: str) -> list[str | None]:
    """An array that a bash step left, with None in its gaps."""
    elements = mapping(name)
    return [elements.get(str(index)) for index in range(max(map(int, elements), default=-1) + 1)]
