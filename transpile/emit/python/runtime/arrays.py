"""Bash's arrays and positional arguments, as lists and dictionaries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from transpile.emit.python.runtime.state import checked, complain


def item(items: Sequence[object], index: int) -> str:
    """One element, or "" if there is none."""
    found = items[index] if -len(items) <= index < len(items) else None
    return "" if found is None else str(found)


def set_item(items: list[Any], index: int, value: object) -> None:
    """Set an element; None fills any gap ahead of it."""
    if index < -len(items):
        raise ValueError(f"{index}: bad array subscript")
    items += [None] * (index + 1 - len(items))
    items[index] = value


def present(items: list[Any]) -> list[Any]:
    """An array's elements, without its gaps."""
    return [one for one in items if one is not None]


def indices(items: list[Any]) -> list[str]:
    """The places that hold an element."""
    return [str(index) for index, one in enumerate(items) if one is not None]


def items_from(items: list[Any], offset: int, length: int | None = None) -> list[Any]:
    """Part of a list; a negative offset counts from the end."""
    rest = items[offset:] if offset >= -len(items) else []
    if rest and length is not None and length < 0:
        raise ValueError(f"{length}: substring expression < 0")
    return rest[:length]


def shift(argv: list[str], count: int = 1) -> int:
    """Drop the first arguments, or none if there are too few."""
    if count < 0:
        complain(f"shift: {count}: shift count out of range")
    if not 0 <= count <= len(argv):
        return checked(1)
    del argv[:count]
    return checked(0)


def hash_order(mapping: Iterable[object]) -> list[str]:
    """The keys in the order in which bash lists an associative array."""

    def bucket(key: str) -> int:
        code = 2166136261  # FNV-1, over signed bytes
        for byte in os.fsencode(key):
            code = (code * 16777619 ^ (byte if byte < 128 else byte - 256)) % 2**32
        return code % size

    keys: list[str] = []
    size = 1024
    for key in mapping:
        if len(keys) >= 2 * size:  # the table grows
            keys = sorted(reversed(keys), key=bucket)
            size *= 4
        keys.append(str(key))
    return sorted(reversed(keys), key=bucket)
