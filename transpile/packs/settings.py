"""Which options name settings, who reads them, and the keys that they may have."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from transpile.packs.names import NameSet
from transpile.packs.table import Table

SettingsSyntax = Literal["json", "hjson", "literal", "yaml", "slots", "open-mpi", "mpich"]
SettingsContent = Literal["other", "options", "hosts", "deepspeed"]
TOP = "top"  # stands for the outermost section


@dataclass(frozen=True, eq=False)
class SettingsKind:
    id: str
    reader: str  # for messages
    syntax: SettingsSyntax
    holds: SettingsContent
    launcher: str  # whose options these are; empty for a program's
    options: NameSet  # with dashes for underscores
    first_argument: bool
    programs: tuple[str, ...]  # patterns; empty for any
    evidence: frozenset[str]  # options, one of which must be given too
    files: NameSet  # the names that it takes for a file; others count only if they begin with `{`
    assumed: bool  # it is not certain that this reader gets them
    unique_keys: bool
    keys: Mapping[str, frozenset[str]]  # by dotted section, or TOP
    keys_of: str  # the reader's version that they are from
    closed: frozenset[str]  # sections in which other keys are refused
    only_text: frozenset[str]  # sections whose values must be strings


def dashed(option: str) -> str:
    return option.replace("_", "-")


def read_settings_kind(table: Table) -> SettingsKind:
    keys = table.table("keys")
    return SettingsKind(
        id=table.name,
        reader=table.text("reader", "the program"),
        syntax=table.choice("syntax", get_args(SettingsSyntax)),
        holds=table.choice("holds", get_args(SettingsContent)),
        launcher=table.text("launcher", ""),
        options=NameSet(map(dashed, table.texts("options"))),
        first_argument=table.flag("first_argument"),
        programs=table.texts("programs"),
        evidence=frozenset(map(dashed, table.texts("evidence"))),
        files=NameSet(table.texts("files")),
        assumed=table.flag("assumed"),
        unique_keys=table.flag("unique_keys"),
        keys={section: frozenset(keys.text(section).split()) for section in keys},
        keys_of=table.text("keys_of", ""),
        closed=table.choices("closed", tuple(keys)),
        only_text=frozenset(table.texts("only_text")),
    )


# For the configuration of a framework that no entry describes.
ANY_JSON = read_settings_kind(Table(Path(), {"syntax": "hjson"}, ("json",)))
