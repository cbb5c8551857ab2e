"""Expands defaults lists, and merges the configs that they name."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from transpile.project.files import Project
from transpile.project.hydra.config_files import SELF, ConfigFile, DefaultsEntry
from transpile.project.hydra.config_keys import ConfigKey
from transpile.project.hydra.search_path import ConfigLibrary, SearchPath

ANY_OPTION = "???"  # also stands for an option that only the running script knows

_MOST_CONFIGS = 500
_DEEPEST_CONFIG = 16
_LONGEST_PACKAGE = 32
_REFERENCE = re.compile(r"\$\{([^${}]*)\}")


class Composition(NamedTuple):
    keys: ConfigKey
    is_complete: bool
    choices: dict[str, tuple[str, ...]]  # for each `group` or `group@package` in a defaults list
    repeated: frozenset[str] = frozenset()  # those with several entries


def compose(
    project: Project, search: SearchPath, name: str, given: tuple[DefaultsEntry, ...]
) -> Composition:
    """The config before any value is overridden. `given` has the command's choices of groups."""
    return project.once(_compose, search, name, given)


def _compose(
    project: Project, search: SearchPath, name: str, given: tuple[DefaultsEntry, ...]
) -> Composition:
    library = ConfigLibrary(project, search)
    primary = library.config(name) if name else ConfigFile(ConfigKey("mapping"))
    if primary is None:
        return Composition(ConfigKey("mapping"), False, {})
    expansion = _Expansion(library, given)
    own = primary.defaults if SELF in primary.defaults else (*primary.defaults, SELF)
    appended = tuple(one for one in given if not one.is_override)
    group = posixpath.dirname(name)
    package = _package(_Parent("", ""), group, None, primary.package)
    parts = expansion.parts(primary._replace(defaults=own + appended), _Parent(group, package))
    keys = ConfigKey("mapping")
    for part in parts:
        keys = keys.merged(part)
    is_complete = expansion.is_complete and keys.kind == "mapping"
    repeated = frozenset(expansion.repeated)
    return Composition(keys.without(["hydra"]), is_complete, expansion.choices, repeated)


class _Parent(NamedTuple):
    """The config that has a defaults list."""

    group: str
    package: str
    depth: int = 0


def _path(parent: _Parent, name: str) -> str:
    return posixpath.join(parent.group, name).lstrip("/")


def _package(parent: _Parent, group: str, given: str | None, header: str | None) -> str:
    """`group` is as the entry has it, so from the parent's."""
    if given is None and header not in (None, "_group_"):
        given = f"_global_.{header}".replace("_group_", _path(parent, group).replace("/", "."))
    own = group.replace("/", ".") if given is None else given
    parts = f"{parent.package}.{own}".rpartition("_global_")[2].split(".")
    return ".".join(filter(None, parts))


def choice_key(entry: DefaultsEntry, parent: _Parent | None = None) -> str:
    """What the command line calls a group's entry: `db`, or `db@backup` if it is placed there."""
    parent = parent or _Parent("", "")
    group, package = _path(parent, entry.name), _package(parent, entry.name, entry.package, None)
    return group if package == group.replace("/", ".") else f"{group}@{package or '_global_'}"


class _Expansion:
    def __init__(self, library: ConfigLibrary, given: tuple[DefaultsEntry, ...]) -> None:
        self._library, self._configs = library, 0
        self._overrides = {choice_key(one): one.options or () for one in given if one.is_override}
        self.choices: dict[str, tuple[str, ...]] = {}
        self.repeated: set[str] = set()
        self.is_complete = library.knows_store

    def parts(self, config: ConfigFile, parent: _Parent) -> list[ConfigKey]:
        """The trees to merge, in order."""
        package = parent.package.split(".") if parent.package else []
        self.is_complete &= config.is_complete and len(package) <= _LONGEST_PACKAGE
        entries = config.defaults if SELF in config.defaults else (*config.defaults, SELF)
        for entry in entries:
            if entry.is_override:
                self._overrides.setdefault(choice_key(entry, parent), entry.options or ())
        # Hydra goes from last to first, so that a later config can override an earlier choice.
        # Interpolated entries wait until the others have chosen.
        order = sorted(range(len(entries)), key=lambda at: ("${" in str(entries[at]), -at))
        found: dict[int, list[ConfigKey]] = {}
        for at in order:
            if entries[at] == SELF:
                found[at] = [config.keys.under(package[:_LONGEST_PACKAGE])]
            elif not entries[at].is_override:
                found[at] = list(self._entry_parts(entries[at], parent))
        return [part for at in sorted(found) for part in found[at]]

    def _entry_parts(self, entry: DefaultsEntry, parent: _Parent) -> Iterator[ConfigKey]:
        if _path(parent, entry.name).startswith("hydra/"):
            # Only Hydra 1.0 chooses these without `override`, and it places groups otherwise.
            self.is_complete &= entry.options is None
            return
        if entry.options is None:
            group, name = posixpath.split(self._resolved(entry.name))
            yield from self._config_parts(entry, parent, group, name)
            return
        key = choice_key(entry, parent)
        options = tuple(map(self._resolved, self._overrides.get(key, entry.options)))
        if len(options) < 2 and key in self.choices:
            self.repeated.add(key)
        self.choices[key] = options
        if ANY_OPTION in options:
            self.is_complete = False
            options = tuple(self._library.options(_path(parent, entry.name)))
        for option in options:
            yield from self._config_parts(entry, parent, entry.name, option)

    def _config_parts(
        self, entry: DefaultsEntry, parent: _Parent, group: str, name: str
    ) -> list[ConfigKey]:
        self._configs += 1
        if self._configs > _MOST_CONFIGS or parent.depth > _DEEPEST_CONFIG or "${" in group + name:
            self.is_complete = False
            return []
        config = self._library.config(_path(parent, posixpath.join(group, name)))
        if config is None:
            self.is_complete &= entry.is_optional and self._library.is_complete
            return []
        package = _package(parent, group, entry.package, config.package).replace("_name_", name)
        return self.parts(config, _Parent(_path(parent, group), package, parent.depth + 1))

    def _resolved(self, text: str) -> str:
        """With the chosen option in place of each `${group}`."""

        def chosen(reference: re.Match[str]) -> str:
            options = self.choices.get(reference[1], ())
            return options[0] if len(options) == 1 else reference[0]

        return _REFERENCE.sub(chosen, text)
