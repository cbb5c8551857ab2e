"""Which frameworks a launch uses, and whether the conditions of their needs hold."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from transpile.model.files.arguments import readings
from transpile.model.files.hydra_configs import hydra_commands
from transpile.model.files.interfaces import command_lines
from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.locations import start_folders
from transpile.model.files.python_sources import import_roots, python_program
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option, base_name
from transpile.packs.expressions import UNKNOWN, Expression
from transpile.packs.framework_ports import FrameworkPort
from transpile.packs.frameworks import Framework
from transpile.packs.settings import dashed
from transpile.project.python.imports import (
    file_imports,
    program_files,
    program_imports,
    required_imports,
)
from transpile.project.python.interface import Interface
from transpile.project.python.literals import compared_strings, file_strings
from transpile.project.python.modules import find_module
from transpile.project.python.pins import pins_of, version
from transpile.project.python.tables import table_entry
from transpile.project.repository import folders_to_top
from transpile.syntax.source import Span

_MOST_PATHS = 8
_FEWEST_OF_A_FORK = 2  # one unknown option may be a slip, or of another release
_TRUE = ("true", "t", "yes", "y", "1")


class FrameworkUse:
    """One launch of a program. `launcher` is the one that a port is about to give it.

    `for_cuda` tells that the script is not written for a vendor's build of the framework.
    """

    def __init__(
        self, job: Job, launch: Launch, program: Program, launcher: str | None, for_cuda: bool
    ) -> None:
        self._for_cuda = for_cuda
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
        return [one for one in (*stored, *_own_options(self.program)) if one.name]

    @cached_property
    def interface(self) -> Interface | None:
        """What the program declares, if its source is surely found."""
        callees = (one.callee for one in command_lines(self.job, [self.launch]))
        return next((one.interface for one in callees if one.file and not one.guessed), None)

    def rejects(self, flag: str) -> bool:
        """Whether the program's source, read in full, shows that it would refuse the option."""
        own = self.interface
        if own is None or own.gaps or own.leftovers != "refused" or own.subcommands:
            return False
        return not readings(own, flag) and not any(map(self.named, own.lenient_with))

    def values_of(self, flag: str) -> set[str]:
        """The option's choices, or else what the program's source compares it with."""
        source = python_program(self.job, self.launch)
        option = self.interface.declares(flag) if self.interface else None
        if source is None or option is None:
            return set()
        if option.choices is not None:
            return set(option.choices)
        project, attribute = self.job.project, flag.lstrip("-").replace("-", "_")
        files = program_files(project, source)
        return {text for file in files for text in compared_strings(project, file, attribute)}

    def flags_beyond(self, table: str) -> list[str]:
        """Those that neither the option table, nor a vendor, nor the program's own file has."""
        entry = table_entry(table)
        known = {flag for one in self.job.rules.accelerators.all.values() for flag in one.flags}
        known.update(self._names("file_spells"))
        flags = (one.name for one in self.options if one.name.startswith("--"))
        return [
            name
            for name in dict.fromkeys(flags)
            if entry and name not in known and name.replace("-", "_").isidentifier()
            if not any(readings(entry.interface, one) for one in (name, dashed(name)))
        ]

    @property
    def imports(self) -> frozenset[str]:
        """Empty if the program's source is not found."""
        source = python_program(self.job, self.launch)
        return program_imports(self.job.project, source) if source else frozenset()

    @property
    def is_utility(self) -> bool:
        """Whether it is a tool such as pip, or shell text that runs nothing else."""
        rules, call = self.job.rules, self.launch.call
        if self.program.kind != "text":
            return rules.is_tool(self.program.short_name)
        inner = self.job.children(call)
        commands = ([word.text or "" for word in one.words] for one in inner if one.starts_program)
        return bool(inner) and all(
            rules.is_tool(words[0])
            or (words[1:2] == ["-m"] and "".join(words[2:3]) in rules.chores)
            for words in commands
        )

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
        if question == "module":
            source = python_program(self.job, self.launch)
            roots = source.roots if source else import_roots(self.job, self.launch)
            return any(find_module(self.job.project, one, roots) for one in patterns)
        if question == "pinned_below":
            return any(map(self._is_pinned_below, patterns))
        if question == "forked":
            counts = (len(self.flags_beyond(one)) for one in patterns if self._for_cuda)
            return any(one >= _FEWEST_OF_A_FORK for one in counts)
        return any(fnmatchcase(name, one) for name in self._names(question) for one in patterns)

    def _is_pinned_below(self, release: str) -> bool:
        package, _, number = release.partition("=")
        source = python_program(self.job, self.launch)
        folders = folders_to_top(self.job.project, source.file.parent) if source else []
        pins = pins_of(self.job.project, package, folders or start_folders(self.job))
        return bool(pins) and all(one.highest and one.highest < version(number) for one in pins)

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
        if question == "wrapper":
            return [one.spec.id for one in self.launch.wrappers]
        source = python_program(self.job, self.launch)
        if question == "requires":
            return list(required_imports(self.job.project, source)) if source else []
        read = file_strings if question == "file_spells" else file_imports
        return list(read(self.job.project, source.file)) if source else []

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


def _own_options(program: Program) -> Iterator[Option]:
    """A script that is handed `profiler --on python train.py --lr 1` stands for train.py."""
    words = () if program.is_python else program.arguments
    python = next((at for at, one in enumerate(words) if _is_python(base_name(one) or "")), 0)
    ahead = words[:python] if program.kind == "shell" or program.word.text is None else ()
    return (one for one in program.options if not any(one.words[0] is word for word in ahead))


def _is_python(command: str) -> bool:
    return command.rstrip("0123456789.") in ("python", "torchrun")


def framework_uses(
    job: Job, launcher: str | None = None, *, for_cuda: bool = False
) -> list[FrameworkUse]:
    """One for each launch of a program on each path, and for each call of `ray`."""
    found = launches(job, job.rules, limit=_MOST_PATHS, every_path=False, commands=("ray",))
    return [FrameworkUse(job, one, one.program, launcher, for_cuda) for one in found if one.program]
