"""Reads YAML settings, in which parts may be unknown."""

from collections.abc import Iterator
from itertools import accumulate

import yaml

from transpile.project.settings.documents import (
    HOLE,
    UNREAD,
    Container,
    SettingsDocument,
    SettingsEntry,
    SettingsProblem,
    SettingsValue,
)
from transpile.project.yaml_files import entries_of, parse_yaml, scalar_of

_KeyedEntry = tuple[tuple[str, ...], SettingsEntry]


def parse_yaml_settings(text: str) -> SettingsDocument:
    lines = text.split("\n")
    # A hole in the place of a key may hold any number of entries, at any depth.
    keys = (line.partition(":")[0] for line in lines if not line.lstrip().startswith(("-", "#")))
    if any(HOLE in key for key in keys) or not (parsed := parse_yaml(text)):
        return UNREAD
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int | None = None) -> int:
        """By default, of the line's first word."""
        index = min(line, len(lines)) - 1
        indent = len(lines[index]) - len(lines[index].lstrip())
        return starts[index] + (indent if column is None else column)

    def entries(node: yaml.Node | None, keys: tuple[str, ...]) -> Iterator[_KeyedEntry]:
        for key, (line, value) in entries_of(node).items():
            start, end = (offset(m.line + 1, m.column) for m in (value.start_mark, value.end_mark))
            yield (*keys, key), SettingsEntry(_value(value), offset(line), start, end)
            yield from entries(value, (*keys, key))

    if error := parsed.error:
        return SettingsDocument({}, False, SettingsProblem(offset(error.line), error.problem))
    return SettingsDocument(dict(entries(parsed.root, ())))


def _value(node: yaml.Node) -> SettingsValue:
    if isinstance(node, yaml.ScalarNode):
        return scalar_of(node)
    return Container.SECTION if isinstance(node, yaml.MappingNode) else Container.LIST
