"""Python names for shell names."""

import builtins
import re
from collections.abc import Container
from functools import cache
from itertools import chain, count
from keyword import iskeyword

from transpile.emit.python import tree as py
from transpile.emit.python.bundle import Import, helper_names, imported_names

# Comprehensions and lambdas in generated code bind these.
_OWN = frozenset({"main", "one", "key", "index", "number", "line", "text", "annotations", "_"})
_MODULES = (
    "fnmatch",
    "os",
    "platform",
    "random",
    "re",
    "resource",
    "shlex",
    "signal",
    "sys",
    "time",
)
# What a launcher's own code may name besides the helpers.
STANDARD_IMPORTS = {
    **{name: Import(name) for name in _MODULES},
    **{name: Import("subprocess", name) for name in ("DEVNULL", "STDOUT")},
    **{name: Import("dataclasses", name) for name in ("dataclass", "field", "replace")},
    "partial": Import("functools", "partial"),
    "NamedTuple": Import("typing", "NamedTuple"),
}
# For common shell names that mean something else in a launcher.
_SYNONYMS = {
    "options": "script_options",
    "args": "arguments",
    "count": "total",
    "dir": "directory",
    "env": "environment",
    "id": "identifier",
    "index": "position",
    "iter": "iteration",
    "len": "length",
    "max": "maximum",
    "min": "minimum",
    "status": "state",
    "str": "text",
    "sum": "total",
    "type": "kind",
}


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[^a-z0-9]+", "_", spaced.lower()).strip("_")


def identifier(name: str) -> str:
    return name if name[:1].isalpha() else f"value_{name}".rstrip("_")


def unique(name: str, taken: Container[str]) -> str:
    """The name itself, or else another word for it, or else the name with a number."""
    wishes = [name]
    if iskeyword(name) or name in reserved_names() or name in _SYNONYMS or _is_library(name):
        wishes.append(_SYNONYMS.get(name, f"{name}_value"))
    numbered = (f"{wishes[-1]}_{number}" for number in count(2))
    return next(one for one in chain(wishes, numbered) if not iskeyword(one) and one not in taken)


def _is_library(name: str) -> bool:
    return name in helper_names() or name in imported_names() or name in STANDARD_IMPORTS


class NamePool:
    """Hands out unique names. A name with an `end` is free again after that line."""

    def __init__(self, reserved: Container[str]) -> None:
        self._reserved = reserved
        self._ends: dict[str, int | None] = {}
        self._place = 0

    def __contains__(self, name: object) -> bool:
        if isinstance(name, str) and name in self._ends:
            end = self._ends[name]
            return end is None or end >= self._place
        return name in self._reserved

    def take(self, wanted: str, start: int, end: int | None) -> str:
        self._place = start
        name = unique(wanted, self)
        self._ends[name] = self._ends.get(name) if end is None else end
        return name


def field_name(name: str, taken: set[str]) -> str:
    return unique(identifier(snake_case(name)), taken | {"count", "index"})


@cache
def reserved_names() -> frozenset[str]:
    """Python's builtins, and the names that every launcher defines."""
    return frozenset({*dir(builtins), "main", "annotations", "_"}) - {"exit", "quit", "license"}


def is_free_name(name: str) -> bool:
    """Can a variable keep its shell name, whichever helpers the launcher has?"""
    others = (reserved_names(), helper_names(), imported_names(), STANDARD_IMPORTS, _OWN)
    special = name == "USAGE" or any(name == symbol.name for symbol in py.RESERVED)
    return not (iskeyword(name) or special or any(name in names for names in others))
