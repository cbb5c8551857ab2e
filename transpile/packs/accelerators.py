"""Accelerators by concept. docs/rule-packs.md explains the keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from transpile.diagnostics import Diagnostic
from transpile.packs.names import NameSet
from transpile.packs.table import RuleError, Table

Grammar = Literal["text", "devices", "ascending-devices", "allocator"]

_TEXTS = (
    *("activation", "library_advice", "status", "count_code", "gres", "container_advice"),
    "arrival",
)
_LISTS = (
    *("owns", "probably_owns", "keeps", "unverified", "known", "strong", "weak", "hints"),
    *("aliases", "outranks", "activations", "roots", "modules", "tools", "counts", "flags"),
    *("container_options", "container_patterns", "allocator_keys", "allocator_recent"),
    *("allocator_conflicts", "setup", "homes"),
)
_TABLES = (
    "settings",
    "leaving",
    "arriving",
    "allocator_spellings",
    "deprecated",
    "roles",
    "fabrics",
    "links",
)
_EXPORT = re.compile(r"export [A-Za-z_]\w*=.*", re.ASCII)


@dataclass(frozen=True)
class VariableSpec:
    name: str
    concept: str  # variables with one concept stand for each other
    grammar: Grammar
    range: tuple[int, int] | None
    zero_is_unlimited: bool
    multiple_of: int
    values: tuple[str, ...]  # all that are valid, in any letter case
    meanings: Mapping[str, tuple[str, ...]]  # value -> what it means, then what it may stand for
    only_under: tuple[str, ...]  # it is the name to use under these launchers, and no others
    note: str  # for whoever loses it
    site: str  # why its value belongs to one site
    portable: tuple[str, ...]  # patterns for the values that suit any site all the same


@dataclass(frozen=True, eq=False)
class Accelerator:
    """An [accelerator] entry, or a [stack]: a library that several of them share."""

    id: str
    pack: Path
    is_stack: bool
    title: str
    uses: tuple[str, ...]
    default: bool  # the verdict when nothing points elsewhere
    detect_only: bool
    gres_verified: bool
    variables: Mapping[str, VariableSpec]
    activation: str
    library_advice: str
    status: str
    count_code: str
    gres: str
    container_advice: str
    arrival: str
    owns: tuple[str, ...]
    probably_owns: tuple[str, ...]
    keeps: tuple[str, ...]
    unverified: tuple[str, ...]
    known: tuple[str, ...]
    strong: tuple[str, ...]
    weak: tuple[str, ...]
    hints: tuple[str, ...]
    aliases: tuple[str, ...]
    outranks: tuple[str, ...]
    activations: tuple[str, ...]
    roots: tuple[str, ...]
    modules: tuple[str, ...]
    tools: tuple[str, ...]
    counts: tuple[str, ...]
    flags: tuple[str, ...]
    container_options: tuple[str, ...]
    container_patterns: tuple[str, ...]
    allocator_keys: tuple[str, ...]
    allocator_recent: tuple[str, ...]
    allocator_conflicts: tuple[str, ...]
    setup: tuple[str, ...]
    homes: tuple[str, ...]
    roles: Mapping[str, str]
    fabrics: Mapping[str, str]
    links: Mapping[str, str]
    settings: Mapping[str, str]
    leaving: Mapping[str, str]
    arriving: Mapping[str, str]
    allocator_spellings: Mapping[str, str]
    deprecated: Mapping[str, str]

    def is_owner(self, name: str) -> bool:
        """Whether its software is documented to read the variable."""
        return name in self._owned

    def reads(self, name: str) -> bool:
        """Whether the variable may have an effect there."""
        return name in self._read

    def spells(self, name: str) -> bool:
        """Whether it lists this very name, and not just a pattern that fits."""
        return name in self.variables or name in self.known

    def is_unverified(self, name: str) -> bool:
        return name in self._unverified

    def variable_for(
        self, concept: str, launchers: frozenset[str] = frozenset()
    ) -> VariableSpec | None:
        """The variable to set for a concept, in a job that uses these launchers."""
        found = [spec for spec in self.variables.values() if concept and spec.concept == concept]
        special = [spec for spec in found if launchers.intersection(spec.only_under)]
        return next(iter(special or found), None)

    @cached_property
    def _owned(self) -> NameSet:
        return NameSet((*self.variables, *self.known, *self.owns))

    @cached_property
    def _read(self) -> NameSet:
        return NameSet((*self.variables, *self.known, *self.owns, *self.probably_owns, *self.keeps))

    @cached_property
    def _unverified(self) -> NameSet:
        return NameSet(self.unverified)


class Accelerators:
    """Every accelerator, with its stacks merged in."""

    def __init__(self, entries: tuple[Accelerator, ...]) -> None:
        stacks = {entry.id: entry for entry in entries if entry.is_stack}
        self.declared = {entry.id: entry for entry in entries if not entry.is_stack}
        # Where several fit equally, messages name the first: so no derived one comes first.
        ordered = sorted(self.declared.values(), key=lambda a: (not a.default, bool(a.outranks)))
        self.all = {entry.id: _merged(entry, stacks) for entry in ordered}
        self.targets = {name: one for name, one in self.all.items() if not one.detect_only}

    def specs(self, name: str) -> tuple[VariableSpec, ...]:
        return tuple(one.variables[name] for one in self.all.values() if name in one.variables)

    @cached_property
    def known_names(self) -> frozenset[str]:
        """Names that are spelled out. Vendors have more: a name outside is not thereby wrong."""
        return frozenset(
            name
            for one in self.all.values()
            for name in (*one.variables, *one.known, *one.deprecated)
        )

    @cached_property
    def deprecated(self) -> Mapping[str, str]:
        """Old name -> its replacement, which is empty if there is none."""
        return {old: new for one in self.all.values() for old, new in one.deprecated.items()}


def _merged(entry: Accelerator, stacks: Mapping[str, Accelerator]) -> Accelerator:
    for name in entry.uses:
        if name not in stacks:
            close = get_close_matches(name, stacks, n=1)
            hint = f"did you mean {close[0]}?" if close else f"known: {', '.join(stacks)}"
            message = f"accelerator.{entry.id}.uses: {name} is not a stack; {hint}"
            raise RuleError(Diagnostic("error", message, str(entry.pack)))
        stack = stacks[name]
        changes = {key: getattr(entry, key) or getattr(stack, key) for key in _TEXTS}
        changes |= {key: getattr(entry, key) + getattr(stack, key) for key in _LISTS}
        for key in (*_TABLES, "variables"):  # its own entries come first, and win
            changes[key] = {**getattr(entry, key), **getattr(stack, key), **getattr(entry, key)}
        entry = replace(entry, **changes)
    return entry


def read_accelerator(table: Table, *, is_stack: bool = False) -> Accelerator:
    variables = table.table("variables")
    if "'" in table.text("count_code", ""):
        table.fail("count_code", "must not hold a single quote")
    keys: dict[str, Any] = {key: table.text(key, "") for key in _TEXTS}
    keys |= {key: table.texts(key) for key in _LISTS}
    for key in _TABLES:
        inner = table.table(key)
        keys[key] = {name: inner.text(name) for name in inner}
    if not all(map(_EXPORT.fullmatch, keys["setup"])):
        table.fail("setup", "must hold lines of the form `export NAME=value`")
    for name in variables:
        if not (name.isidentifier() and name.isascii()):
            variables.fail(name, "is not a variable's name")
    return Accelerator(
        id=table.name,
        pack=table.path,
        is_stack=is_stack,
        title=table.text("title", table.name),
        uses=() if is_stack else table.texts("uses"),
        default=table.flag("default"),
        detect_only=table.flag("detect_only"),
        gres_verified=table.flag("gres_verified"),
        variables={name: _read_variable(variables.table(name)) for name in variables},
        **keys,
    )


def _read_range(table: Table) -> tuple[int, int] | None:
    if (limits := table.get("range")) is None:
        return None
    low, high = limits if isinstance(limits, list) and len(limits) == 2 else (None, None)
    if not (isinstance(low, int) and isinstance(high, int) and low <= high):
        table.fail("range", "must be two integers, the lower one first")
    return low, high


def _read_variable(table: Table) -> VariableSpec:
    step = table.get("multiple_of", 1)
    if not isinstance(step, int) or step < 1:
        table.fail("multiple_of", "must be a positive integer")
    meanings = table.table("meanings")
    for value in meanings:
        if not meanings.text(value).strip():
            meanings.fail(value, "must not be empty")
    return VariableSpec(
        name=table.name,
        concept=table.text("concept", ""),
        grammar=table.choice("grammar", get_args(Grammar)),
        range=_read_range(table),
        zero_is_unlimited=table.flag("zero_is_unlimited"),
        multiple_of=step,
        values=table.texts("values"),
        meanings={value: tuple(meanings.text(value).split()) for value in meanings},
        only_under=table.texts("only_under"),
        note=table.text("note", ""),
        site=table.text("site", ""),
        portable=table.texts("portable"),
    )
