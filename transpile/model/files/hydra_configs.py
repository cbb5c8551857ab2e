"""The config that a launch of a Hydra program composes, and what its overrides do to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from transpile.model.files.locations import path_targets, working_folders
from transpile.model.files.python_sources import python_program
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option, last_option, program_options
from transpile.project.hydra.composition import ANY_OPTION, Composition, choice_key, compose
from transpile.project.hydra.config_files import DefaultsEntry, defaults_entry
from transpile.project.hydra.config_keys import ConfigKey, KeyPath, plain_key
from transpile.project.hydra.entry_points import HydraEntry, command_line_reader
from transpile.project.hydra.program_code import code_folders
from transpile.project.hydra.search_path import ConfigLibrary, SearchPath, source_folders
from transpile.project.python.modules import PythonProgram

_LONGEST_KEY = 32  # in parts
NAME_FLAGS = ("--config-name", "-cn")
PATH_FLAGS = ("--config-path", "-cp")
DIR_FLAGS = ("--config-dir", "-cd")
_SWITCHES = ("--multirun", "-m", "--run", "-r", "--resolve")
_OTHER_FLAGS = (*_SWITCHES, "--cfg", "-c", "--package", "-p")


class ValueOverride(NamedTuple):
    option: Option
    path: KeyPath
    before: ConfigKey  # the config as the earlier overrides leave it

    @property
    def prefix(self) -> str:
        return _prefix_of(self.option)


class GroupOverride(NamedTuple):
    option: Option
    entry: DefaultsEntry

    @property
    def key(self) -> str:
        return choice_key(self.entry)

    @property
    def known_options(self) -> list[str]:
        return [one for one in self.entry.options or () if one != ANY_OPTION]


def _prefix_of(option: Option) -> str:
    """`+`, `++`, `~` or nothing."""
    return option.spelling.removesuffix(option.name)


@dataclass(eq=False)
class HydraCommand:
    job: Job
    launch: Launch
    program: PythonProgram
    entry: HydraEntry
    options: tuple[Option, ...]
    is_edited: bool  # the program may change its command line before Hydra reads it

    @property
    def name_flag(self) -> Option | None:
        return last_option(self.options, *NAME_FLAGS)

    @property
    def path_flag(self) -> Option | None:
        return last_option(self.options, *PATH_FLAGS)

    @property
    def config_name(self) -> str | None:
        """Empty if there is no primary config, and None if its name is not known."""
        return self.name_flag.text if self.name_flag else self.entry.config_name

    @property
    def _has_main_folder(self) -> bool:
        return bool(self.path_flag) or self.entry.config_path != ""

    @cached_property
    def main_folder(self) -> Path | None:
        """Where `--config-path`, or else the program, has its configs, if that folder is found."""
        value = self.path_flag.value if self.path_flag else None
        source = value.text if value else self.entry.config_path
        if source is None:
            return self.folder_named(value) if value else None
        return self._source_folder(source, [self.entry.place.path.parent]) if source else None

    @cached_property
    def search_path(self) -> SearchPath:
        project, roots = self.job.project, self.program.roots
        folders = [self.main_folder] if self._has_main_folder else []
        if (flag := last_option(self.options, *DIR_FLAGS)) and flag.value:
            folders.append(self.folder_named(flag.value))
        mains = tuple(dict.fromkeys((self.program.file, self.entry.place.path)))
        code = {folder for one in mains for folder in project.once(code_folders, one, roots)}
        search = SearchPath(tuple(filter(None, folders)), True, mains, roots, tuple(sorted(code)))
        for source in self._further_sources(search):
            folders.append(self._source_folder(source, working_folders(self.job, self.launch)))
        return search._replace(folders=tuple(filter(None, folders)), has_all_folders=all(folders))

    def _further_sources(self, search: SearchPath) -> tuple[str, ...]:
        if given := last_option(self.options, "hydra.searchpath"):
            return _items(given) or (ANY_OPTION,)
        name = self.config_name
        primary = ConfigLibrary(self.job.project, search).config(name) if name else None
        return primary.search_path if primary else ()

    def _source_folder(self, source: str, bases: list[Path]) -> Path | None:
        folders = source_folders(source, bases, self.program.roots)
        return next(filter(self.job.project.is_folder, folders), None)

    def folder_named(self, word: ir.Field) -> Path | None:
        found = path_targets(self.job, word.value, self.launch.variant.folder)
        return next((one.path for one in found if self.job.project.is_folder(one.path)), None)

    @cached_property
    def library(self) -> ConfigLibrary:
        return ConfigLibrary(self.job.project, self.search_path)

    @cached_property
    def _overrides(self) -> list[Option]:
        """Less those of Hydra's own settings."""
        return [
            one
            for one in self.options
            if one.kind == "override" and not one.name.startswith(("hydra.", "hydra/"))
        ]

    @cached_property
    def group_overrides(self) -> list[GroupOverride]:
        found = []
        for option in self._overrides:
            group, prefix = option.name.partition("@")[0], _prefix_of(option)
            is_mapping = option.value and option.value.known_start.startswith("{")
            if "." not in group and not is_mapping and self.library.is_group(group):
                options = () if prefix == "~" else _items(option)
                entry = defaults_entry(option.name, (ANY_OPTION,) if options is None else options)
                found.append(GroupOverride(option, entry._replace(is_override=prefix != "+")))
        return found

    @cached_property
    def composition(self) -> Composition:
        """The defaults, with the command's choices of groups."""
        given = tuple(one.entry for one in self.group_overrides)
        name, search = self.config_name, self.search_path
        if name is None or (name and self.library.config(name) is None):
            # The program's own config has keys of the same kind, and so it shows misspellings.
            own = self._source_folder(self.entry.config_path or ".", [self.entry.place.path.parent])
            search = search._replace(folders=(own,) if own else ())
            found = compose(self.job.project, search, self.entry.config_name or "", ())
            return found._replace(is_complete=False)
        return compose(self.job.project, search, name, given)

    @cached_property
    def value_overrides(self) -> list[ValueOverride]:
        groups = {one.option for one in self.group_overrides}
        keys, found = self.composition.keys, []
        for option in self._overrides:
            path = tuple(option.name.split("."))
            if option not in groups and len(path) <= _LONGEST_KEY:
                found.append(ValueOverride(option, path, keys))
                keys = _applied(found[-1])
        return found

    @cached_property
    def keys(self) -> ConfigKey:
        """The config that the program gets."""
        return _applied(self.value_overrides[-1]) if self.value_overrides else self.composition.keys

    def default(self, key: str) -> ConfigKey | None:
        """The scalar that the config has for a key which the command does not override."""
        path = tuple(key.split("."))
        if not self.is_complete or any(
            path[: len(one.path)] == one.path for one in self.value_overrides
        ):
            return None
        found = self.composition.keys.at(path)
        return found if found and found.kind == "scalar" else None

    @cached_property
    def is_all_known(self) -> bool:
        """Whether Hydra gets only the words that the script shows, and those of its caller."""
        own = (*NAME_FLAGS, *PATH_FLAGS, *DIR_FLAGS, *_OTHER_FLAGS)
        flags = [one.name for one in self.options if one.kind == "flag"]
        hidden = [one for one in _hidden_words(self.options) if not _is_from_caller(one)]
        return not self.is_edited and not hidden and all(one in own for one in flags)

    @property
    def takes_more(self) -> bool:
        """Whether the script's caller can add overrides."""
        return any(_hidden_words(self.options))

    @cached_property
    def is_complete(self) -> bool:
        """Whether the composed config has every key that Hydra's will have."""
        if self.entry.has_schema or (not self.config_name and self.takes_more):
            return False
        if self._has_main_folder and self.main_folder is None:
            return False
        keys = self.composition.keys.keys
        may_be_groups = [
            one for one in self.value_overrides if not one.path[1:] and one.path[0] not in keys
        ]
        if may_be_groups and not self.library.is_complete:
            return False
        return self.composition.is_complete and self.is_all_known


def hydra_commands(job: Job, launches: Iterable[Launch]) -> list[HydraCommand]:
    """Each once. A program is read only if its words look like Hydra's."""
    signs = (*NAME_FLAGS, *PATH_FLAGS, "--multirun", "-m")
    found = {}
    for launch in launches:
        program = launch.program
        if program and any(one.kind == "override" or one.name in signs for one in program.options):
            if (words := (launch.call, program.name, *map(str, program.arguments))) not in found:
                found[words] = _hydra_command(job, launch)
    return list(filter(None, found.values()))


def _hydra_command(job: Job, launch: Launch) -> HydraCommand | None:
    """None unless the source of the launch's program shows where Hydra starts."""
    program = python_program(job, launch)
    if program is None or launch.program is None:
        return None
    reader = command_line_reader(job.project, program)
    if reader.entry is None:
        return None
    options = tuple(_hydra_options(launch.program.options))
    return HydraCommand(job, launch, program, reader.entry, options, reader.kind != "hydra")


def _hydra_options(options: tuple[Option, ...]) -> Iterator[Option]:
    """Regrouped, since a flag of Hydra's takes one word at most: `-m lr=1,2` has an override."""
    for option in options:
        own = 0
        if option.kind == "flag":
            own = 1 if option.name in _SWITCHES else 2
            yield option
        words = [_unexpanded(word) for word in option.words[own:]]
        yield from program_options(words)


def _unexpanded(word: ir.Field) -> ir.Field:
    """Bash leaves `~key` as it is, since there is no user of that name."""
    first = word.value[0] if word.value else None
    if isinstance(first, ir.Symbol) and first.name.startswith("~"):
        return word.with_value((ir.Text(first.name, first.span), *word.value[1:]))
    return word


def _hidden_words(options: tuple[Option, ...]) -> Iterator[ir.Field]:
    """Those that may be any override."""
    loose = (one.words[0] for one in options if one.kind in ("unknown", "positional"))
    return (word for word in loose if word.text is None)


def _is_from_caller(word: ir.Field) -> bool:
    """As `"$@"` or `$EXTRA` is, which is empty if the script is run as it stands."""
    piece = ir.only_piece(word.value)
    origins = (ir.Origin.ARGUMENT, ir.Origin.ENVIRONMENT)
    return isinstance(piece, ir.Symbol) and piece.origin in origins and not piece.name.isdigit()


def _items(option: Option) -> tuple[str, ...] | None:
    """The names in `a` or `[a,b]`. None for a sweep, or what only the running script knows."""
    text = (option.text or "").strip()
    is_list = text.startswith("[")
    if not text or set(text) & set("$(\0" if is_list else "$(\0,"):
        return None
    return tuple(filter(None, (one.strip(" '\"") for one in text.strip("[]").split(","))))


def _applied(override: ValueOverride) -> ConfigKey:
    keys, path, text = override.before, override.path, override.option.text
    if override.prefix == "~":
        return keys.without(path)
    above, depth = keys.deepest(path)
    if depth < len(path) and (above.kind == "list" or not override.prefix):
        return keys
    if text is None or text.startswith(("{", "[")) or text.lower() == "null":
        return keys.merged(ConfigKey("unknown").under(path))
    return keys.merged(plain_key(text, None).under(path))
