"""A model of argparse's parsers and groups, and of the well-known subclasses."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from transpile.project.python.command_line import CommandLineWalk
from transpile.project.python.dataclass_options import dataclass_options
from transpile.project.python.declarations import declarations_of, merged, optional
from transpile.project.python.evaluation.classes import class_member
from transpile.project.python.evaluation.containers import items_of
from transpile.project.python.evaluation.names import resolve
from transpile.project.python.evaluation.operators import truth
from transpile.project.python.evaluation.outline import MUTATORS
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Given,
    Instance,
    Items,
    Modelled,
    Opaque,
    Trail,
    Unread,
    Value,
    alternatives,
    constants,
    join,
)
from transpile.project.python.evaluation.walk import Leave, Way
from transpile.project.python.interface import DeclaredOption, Interface
from transpile.project.python.patches import current_library, patches_of

_HARMLESS = frozenset(
    "set_defaults get_default print_help print_usage format_help format_usage register".split()
)
_FROM_FILES = ("parse_json_file", "parse_yaml_file", "parse_dict")
# A subclass that replaces one of these reads words in a way of its own.
_INNER_METHODS = "parse_known_args _parse_known_args _parse_optional _get_option_tuples".split()
_CHECKED = ("nargs", "type", "choices", "required")


class _Added(NamedTuple):
    declaration: DeclaredOption
    trail: Trail
    group: ParserGroup | None = None  # an exclusive one


class ParserModel(Modelled):
    def __init__(self, walk: CommandLineWalk, flavour: str = "", own: Instance | None = None):
        self.walk = walk
        self.flavour = flavour  # the name of a well-known subclass
        self.own = own  # the object of the program's own subclass
        self.added: list[_Added] = []
        self.gaps: list[str] = []
        self.subcommands: dict[str, ParserModel] = {}
        self.settings = Interface((), underscores=flavour == "FlexibleArgumentParser")
        # The package that makes it, unless the program itself does.
        self.library = "" if flavour else current_library(walk)
        self.is_opened = False  # the program has looked at its private attributes
        self._results = 0  # how many objects `parse_args_into_dataclasses` gives
        self._has_own_options = False

    def escape(self, why: str) -> None:
        self.gaps.append(f"the parser is handed to {why}")
        self.loosen("choices")

    def attribute(self, name: str) -> Value:
        is_inner = name.startswith("_") and name != "__init__"
        self.is_opened |= is_inner
        return ParserInnards(self) if is_inner else Unread(self, name)

    def change(self, name: str) -> None:
        if name == "allow_abbrev":
            self.settings = replace(self.settings, abbreviations=True)
        elif name.startswith(("parse_", "add_", "prefix_", "fromfile_")) or name == "error":
            self.gaps.append(f"the parser's {name} is replaced")

    def method(self, name: str) -> Callable[[Given], Value] | None:
        if name in ("print_help", "print_usage"):
            self.walk.helped_at = self.walk.trail
        if name in _HARMLESS:
            return lambda given: UNKNOWN
        if name in ("error", "exit") or name in _FROM_FILES:
            return _end
        methods: dict[str, Callable[[Given], Value]] = {
            "__init__": self.start,
            "add_argument": self.add_argument,
            "add_argument_group": lambda given: ParserGroup(self, exclusive=False),
            "add_mutually_exclusive_group": lambda given: ParserGroup(self, exclusive=True),
            "add_subparsers": lambda given: ParserGroup(self, exclusive=False),
            "parse_args": self.parse_args,
            "parse_intermixed_args": self.parse_args,
            "parse_known_args": self.parse_known_args,
            "parse_known_intermixed_args": self.parse_known_args,
            "parse_args_into_dataclasses": self._parse_into_dataclasses,
            "parse_args_and_config": self._parse_with_config,
        }
        return methods.get(name)

    def start(self, given: Given) -> ParserModel:
        walk = self.walk
        walk.renew_patience()
        prefixes = given.get("fromfile_prefix_chars") or ""
        self.settings = replace(
            self.settings,
            abbreviations=truth(given.get("allow_abbrev", default=True)) is not False,
            file_prefixes=prefixes if isinstance(prefixes, str) else "@",
        )
        if given.open or given.get("prefix_chars", default="-") != "-":
            self.gaps.append("the parser has settings that are not known")
        if truth(given.get("add_help", default=True)) is not False:
            self.add([DeclaredOption(("-h", "--help"), nargs=0)])
        for parent in items_of(walk, given.get("parents")).items:
            for one in alternatives(resolve(walk, parent)):
                self._inherit(one.base if isinstance(one, Instance) else one)
        if self.flavour in ("HfArgumentParser", "TrlParser"):
            self._add_dataclasses(resolve(walk, given.get("dataclass_types", 0)))
        return self

    def _inherit(self, parent: Value) -> None:
        if isinstance(parent, ParserModel):
            self.walk.spend(len(parent.added))
            self.added += parent.added
            self.gaps = list(dict.fromkeys(self.gaps + parent.gaps))
            self.subcommands |= parent.subcommands
        else:
            self.gaps.append("a parent of the parser is not known")

    def _add_dataclasses(self, kinds: Value) -> None:
        for choice in alternatives(kinds):
            listed = choice if isinstance(choice, Items) else Items([choice] if choice else [])
            self._results = len(listed.items)
            for item in listed.items:
                options = alternatives(resolve(self.walk, item))
                certain = listed.exact and choice is kinds and len(options) == 1
                for kind in options:
                    self.add_view(dataclass_options(self.walk, kind), certain)

    def add_view(self, view: Interface, certain: bool = True) -> None:
        self.add(view.declarations if certain else map(optional, view.declarations))
        self.gaps += view.gaps
        self.settings = replace(self.settings, exclusive=self.settings.exclusive + view.exclusive)

    def add(self, declarations: Iterable[DeclaredOption], group: ParserGroup | None = None) -> None:
        self.walk.renew_patience()
        for one in declarations:
            self.walk.spend()
            self.added.append(_Added(one, self.walk.trail, group))

    def add_argument(self, given: Given, group: ParserGroup | None = None) -> Value:
        walk = self.walk
        self._has_own_options = True
        values = [resolve(walk, one) for one in given.positional or [given.get("dest")]]
        names = [one for value in values for one in alternatives(value)]
        spellings = tuple(dict.fromkeys(one for one in names if isinstance(one, str) and one))
        if not all(isinstance(one, str) for one in names):
            place = f"{walk.place.path.name}:{walk.line}"
            self.gaps.append(f"the name of an option is computed ({place})")
        if not given.loose and len(names) == len(values) == len(spellings):
            self.add(declarations_of(walk, spellings, given), group)
        else:  # each may be an option of its own, or not be there
            for spelling in spellings:
                self.add(map(optional, declarations_of(walk, (spelling,), given)))
        return ParserInnards(self, len(self.added) - 1)

    def loosen(self, *properties: str, start: int = 0, end: int | None = None) -> None:
        """Forget these properties of the declarations, since the program may change them."""
        lenient: dict[str, Any] = {
            name: False if name == "required" else None for name in properties
        }
        self.walk.spend(len(self.added[start:end]) // 10)
        self.added[start:end] = [
            one._replace(declaration=replace(one.declaration, **lenient))
            for one in self.added[start:end]
        ]

    def view(self, depth: int = 0) -> Interface:
        """The parser as it is at this point of the walk."""
        trail = self.walk.trail
        self.walk.spend(1 + len(self.added) // 10)
        declarations = []
        groups: dict[ParserGroup, list[str]] = {}
        for one, since, group in self.added:
            certain = trail[: len(since)] == since
            declarations.append(one if certain else optional(one))
            if group and certain:
                groups.setdefault(group, []).append(one.spellings[0])
        gaps = list(self.gaps)
        if self.own and self.own.kind and not self.flavour:
            for name in _INNER_METHODS:
                if class_member(self.walk, self.own.kind, name) is not ABSENT:
                    gaps.append(f"{self.own.kind.node.name} has its own {name}")
        if gaps or self.flavour == "FlexibleArgumentParser":  # which takes a `--config` file
            declarations = [replace(one, required=False) for one in declarations]
        inner = self.subcommands.items() if depth < 4 else ()
        exclusive = tuple(tuple(one) for one in groups.values() if len(one) > 1)
        return replace(
            self.settings,
            declarations=merged(declarations),
            gaps=tuple(dict.fromkeys(gaps)),
            leftovers="ignored",
            exclusive=self.settings.exclusive + exclusive,
            subcommands={name: parser.view(depth + 1) for name, parser in inner},
        )

    def _parse(self, words: Value, refuses: Value) -> Value:
        if self.walk.is_global(self):
            self.walk.run_imports()
        if self.library and (patches := patches_of(self.walk, self.library)).gaps:
            self.loosen(*_CHECKED)
            self.add_view(patches)
            refuses = UNKNOWN
        answer = truth(resolve(self.walk, refuses))
        view = self.view()
        if answer is None:
            view = replace(view, leftovers="passed on")
        return self.walk.parse(view, words, answer is not False)

    def parse_args(self, given: Given) -> Value:
        self._parse(given.get("args", 0), True)
        return UNKNOWN

    def parse_known_args(self, given: Given) -> Value:
        return Items([UNKNOWN, self._parse(given.get("args", 0), False)], frozen=True)

    def _parse_into_dataclasses(self, given: Given) -> Value:
        flag = given.get("args_file_flag", 4)
        if isinstance(flag, str) and flag:
            self.add([DeclaredOption((flag,), self.walk.place, 1, accumulates=True)])
        beside = self.walk.main_file.with_suffix(".args")
        if flag or given.get("args_filename", 3) or self.walk.project.is_file(beside):
            self.loosen("required")
        keeps = truth(resolve(self.walk, given.get("return_remaining_strings", 1)))
        left = self._parse(given.get("args", 0), UNKNOWN if keeps is None else not keeps)
        count = self._results + self._has_own_options
        return Items([*[UNKNOWN] * count, left], frozen=True) if keeps else UNKNOWN

    def _parse_with_config(self, given: Given) -> Value:
        self.add([DeclaredOption(("--config",), self.walk.place, 1)])
        self.loosen("required")
        return self._parse_into_dataclasses(replace(given, positional=given.positional[:2]))


def _end(given: Given) -> Value:
    raise Leave(Way.END)


@dataclass(eq=False)
class ParserGroup(Modelled):
    """A group of a parser's arguments, or its subparsers."""

    parser: ParserModel
    exclusive: bool

    def parts(self) -> Iterable[Value]:
        return [self.parser]

    def attribute(self, name: str) -> Value:
        if name == "choices":
            return join(self.parser, UNKNOWN)
        return self.parser.attribute(name) if name.startswith("_") else Unread(self, name)

    def method(self, name: str) -> Callable[[Given], Value] | None:
        if name == "add_argument":
            return lambda given: self.parser.add_argument(given, self if self.exclusive else None)
        return self._add_parser if name == "add_parser" else self.parser.method(name)

    def _add_parser(self, given: Given) -> Value:
        outer = self.parser
        inner = ParserModel(outer.walk, outer.flavour, outer.own)
        inner.start(replace(given, positional=[]))
        aliases = items_of(outer.walk, given.get("aliases")).items
        names = constants(Items([resolve(outer.walk, given.get("name", 0)), *aliases]))
        if names is None:
            outer.gaps.append("the name of a subcommand is computed")
        for name in map(str, names or ()):
            if name in outer.subcommands:
                inner.gaps.append(f"the subcommand {name} is declared twice")
            outer.subcommands[name] = inner
        return inner


@dataclass(eq=False)
class ParserInnards(Opaque):
    """`parser._actions` or the like, and all that is reached through it; or one action."""

    parser: ParserModel
    index: int | None = None
    name: str = ""  # of the attribute that was taken last

    def derived(self) -> Value:
        return self

    def attribute(self, name: str) -> Value:
        if name in ("dest", "default", "help", "title", "const", "metavar"):
            return UNKNOWN
        if name in MUTATORS or name.startswith(("add_", "_add_")):
            self.change(self.name if name in MUTATORS else "")
        return replace(self, name=name)

    def escape(self, why: str) -> None:
        if self.name != "option_strings":
            self._loosen(*_CHECKED)

    def change(self, name: str) -> None:
        if name in _CHECKED:
            self._loosen(*{name, "choices" if name == "type" else name})
        elif name in ("", "option_strings"):
            self.parser.gaps.append("the program changes the inside of its parser")

    def _loosen(self, *properties: str) -> None:
        end = None if self.index is None else self.index + 1
        self.parser.loosen(*properties, start=self.index or 0, end=end)
