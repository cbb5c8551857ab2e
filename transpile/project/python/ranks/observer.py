"""Answers a walk's questions about variables, options and libraries, and records them."""

import ast
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from transpile.packs.libraries import Library
from transpile.packs.names import NameSet
from transpile.project.files import FileLine
from transpile.project.python.modules import code_of
from transpile.project.python.ranks.uses import (
    How,
    LibraryUse,
    LocalRankOption,
    RankStart,
    RankUses,
    SettingTest,
    VariableAccess,
)
from transpile.project.python.ranks.values import UNKNOWN, Known, Vague, made_from

Arguments = Mapping[int | str | None, Known]  # by position or name; None stands for `**more`


class Observer:
    """The walk keeps `place`, `function` and `sure` up to date."""

    def __init__(self, start: RankStart, libraries: Sequence[Library], place: FileLine) -> None:
        self.uses = RankUses()
        self.place = self.function = place
        self.sure = True  # every run gets here
        self.guarded = False  # inside `try`
        self._libraries = libraries
        self._described = NameSet(name for one in libraries for name in one.names)
        self._watched, self._switches = NameSet(start.watched), NameSet(start.switches)
        self._more_options = start.more_options
        self._given_options = {name for name, _ in start.options}
        self._variables = {
            name: Known(Vague.TEXT if text is None else text, frozenset({f"${name}"}))
            for name, text in start.variables
        }
        self._options = {
            name: Known(Vague.ANYTHING if text is None else text or True, frozenset({name}))
            for name, text in start.options
        }

    def _is_watched(self, name: str) -> bool:
        return name in self._watched or name.lower() in self._switches

    def _record(self, name: str, how: How) -> None:
        """What the program has put into a variable itself is not the launcher's."""
        if name not in self._variables or f"${name}" in self._variables[name].settings:
            self.uses.variables.append(VariableAccess(name, self.place, how, self.function))

    def _choose_address(self, sure: bool) -> None:
        if not self.uses.own_address or (sure and not self.uses.sure_address):
            self.uses.own_address, self.uses.sure_address = self.place, sure

    def is_set(self, name: str) -> bool | None:
        if name in self._variables:
            return None if self._variables[name].value is Vague.ANYTHING else True
        return False if self._is_watched(name) else None

    def test_variable(self, name: str) -> Known:
        if not self._is_watched(name):
            return UNKNOWN
        self._record(name, "tested")
        found = self.is_set(name)
        return Known(Vague.ANYTHING if found is None else found, frozenset({f"${name}"}))

    def read_variable(self, name: str, default: Known | None) -> Known:
        """Without a default, the read fails if the variable is unset."""
        if not self._is_watched(name):
            return made_from([default or UNKNOWN])
        unset = default or UNKNOWN
        notices = unset.value in (None, "", -1, "-1") or unset.settings if default else self.guarded
        if notices and not self.is_set(name):
            self._record(name, "tested")
        else:
            self._record(name, "read" if default else "required")
        return self._variables.get(name, Known(unset.value, unset.settings | {f"${name}"}))

    def set_variable(self, name: str, value: Known) -> None:
        if name == "MASTER_PORT" and "$MASTER_PORT" not in value.settings:
            self._choose_address(self.sure or not self._given_options.isdisjoint(value.settings))
        if not self._is_watched(name):
            return
        sources = sorted(one[1:] for one in value.settings if one[0] == "$")
        if not any(map(self.is_set, sources)) and not self.guarded:
            for source in sources:  # a launcher's value gives way to the fallback for an unset one
                self._record(source, "read")
        kept = [] if self.sure else [self._variables.get(name, UNKNOWN)]
        is_set = self.sure or self.is_set(name)
        self._variables[name] = made_from([value, *kept], Vague.TEXT if is_set else Vague.ANYTHING)

    def see_text(self, text: str) -> None:
        if text.isidentifier() and text in self._watched:
            self._record(text, "named")
        elif text == "scontrol" or text.startswith("scontrol show"):
            self._record("scontrol", "named")

    def read_attribute(self, name: str) -> Known:
        """Any object with an attribute named like a watched option is taken to hold options."""
        if name == "local_rank":
            self.uses.local_rank_read = self.uses.local_rank_read or self.place
        return self._options.get(name, UNKNOWN)

    def set_attribute(self, target: ast.Attribute, value: Known) -> None:
        uses, owner = self.uses, code_of(target.value)
        if target.attr == "local_rank" and self.sure and owner != "self":
            if _is_local_rank(value) and uses.local_rank_options and not uses.local_rank_read:
                uses.local_rank_replaced = self.place
        if target.attr in self._options and self._options[target.attr] != value:
            self._options[target.attr] = UNKNOWN

    def declare_field(self, name: str, default: Known) -> None:
        if name == "local_rank":
            from_variable = default.settings == {"$LOCAL_RANK"}
            self.uses.local_rank_options.append(LocalRankOption((), self.place, from_variable))

    def declare_option(self, given: Arguments) -> None:
        """For a call of `add_argument`."""
        flags = [one.text for key, one in given.items() if isinstance(key, int)]
        flags = [flag for flag in flags if flag.startswith("--")]
        default = given.get("default", Known(None))
        if own := tuple(flag for flag in flags if flag in ("--local_rank", "--local-rank")):
            optional = given.get("required", Known(False)).truth is False
            from_variable = optional and _is_local_rank(default)
            self.uses.local_rank_options.append(LocalRankOption(own, self.place, from_variable))
        name = flags[0][2:].replace("-", "_") if flags else ""
        if name not in self._switches:
            return
        self.uses.spellings[name] = flags[0]
        action = given.get("action", Known("store")).text
        if action not in ("store", "store_true") or "dest" in given or flags[1:]:
            self._options[name] = UNKNOWN
        elif not self._more_options:
            self._options.setdefault(name, Known(default.value, default.settings | {name}))
        self.compare(self._options.get(name, UNKNOWN), given.get("choices", UNKNOWN))

    def compare(self, one: Known, other: Known) -> None:
        others = other.value if isinstance(other.value, tuple) else (other.value,)
        for setting in one.settings if one.text and len(one.settings) == 1 else ():
            texts = (text for text in others if isinstance(text, str))
            self.uses.comparisons += [SettingTest(setting, one.text, t, self.place) for t in texts]

    def import_package(self, name: str) -> None:
        self.uses.imports.setdefault(name, self.place)
        if self.sure and not self.guarded:
            self.uses.sure_imports.add(name)

    def use_name(self, name: str, given: Arguments | None) -> None:
        """A name from outside the repository. `given` is None where it is not called."""
        self.uses.reads_argv |= name.startswith("sys.argv")
        for library in self._libraries if name in self._described else ():
            if any(fnmatchcase(name, pattern) for pattern in library.names):
                self._use_library(library, given or {})

    def _use_library(self, library: Library, given: Arguments) -> None:
        sure = self.sure and not self.guarded
        if library.argument:
            chosen = given.get(library.argument) or given.get(0) or UNKNOWN
            self.compare(chosen, Known(library.values))
            if chosen.text not in library.values and (chosen.is_constant or library.role == "mpi"):
                return
            sure = sure and chosen.is_constant
        self.uses.libraries.append(LibraryUse(library, self.place, sure))
        rank = given.get(library.rank_argument, given.get(None))
        if not library.rank_argument or rank is None or rank.value == -1:
            for name in library.reads:
                self._record(name, "required")
        for name in filter(self.is_set, library.prefers):
            self._record(name, "read")
        address = given.get(library.address_argument) or given.get(1, UNKNOWN)
        from_outside = {"$MASTER_PORT", *self._given_options}
        if address.text.startswith("tcp://") and from_outside.isdisjoint(address.settings):
            self._choose_address(self.sure)


def _is_local_rank(value: Known) -> bool:
    return value.settings == {"$LOCAL_RANK"} and value.value in (Vague.TEXT, Vague.COUNT)
