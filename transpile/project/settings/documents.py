"""What settings hold, whatever their syntax. Places are offsets in their text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

HOLE = "\ue000"  # stands in a text for a part that only the running script knows
DEEPEST_SETTINGS = 64


class Container(Enum):
    SECTION = "section"
    LIST = "list"


SettingsValue = str | int | float | bool | Container | None


class SettingsEntry(NamedTuple):
    value: SettingsValue
    key_at: int
    start: int  # of the value
    end: int

    @property
    def is_known(self) -> bool:
        return not isinstance(self.value, str) or HOLE not in self.value


class SettingsProblem(NamedTuple):
    at: int
    text: str


@dataclass(frozen=True, eq=False)
class SettingsDocument:
    # By the keys that lead to each, outside lists. A host file has each host's slots, or None.
    entries: Mapping[tuple[str, ...], SettingsEntry] = field(default_factory=dict)
    complete: bool = True  # all was read, and no key can be hidden in a hole
    problem: SettingsProblem | None = None  # the first that stops its reader
    repeated: tuple[tuple[str, ...], ...] = ()  # keys that occur twice; the last one counts

    def entry(self, dotted: str) -> SettingsEntry | None:
        return self.entries.get(tuple(dotted.split(".")))

    def value(self, dotted: str) -> SettingsValue:
        entry = self.entry(dotted)
        return entry.value if entry else None


UNREAD = SettingsDocument(complete=False)
