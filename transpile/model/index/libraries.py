"""The files that a script sources: their functions, and what running each can do to the script.

A launcher has bash run these files as they are then, so no value of theirs is taken as known. What
they say decides which variables have to pass to and from bash, and which idioms are safe.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from transpile.model.index.effects import Effects, effects_of
from transpile.model.index.usage import Usage
from transpile.model.ir import shapes
from transpile.model.ir.facts import Shape, Step
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

if TYPE_CHECKING:
    from transpile.model.job import Job, Reference

_FUNCTION_NAME = re.compile(r"[A-Za-z_][\w:-]*")


class Libraries:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._references: dict[n.Node, list[Reference]] = defaultdict(list)
        for reference in job.references:  # a started script has a shell of its own
            if reference.sourced and all(one.builtin for one in reference.call.ancestors()):
                self._references[reference.call.node].append(reference)
        self._usages: dict[n.Script, Usage] = {}
        self._direct: dict[n.Node, Effects] = {}
        self._by_command: dict[str | None, Effects] = {}

    # Files

    def _usage(self, script: n.Script) -> Usage:
        if script not in self._usages:
            self._usages[script] = Usage(script)
        return self._usages[script]

    @cached_property
    def _own_names(self) -> set[str]:
        """The script's plain variables, which a step for environments does not see."""
        source = self._job.script.source
        names = {one.name for one in self._job.writes if one.span.source is source}
        return {name for name in names if not self._job.rules.is_known_variable(name)}

    def is_library(self, command: n.Node) -> bool:
        """Does a file that packs take for an environment's use the script's variables?"""
        return any(
            one.tree and not self._own_names.isdisjoint(self._usage(one.tree).mentions)
            for one in self._references.get(command, ())
        )

    def _files(self, command: n.Node) -> list[Reference]:
        return [
            one
            for one in self._references.get(command, ())
            if one.call.step is Step.SOURCE or self.is_library(command)
        ]

    @cached_property
    def _every_file(self) -> list[Reference]:
        return [one for command in self._references for one in self._files(command)]

    @cached_property
    def _scripts(self) -> list[n.Script]:
        return list(dict.fromkeys(tree for one in self._every_file for tree in one.trees))

    @cached_property
    def unread(self) -> bool:
        """Can a sourced file be one that was not read?"""
        nested = (
            one for script in self._scripts for one in self._usage(script).named("source", ".")
        )
        return not all(one.is_certain for one in self._every_file) or any(
            one not in self._references for one in nested
        )

    # Functions

    @cached_property
    def functions(self) -> set[str]:
        """The functions and aliases that the files define."""
        names = {name for one in self._scripts for name in self._usage(one).functions}
        return names | self._aliases.keys()

    def defined_by(self, effects: Effects) -> set[str]:
        """The functions of the files that a step sources."""
        files = [one for command in effects.sources for one in self._files(command)]
        return {name for one in files for tree in one.trees for name in self._usage(tree).functions}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        texts = [
            literal_text(word) or ""
            for script in self._scripts
            for command in self._usage(script).named("alias")
            for word in command.words[1:]
        ]
        return dict(text.split("=", 1) for text in texts if "=" in text)

    def may_define(self, name: str) -> bool:
        """Can the command be a function or alias of a sourced file?"""
        if name in self.functions:
            return True
        fits = _FUNCTION_NAME.fullmatch(name) is not None
        return self.unread and fits and not self._job.rules.is_known_program(name)

    # Effects

    def of_step(self, command: n.Simple) -> Effects:
        """What a `source`, or a call of a sourced function, can do."""
        name = command_name(command)
        if name in ("source", "."):
            return self._closure(Effects(sources={command}))
        return self.of_command(name)

    def of_command(self, name: str | None) -> Effects:
        if name not in self._by_command:
            self._by_command[name] = self._closure(Effects(commands={name}))
        return self._by_command[name]

    @cached_property
    def of_all(self) -> Effects:
        """What the files and all their functions can do."""
        start = Effects(commands=set(self.functions))
        return self._closure(start | Effects(sources={one.call.node for one in self._every_file}))

    @cached_property
    def of_traps(self) -> Effects:
        """What the traps that the files set can do."""
        found = Effects()
        for usage in map(self._usage, self._scripts):
            for handler in usage.trap_handlers:
                found |= effects_of(usage, handler)
        return self._closure(found)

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
        own = self._usage(self._job.script)
        for usage in (own, *map(self._usage, self._scripts)):
            for name, functions in usage.functions.items():
                if name in names or None in names:
                    yield from (self._of_code(usage, one) for one in functions)
        for name in filter(None, names):
            unknown = name not in self.functions and name not in own.functions
            if name in self._aliases or (unknown and self.may_define(name)):
                yield Effects(any_name=True)

    def _of_files(self, commands: set[n.Simple]) -> Iterable[Effects]:
        for command in commands:
            if command not in self._references:
                yield Effects(any_name=True)
            for reference in self._files(command):
                yield from (self._of_code(self._usage(one), None) for one in reference.trees)
                if not reference.is_certain:
                    yield Effects(any_name=True)

    def _of_code(self, usage: Usage, function: n.Function | None) -> Effects:
        key = function or usage.script
        if key not in self._direct:
            found = effects_of(usage, function)
            found.any_name |= usage.script in self._stand_ins
            self._direct[key] = found
        return self._direct[key]

    @cached_property
    def _stand_ins(self) -> set[n.Script]:
        """In place of these, another file may define the same functions in its own way."""
        return {tree for one in self._every_file if not one.is_certain for tree in one.trees}

    def shape_of(self, name: str) -> Shape:
        """A value that one of the files may give the variable."""
        source = self._job.script.source
        values = [one.value for one in self._job.writes_of(name) if one.span.source is not source]
        return shapes.blurred(shapes.join_all([shapes.OUTSIDE, *map(shapes.shape_of, values)]))
