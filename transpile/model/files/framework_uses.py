"""Which frameworks a launch uses, and whether the conditions of their needs hold."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from transpile.model.files.hydra_configs import hydra_commands
from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.python_sources import python_program
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option
from transpile.packs.expressions import UNKNOWN, Expression
from transpile.packs.framework_ports import FrameworkPort
from transpile.packs.frameworks import Framework
from transpile.packs.settings import dashed
from transpile.project.python.imports import file_imports, program_imports
from transpile.syntax.source import Span

_MOST_PATHS = 8
_TRUE = ("true", "t", "yes", "y", "1")


class FrameworkUse:
    """One launch of a program. `launcher` is the one that a port is about to give it."""

    def __init__(self, job: Job, launch: Launch, program: Program, launcher: str | None) -> None:
        self.job, self.launch, self.program, self._launcher = job, launch, program, launcher
        self._trusts_defaults = True
        self.open_questions: list[tuple[Option, str]] = []  # of the last call of `may_hold`

    @cached_property
    def frameworks(self) -> list[FrameworkPort]:
        found = [one for one in self.job.rules.of_type(FrameworkPort) if self.holds(one.recognised)]
        return [one for one in found if not any(one.id in other.instead_of for other in found)]

    @cached_property
    def options(self) -> list[Option]:
        """Those of its recipe, and then those of the command."""
        stored = LaunchSettings(self.job, self.launch).stored()
        return [one for one in (*stored, *self.program.options) if one.name]

    @property
    def imports(self) -> frozenset[str]:
        """Empty if the program's source is not found."""
        source = python_program(self.job, self.launch)
        return program_imports(self.job.project, source) if source else frozenset()

    def named(self, pattern: str) -> list[Option]:
        """The options with such a name. `_` and `-` count as one, as they do for many programs."""
        return [one for one in self.options if fnmatchcase(dashed(one.name), dashed(pattern))]

    def holds(self, condition: Expression) -> bool:
        """Whether it holds where the caller overrides no default such as `${1:-vllm}`."""
        answer = condition(self)
        return answer is not UNKNOWN and bool(answer)

    def may_hold(self, condition: Expression) -> bool | None:
        """The same for any input; None if that depends on them."""
        self._trusts_defaults, self.open_questions = False, []
        answer = condition(self)
        self._trusts_defaults = True
        return None if answer is UNKNOWN else bool(answer)

    def is_default(self, value: ir.Value) -> bool:
        """Whether the caller can put something else in the place of a part of it."""
        spans = [one.span for one in ir.leaves(value) if one.span]
        return any(default.contains(span) for default in self._defaults for span in spans)

    def quantity(self, name: str) -> object:
        return UNKNOWN  # the conditions of ports have none

    def ask(self, question: str, patterns: tuple[str, ...]) -> object:
        if question in ("given", "on", "exported"):
            answers = [one for pattern in patterns for one in self._compare(question, pattern)]
            return True in answers or (UNKNOWN if UNKNOWN in answers else False)
        return any(fnmatchcase(name, one) for name in self._names(question) for one in patterns)

    def _compare(self, question: str, pattern: str) -> Iterator[object]:
        name, _, wanted = pattern.partition("=")
        if question == "exported":
            if (value := self.launch.environment.get(name)) is not None:
                yield self._matches(value, (wanted,)) if wanted else True
            return
        options = self.named(name)
        if wanted and not options and (stored := self._configured(name)) is not None:
            yield fnmatchcase(stored.lower(), wanted.lower())
        for option in {one.name: one for one in options}.values():
            if option.value is None or not (wanted or question == "on"):
                yield not wanted
                continue
            answer = self._matches(option.value.value, (wanted,) if wanted else _TRUE)
            if answer is UNKNOWN:
                self.open_questions.append((option, wanted))
            yield answer

    def _configured(self, key: str) -> str | None:
        """What the program's Hydra config has for a key that the command leaves out."""
        if key.startswith("-") or "*" in key:
            return None
        found = (one.default(key) for one in hydra_commands(self.job, [self.launch]))
        return next((str(one.value) for one in found if one), None)

    def _matches(self, value: ir.Value, patterns: tuple[str, ...]) -> object:
        # Hydra takes off the quotes that the shell leaves.
        text = ir.with_holes(value, "\0").strip("'\"").lower()
        matches = any(fnmatchcase(text, one.lower()) for one in patterns)
        if not self._trusts_defaults and self.is_default(value):
            return UNKNOWN
        return UNKNOWN if "\0" in text and not matches else matches

    def _names(self, question: str) -> list[str]:
        program = self.program
        if question == "program":  # `swift`, and `swift rollout`
            first = [f"{program.short_name} {word}" for word in program.arguments[:1]]
            return [program.short_name, *first]
        if question == "launcher":
            return [self._launcher or one.spec.id for one in self.launch.launchers[-1:]]
        if question == "framework":
            options = {name for one in self.options for name in (one.name, dashed(one.name))}
            known = self.job.rules.of_type(Framework)
            return [one.id for one in known if one.runs(program.short_name, options)]
        if question == "imports":
            return list(self.imports)
        source = python_program(self.job, self.launch)
        return list(file_imports(self.job.project, source.file)) if source else []

    @cached_property
    def _defaults(self) -> list[Span]:
        choices = (
            piece
            for value in self.launch.call.values
            for piece in ir.pieces(value)
            if isinstance(piece, ir.Choice)
            and isinstance(piece.condition, ir.Test)
            and piece.condition.default
        )
        return [leaf.span for one in choices for leaf in ir.leaves(one.then) if leaf.span]


def framework_uses(job: Job, launcher: str | None = None) -> list[FrameworkUse]:
    """One for each launch of a program on each path, and for each call of `ray`."""
    found = launches(job, job.rules, limit=_MOST_PATHS, every_path=False, commands=("ray",))
    return [FrameworkUse(job, one, one.program, launcher) for one in found if one.program]
