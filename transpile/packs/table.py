"""Checked reading of one TOML table, with errors that name the file and the key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn, TypeVar

from transpile.diagnostics import Diagnostic, ScriptError

_Text = TypeVar("_Text", bound=str)


class RuleError(ScriptError):
    """A rule pack cannot be read or is not valid."""

    def __str__(self) -> str:
        return str(self.diagnostic)


class Table:
    """Remembers which keys were asked for, so that `finish` can reject the others."""

    def __init__(self, path: Path, data: Mapping[str, object], keys: tuple[str, ...] = ()) -> None:
        self.path = path
        self._data = data
        self._keys = keys
        self._asked: set[str] = set()
        self._children: list[Table] = []

    @property
    def name(self) -> str:
        return self._keys[-1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def fail(self, key: str, problem: str) -> NoReturn:
        dotted = ".".join((*self._keys, key))
        raise RuleError(Diagnostic("error", f"{dotted}: {problem}", str(self.path)))

    def get(self, key: str, default: object = None) -> object:
        self._asked.add(key)
        return self._data.get(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        """A string; required unless it has a default."""
        value = self.get(key, default)
        if not isinstance(value, str):
            self.fail(key, "is required" if value is None else "must be a string")
        return value

    def flag(self, key: str) -> bool:
        value = self.get(key, False)
        if not isinstance(value, bool):
            self.fail(key, "must be true or false")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.get(key, [])
        if not isinstance(value, list) or not all(isinstance(v, str) and v.strip() for v in value):
            self.fail(key, "must be a list of strings, none of them empty")
        return tuple(value)

    def choice(self, key: str, allowed: Sequence[_Text]) -> _Text:
        """One of `allowed`, the first by default."""
        value = self.text(key, allowed[0])
        for candidate in allowed:
            if candidate == value:
                return candidate
        self.fail(key, f"must be one of {', '.join(allowed)}, not {value!r}")

    def choices(self, key: str, allowed: Sequence[str]) -> frozenset[str]:
        values = self.texts(key)
        for value in values:
            if value not in allowed:
                self.fail(key, f"may hold {', '.join(allowed)}, not {value!r}")
        return frozenset(values)

    def table(self, key: str) -> Table:
        value = self.get(key, {})
        if not isinstance(value, dict):
            self.fail(key, "must be a table")
        self._children.append(Table(self.path, value, (*self._keys, key)))
        return self._children[-1]

    def entries(self, what: str) -> Iterator[Table]:
        """Its tables. One that is `like` an earlier one takes from it the keys that it omits."""
        earlier: dict[str, Table] = {}
        for name in self:
            table = self.table(name)
            if like := table.text("like", ""):
                if like not in earlier:
                    table.fail("like", f"{like} is not an earlier {what}")
                table._data = {**earlier[like]._data, **table._data}
            earlier[name] = table
            yield table

    def finish(self) -> None:
        for key in self._data:
            if key not in self._asked:
                close = get_close_matches(key, self._asked, n=1)
                self.fail(key, f"unknown key; did you mean {close[0]}?" if close else "unknown key")
        for child in self._children:
            child.finish()
