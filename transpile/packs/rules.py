"""All loaded packs, and the questions that they answer together."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from transpile.packs.accelerators import Accelerator, Accelerators
from transpile.packs.commands import CommandSpec
from transpile.packs.environment import Environment, Platform
from transpile.packs.names import NameSet

_Entry = TypeVar("_Entry")


class Rules:
    def __init__(self, entries: Mapping[tuple[str, str], object]) -> None:
        self.entries = entries  # by kind and id
        specs = self.of_type(CommandSpec)
        # A scheduler only queues its script, so it is no layer of a launch.
        self.commands = tuple(spec for spec in specs if spec.role != "scheduler")
        self.schedulers = {spec.id: spec for spec in specs if spec.role == "scheduler"}
        self.platforms = self.of_type(Platform)
        self.environments = self.of_type(Environment)
        self.accelerators = Accelerators(self.of_type(Accelerator))
        self.launchers = {spec.id: spec for spec in self.commands if spec.role == "launcher"}
        self.wrappers = {spec.id: spec for spec in self.commands if spec.role == "wrapper"}
        self.packages = frozenset(name for pack in self.environments for name in pack.packages)
        self.programs = NameSet(name for pack in self.environments for name in pack.programs)
        self.starts_ranks = NameSet(name for one in self.environments for name in one.starts_ranks)
        self.chores = NameSet(name for pack in self.environments for name in pack.chores)
        self.housekeeping = NameSet(name for one in self.environments for name in one.housekeeping)
        self._named: dict[str, list[CommandSpec]] = {}

    def of_type(self, kind: type[_Entry]) -> tuple[_Entry, ...]:
        return tuple(entry for entry in self.entries.values() if isinstance(entry, kind))

    def is_environment_step(self, words: Sequence[str]) -> bool:
        """Whether a command reads and changes exported variables only. Unknown text is "*"."""
        if words and words[0] not in self._step_names:
            return False
        return any(pack.has_step(words) for pack in self.environments)

    def is_loader(self, name: str) -> bool:
        """Whether some uses of a command, such as `conda`, are environment steps."""
        return name not in ("source", ".") and name in self._step_names

    def is_known_variable(self, name: str) -> bool:
        """Whether callers commonly export the name, so that assigning to it reaches programs."""
        return name in self._known_variables

    def is_known_program(self, name: str) -> bool:
        """Whether a command is taken for a program even where an unread file may define it."""
        return name in self._command_names or name in self.programs or name in self._tools

    def is_tool(self, name: str) -> bool:
        """Whether a command is a utility such as `find`, and no launcher or wrapper."""
        return name in self._tools and name not in self._command_names

    def commands_named(self, name: str) -> list[CommandSpec]:
        """The entries for a program's base name, those of later packs first."""
        if name not in self._command_names:
            return []
        if name not in self._named:
            specs = reversed(self.commands)
            self._named[name] = [one for one in specs if name in NameSet(_command_names([one]))]
        return self._named[name]

    def command_for_module(self, module: str) -> CommandSpec | None:
        return next((spec for spec in reversed(self.commands) if module in spec.modules), None)

    @cached_property
    def _step_names(self) -> NameSet:
        commands = (command for pack in self.environments for command in pack.commands)
        return NameSet(("source", ".", *(command[0] if command else "*" for command in commands)))

    @cached_property
    def _tools(self) -> NameSet:
        steps = (command[0] for pack in self.environments for command in pack.commands if command)
        return NameSet((*steps, *(name for pack in self.environments for name in pack.tools)))

    @cached_property
    def _command_names(self) -> NameSet:
        return NameSet(_command_names(self.commands))

    @cached_property
    def _known_variables(self) -> NameSet:
        names = [name for pack in self.environments for name in pack.variables]
        providers: list[CommandSpec | Platform] = [*self.commands, *self.platforms]
        for provider in providers:
            names += [*provider.variables.values(), *provider.other_variables]
        return NameSet(names)


def _command_names(specs: Iterable[CommandSpec]) -> frozenset[str]:
    return frozenset(command[0] for spec in specs for command in spec.commands)
