"""What a check is given: the analysis of one script, and the results that checks share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from transpile.model.files.hydra_configs import HydraCommand, hydra_commands
from transpile.model.files.interfaces import CommandLine, command_lines
from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.python_sources import python_commands
from transpile.model.ir.values import Field, Write
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.launch.options import Option
from transpile.packs import Rules
from transpile.syntax.source import Span

_Result = TypeVar("_Result")
_MOST_PATHS = 8  # past these, each alternative is still seen once
_BUDGET = 150_000  # for those alternatives, in words and tests


class LintContext:
    def __init__(self, job: Job, rules: Rules) -> None:
        self.job, self.rules, self.index = job, rules, job.index
        self.script, self.source = job.script, job.script.source
        self._results: dict[object, Any] = {}
        self._settings: dict[Launch, LaunchSettings] = {}

    def once(self, work: Callable[[LintContext], _Result]) -> _Result:
        """Call a function that several checks need, or give the result of its first call."""
        if work not in self._results:
            self._results[work] = work(self)
        result: _Result = self._results[work]
        return result

    def forget_results(self) -> None:
        """Some refer back to this context, so only a slow collection would free the job."""
        self._results.clear()

    def settings_of(self, launch: Launch) -> LaunchSettings:
        if launch not in self._settings:
            self._settings[launch] = LaunchSettings(self.job, launch)
        return self._settings[launch]

    def own_span(self, *spans: Span | None) -> Span | None:
        """The first of these that is in the linted file, and not in one that it leads to."""
        return next((span for span in spans if span and span.source is self.source), None)

    def word_span(self, word: Field) -> Span | None:
        """Where the linted file spells a word, or else where it uses it."""
        return self.own_span(word.span, word.word.span if word.word else None)

    @cached_property
    def own_writes(self) -> list[Write]:
        """The assignments in the linted file that can run."""
        return [one for one in self.job.writes if one.span.source is self.source and not one.dead]

    @cached_property
    def launches(self) -> list[Launch]:
        """Each launch on each path, with its environment."""
        return launches(self.job, self.rules, limit=_MOST_PATHS, every_path=False, budget=_BUDGET)

    @cached_property
    def _program_starts(self) -> list[Launch]:
        """The launches, and the calls of Python commands that only the project knows."""
        names = [name for name in python_commands(self.job) if name not in self.rules.programs]
        if not names:
            return self.launches
        known = {launch.call for launch in self.launches}
        more = launches(
            self.job,
            self.rules,
            limit=_MOST_PATHS,
            every_path=False,
            budget=_BUDGET,
            commands=names,
        )
        return self.launches + [launch for launch in more if launch.call not in known]

    @cached_property
    def command_lines(self) -> list[CommandLine]:
        """The launches whose program's options are known, with their words matched to those."""
        return list(command_lines(self.job, self._program_starts))

    @cached_property
    def hydra_commands(self) -> list[HydraCommand]:
        return hydra_commands(self.job, self._program_starts)

    @cached_property
    def options(self) -> dict[Option, list[Launch]]:
        """The options of every launcher, wrapper and program, with the launches that have them."""
        found = defaultdict(list)
        for launch in self.launches:
            for option in launch.options:
                found[option].append(launch)
        return found
