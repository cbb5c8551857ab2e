"""What surrounds a script: the platform that starts it, and the environments that it loads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args

from transpile.packs.commands import VARIABLE_CONCEPTS, Scope, read_concepts
from transpile.packs.table import Table


@dataclass(frozen=True, eq=False)
class Platform:
    """A scheduler or cluster service that sets variables before the script starts."""

    id: str
    pack: Path
    title: str
    runs: Scope
    variables: Mapping[str, str]  # concept -> variable
    other_variables: tuple[str, ...]  # patterns
    directive: str


@dataclass(frozen=True, eq=False)
class Environment:
    id: str
    pack: Path
    commands: tuple[tuple[str, ...], ...]  # leading words of steps that change only exports
    sourced: tuple[str, ...]  # patterns for the ends of paths of such files
    variables: tuple[str, ...]  # patterns for names that callers commonly export
    packages: tuple[str, ...]
    programs: tuple[str, ...]  # patterns for commands that are jobs even without a launcher
    starts_ranks: tuple[str, ...]  # patterns for those that run a launcher of their own
    chores: tuple[str, ...]  # patterns for Python modules that are not
    tools: tuple[str, ...]  # patterns for other commands that are programs, and no functions
    housekeeping: tuple[str, ...]  # patterns for programs that tidy files and start no job

    def has_step(self, words: Sequence[str]) -> bool:
        if len(words) > 1 and words[0] in ("source", "."):
            return any(fnmatchcase(f"/{words[1]}", f"*/{end}") for end in self.sourced)
        return any(
            len(words) >= len(command) and all(map(fnmatchcase, words, command))
            for command in self.commands
        )


def read_platform(table: Table) -> Platform:
    return Platform(
        id=table.name,
        pack=table.path,
        title=table.text("title", table.name),
        runs=table.choice("runs", get_args(Scope)),
        variables=read_concepts(table.table("variables"), VARIABLE_CONCEPTS),
        other_variables=table.texts("other_variables"),
        directive=table.text("directive", ""),
    )


def read_environment(table: Table) -> Environment:
    return Environment(
        id=table.name,
        pack=table.path,
        commands=tuple(tuple(command.split()) for command in table.texts("commands")),
        sourced=table.texts("sourced"),
        variables=table.texts("variables"),
        packages=table.texts("packages"),
        programs=table.texts("programs"),
        starts_ranks=table.texts("starts_ranks"),
        chores=table.texts("chores"),
        tools=table.texts("tools"),
        housekeeping=table.texts("housekeeping"),
    )
