"""The files that a script sources: their functions, and what running each can do to the script.

A launcher has bash run these files as they are then, so no value of theirs is taken as known. What
they say decides which variables have to pass to and from bash, and which idioms are safe.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from transpile.model.index.effects import Effects, effects_of
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir import shapes
from transpile.model.ir.facts import Shape, Step
from transpile.model.ir.values import Value, Write
from transpile.packs import Rules
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_FUNCTION_NAME = re.compile(r"[A-Za-z_][\w:-]*")


@dataclass(frozen=True)
class SourcedFile:
    """One visit to a `source` command."""

    command: n.Simple
    step: Step | None
    found: ScriptIndex | None  # of the file, if it could be read
    indexes: tuple[ScriptIndex, ...]  # that one, and those of other files that fit the name
    is_certain: bool  # it was read, and can be no other


class Libraries:
    def __init__(
        self, main: ScriptIndex, files: Iterable[SourcedFile], writes: Sequence[Write], rules: Rules
    ) -> None:
        self._main, self._writes, self._rules = main, writes, rules
        self._visits: dict[n.Node, list[SourcedFile]] = defaultdict(list)
        for file in files:
            self._visits[file.command].append(file)
        # The analysis asks again at each visit to a command.
        # A cached method would refer back to this object, and keep the job's values alive.
        self._by_call: dict[n.Simple | str | None, Effects] = {}
        self._by_code: dict[tuple[ScriptIndex, n.Function | None], Effects] = {}

    # Files

    @cached_property
    def _own_names(self) -> set[str]:
        """The script's variables that no pack knows as exported ones."""
        names = {one.name for one in self._writes if one.span.source is self._main.script.source}
        return {name for name in names if not self._rules.is_known_variable(name)}

    def is_library(self, command: n.Node) -> bool:
        """Does the file do more than set up exports?"""
        return any(
            one.found and self._does_more(one.found) for one in self._visits.get(command, ())
        )

    def _does_more(self, file: ScriptIndex) -> bool:
        effects = effects_of(file, None)
        return (
            not self._own_names.isdisjoint(file.mentions)
            or not (effects.assigned - effects.exported).isdisjoint(self._main.mentions)
            or not effects.commands.isdisjoint(("trap", "exec"))
            or bool(effects.options)
        )

    def loader_defines(self, name: str) -> bool:
        """Is it a function of a readable file that only sets up exports?"""
        visits = (one for group in self._visits.values() for one in group)
        return any(one.found and name in one.found.functions for one in visits)

    def _files(self, command: n.Node) -> list[SourcedFile]:
        """Those that the command sources, less those that only set up exports."""
        return [
            one
            for one in self._visits.get(command, ())
            if one.step is Step.SOURCE or self.is_library(command)
        ]

    @cached_property
    def _every_file(self) -> list[SourcedFile]:
        return [one for command in self._visits for one in self._files(command)]

    @cached_property
    def _indexes(self) -> list[ScriptIndex]:
        return list(dict.fromkeys(index for one in self._every_file for index in one.indexes))

    @cached_property
    def unread(self) -> bool:
        """Can a sourced file be one that was not read?"""
        nested = (one for index in self._indexes for one in index.named("source", "."))
        return not all(one.is_certain for one in self._every_file) or any(
            one not in self._visits for one in nested
        )

    # Functions

    @cached_property
    def functions(self) -> set[str]:
        """The functions and aliases that the files define."""
        return {name for index in self._indexes for name in index.functions} | self._aliases

    def defined_by(self, effects: Effects) -> set[str]:
        """The functions of the files that a step sources."""
        files = [one for command in effects.sources for one in self._files(command)]
        return {name for one in files for index in one.indexes for name in index.functions}

    @cached_property
    def _aliases(self) -> set[str]:
        texts = [
            literal_text(word) or ""
            for index in self._indexes
            for command in index.named("alias")
            for word in command.words[1:]
        ]
        return {text.partition("=")[0] for text in texts if "=" in text}

    def may_define(self, name: str) -> bool:
        """Can the command be a function or alias of a sourced file?"""
        if name in self.functions:
            return True
        fits = _FUNCTION_NAME.fullmatch(name) is not None
        return self.unread and fits and not self._rules.is_known_program(name)

    # Effects

    def of_step(self, command: n.Simple) -> Effects:
        """What a `source`, or a call of a sourced function, can do."""
        name = command_name(command)
        return self._of_call(command if name in ("source", ".") else name)

    def _of_call(self, call: n.Simple | str | None) -> Effects:
        if call not in self._by_call:
            start = (
                Effects(sources={call}) if isinstance(call, n.Simple) else Effects(commands={call})
            )
            self._by_call[call] = self._closure(start)
        return self._by_call[call]

    @cached_property
    def of_all(self) -> Effects:
        """What the files and all their functions can do."""
        start = Effects(commands=set(self.functions))
        return self._closure(start | Effects(sources={one.command for one in self._every_file}))

    @cached_property
    def of_traps(self) -> Effects:
        """What the traps that the files set can do."""
        found = Effects()
        for index in self._indexes:
            for handler in index.trap_handlers:
                found |= effects_of(index, handler)
        return self._closure(found)

    @cached_property
    def of_anything(self) -> Effects:
        return self.of_all | self.of_traps

    def _closure(self, found: Effects) -> Effects:
        """With what the functions that it calls and the files that it sources can do."""
        commands: set[str | None] = set()
        sources: set[n.Simple] = set()
        while found.commands - commands or found.sources - sources:
            new_commands, new_sources = found.commands - commands, found.sources - sources
            commands |= new_commands
            sources |= new_sources
            for part in (*self._of_functions(new_commands), *self._of_files(new_sources)):
                found |= part
        return found

    def _of_functions(self, names: set[str | None]) -> Iterable[Effects]:
        for index in (self._main, *self._indexes):
            for name, functions in index.functions.items():
                if name in names or None in names:
                    yield from (self._of_code(index, one) for one in functions)
        for name in filter(None, names):
            unknown = name not in self.functions and name not in self._main.functions
            if name in self._aliases or (unknown and self.may_define(name)):
                yield Effects(any_name=True)

    def _of_files(self, commands: set[n.Simple]) -> Iterable[Effects]:
        for command in commands:
            if command not in self._visits:
                yield Effects(any_name=True)
            for file in self._files(command):
                yield from (self._of_code(index, None) for index in file.indexes)
                if not file.is_certain:
                    yield Effects(any_name=True)

    def _of_code(self, index: ScriptIndex, function: n.Function | None) -> Effects:
        if (index, function) not in self._by_code:
            doubt = Effects(any_name=index in self._uncertain)
            self._by_code[index, function] = effects_of(index, function) | doubt
        return self._by_code[index, function]

    @cached_property
    def _uncertain(self) -> set[ScriptIndex]:
        """The script may source another file in place of one of these, with other functions."""
        return {index for one in self._every_file if not one.is_certain for index in one.indexes}

    def shape_of(self, name: str) -> Shape:
        """A value that one of the files may give the variable."""
        values = self._values.get(name, [])
        return shapes.blurred(shapes.join_all([shapes.OUTSIDE, *map(shapes.shape_of, values)]))

    @cached_property
    def _values(self) -> dict[str, list[Value]]:
        found = defaultdict(list)
        for write in self._writes:
            if write.span.source is not self._main.script.source:
                found[write.name].append(write.value)
        return found
