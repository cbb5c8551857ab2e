"""How Python libraries learn a process's rank, for programs whose libraries are not read."""

from dataclasses import dataclass
from typing import Literal, get_args

from transpile.packs.table import Table

# "plain" starts no job of its own accord, and "foreign" is a framework other than PyTorch.
Role = Literal["joins", "mpi", "spawns", "plain", "foreign"]


@dataclass(frozen=True, eq=False)
class Library:
    """A package, or one way to use it."""

    id: str
    title: str
    role: Role
    packages: tuple[str, ...]  # top-level names
    forked: bool  # a copy in the repository is read, and counts in place of this entry
    names: tuple[str, ...]  # patterns for the dotted names whose use this entry describes
    argument: str  # with `values`: only a call whose first argument, of this name, has one of them
    values: tuple[str, ...]
    reads: tuple[str, ...]  # variables that it needs
    prefers: tuple[str, ...]  # variables that it takes in place of those, if they are set
    rank_argument: str  # a call that has this argument reads no variables
    address_argument: str  # where the ranks meet, if that is not the second argument
    parses_local_rank: bool  # it declares --local_rank, and does as well without
    sets_local_rank_before: str  # later releases leave the attribute `local_rank` at its default
    modules: tuple[str, ...]  # patterns for the modules and commands that are its programs
    options: tuple[str, ...]  # a program that is given three of these is taken to use it
    serves: tuple[str, ...]  # the launchers besides torchrun for which its programs need no code


@dataclass(frozen=True, eq=False)
class LauncherSwitch:
    """Variables and options by which programs are told their launcher."""

    id: str
    names: tuple[str, ...]  # patterns, in lower case and with underscores
    values: dict[str, tuple[str, ...]]  # by launcher, what programs call it


def read_library(table: Table) -> Library:
    if bool(table.text("argument", "")) != bool(table.texts("values")):
        table.fail("argument", "and values must be given together")
    return Library(
        id=table.name,
        title=table.text("title", table.name),
        role=table.choice("role", get_args(Role)),
        packages=table.texts("packages"),
        forked=table.flag("forked"),
        names=table.texts("names"),
        argument=table.text("argument", ""),
        values=table.texts("values"),
        reads=table.texts("reads"),
        prefers=table.texts("prefers"),
        rank_argument=table.text("rank_argument", ""),
        address_argument=table.text("address_argument", ""),
        parses_local_rank=table.flag("parses_local_rank"),
        sets_local_rank_before=table.text("sets_local_rank_before", ""),
        modules=table.texts("modules"),
        options=table.texts("options"),
        serves=table.texts("serves"),
    )


def read_launcher_switch(table: Table) -> LauncherSwitch:
    values = table.table("values")
    return LauncherSwitch(
        table.name, table.texts("names"), {one: values.texts(one) for one in values}
    )
