"""A config as a tree of keys, which merge as OmegaConf's do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from transpile.project.files import FileLine

KeyPath = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ConfigKey:
    # "missing" is `???`. An "unknown" value, such as an interpolation, may be of any other kind.
    kind: Literal["mapping", "list", "scalar", "missing", "unknown"]
    place: FileLine | None = None  # None for a key that the command line adds
    value: str | int | float | bool | None = None  # of a scalar, or the text of an interpolation
    keys: Mapping[str, ConfigKey] = field(default_factory=dict)
    is_open: bool = False  # a mapping that may have further keys
    type: str | None = None  # "int", "float" or "bool", where a structured config says so

    def deepest(self, path: Sequence[str]) -> tuple[ConfigKey, int]:
        """The last key on a path that exists, and how many parts lead to it."""
        key = self
        for depth, name in enumerate(path):
            if name not in key.keys:
                return key, depth
            key = key.keys[name]
        return key, len(path)

    def at(self, path: Sequence[str]) -> ConfigKey | None:
        key, depth = self.deepest(path)
        return key if depth == len(path) else None

    def walk(self, above: KeyPath = ()) -> Iterator[tuple[KeyPath, ConfigKey]]:
        for name, key in self.keys.items():
            yield (*above, name), key
            yield from key.walk((*above, name))

    def merged(self, later: ConfigKey) -> ConfigKey:
        if later.kind == "missing":
            return replace(self, type=self.type or later.type)
        if later.kind != "mapping":
            return replace(later, type=self.type or later.type, place=later.place or self.place)
        keys = dict(self.keys)
        for name, key in later.keys.items():
            keys[name] = keys[name].merged(key) if name in keys else key
        is_open = self.is_open or later.is_open or self.kind == "unknown"
        return ConfigKey("mapping", self.place or later.place, None, keys, is_open)

    def under(self, path: Sequence[str]) -> ConfigKey:
        """A tree that has nothing but this key, at a path."""
        tree = self
        for name in reversed(path):
            tree = ConfigKey("mapping", self.place, keys={name: tree})
        return tree

    def without(self, path: Sequence[str]) -> ConfigKey:
        keys = dict(self.keys)
        if path[1:] and path[0] in keys:
            keys[path[0]] = keys[path[0]].without(path[1:])
        else:
            keys.pop(path[0], None)
        return replace(self, keys=keys)


def plain_key(value: str | int | float | bool | None, place: FileLine | None) -> ConfigKey:
    if value == "???":
        return ConfigKey("missing", place)
    is_interpolated = isinstance(value, str) and "${" in value
    return ConfigKey("unknown" if is_interpolated else "scalar", place, value)
