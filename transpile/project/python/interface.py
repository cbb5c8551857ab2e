"""The command line that a program declares."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from transpile.project.files import FileLine

# "bool" takes true, false, yes, no, 1, 0 and the like; to "truthy" any word is true, even False.
ValueType = Literal["int", "float", "bool", "truthy"]
_START = 4  # characters by which the names of a thousand options are grouped


class Releases(NamedTuple):
    """Which releases of a package have an option, by a table."""

    package: str
    having: tuple[str, ...]
    covered: tuple[str, ...]  # all that the table was made from, the oldest first


@dataclass(frozen=True)
class DeclaredOption:
    """An option or a positional argument. What could not be read has the most lenient value."""

    spellings: tuple[str, ...]  # all that are accepted, such as `-b`, `--batch`; or one bare name
    declared: FileLine | None = None
    nargs: int | Literal["?", "*", "+", "..."] | None = None  # 0 is a switch; None is not known
    type: ValueType | None = None
    choices: tuple[str, ...] | None = None
    required: bool = False  # on every path, and no settings file can supply it
    accumulates: bool | None = None  # a repeat adds to the value; None is not known
    releases: Releases | None = None  # if it is from a table, and not from source
    has_default: bool | None = field(default=None, compare=False)  # None is not known

    @property
    def is_positional(self) -> bool:
        return not self.spellings[0].startswith("-")


@dataclass(frozen=True)
class Interface:
    declarations: tuple[DeclaredOption, ...]
    # Why there may be more declarations, such as "megatron.training was not found". Empty if not.
    gaps: tuple[str, ...] = ()
    # What becomes of a word that no declaration takes. "passed on" also stands for not known.
    leftovers: Literal["refused", "ignored", "passed on"] = "passed on"
    abbreviations: bool = True  # a unique beginning of a long option stands for it
    underscores: bool = False  # `_` may stand for `-` in a long option, as in vLLM
    exclusive: tuple[tuple[str, ...], ...] = ()  # groups of spellings, of which one may be given
    subcommands: Mapping[str, Interface] = field(default_factory=dict)
    file_prefixes: str = ""  # a word that begins with one of these names a file of more words
    lenient_with: tuple[str, ...] = ()  # options with which leftovers are no longer refused

    @cached_property
    def by_spelling(self) -> Mapping[str, DeclaredOption]:
        """The options. Of two with one spelling the later counts."""
        options = (one for one in self.declarations if not one.is_positional)
        return {self.normal(name): one for one in options for name in one.spellings}

    @cached_property
    def positionals(self) -> tuple[DeclaredOption, ...]:
        return tuple(one for one in self.declarations if one.is_positional)

    @cached_property
    def _by_start(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for name in self.by_spelling:
            found[name[:_START]].append(name)
        return found

    def beginning_with(self, start: str) -> list[DeclaredOption]:
        """The options that an abbreviation may stand for. One may come twice."""
        start = self.normal(start)
        names = self._by_start.get(start[:_START], ()) if len(start) >= _START else self.by_spelling
        return [self.by_spelling[name] for name in names if name.startswith(start)]

    def normal(self, spelling: str) -> str:
        return spelling.replace("_", "-") if self.underscores else spelling

    def declares(self, spelling: str) -> DeclaredOption | None:
        return self.by_spelling.get(self.normal(spelling))
