"""One launch as a framework would see it: the values of its quantities, and where each is set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import TypeVar

from transpile.lint.checks import LintContext, labelled
from transpile.lint.checks.frameworks._process_count import device_count, process_count
from transpile.lint.checks.frameworks._quantity_values import (
    QuantityValue,
    combined,
    explained,
    typed,
)
from transpile.model.files.hydra_configs import HydraCommand
from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.named_settings import NamedSettings, named_settings
from transpile.model.ir import values as ir
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option, known_end, places
from transpile.packs.expressions import UNKNOWN, shown
from transpile.packs.frameworks import WORLD, Check, Framework, Quantity
from transpile.packs.settings import ANY_JSON, dashed
from transpile.project.files import FileLine
from transpile.project.settings.documents import Container
from transpile.syntax import nodes
from transpile.syntax.source import Span

_SHORTEST_ABBREVIATION = 8
_Result = TypeVar("_Result")


class FrameworkRun:
    """Answers the questions in the expressions of a framework's pack.

    Saying where values are from takes longer than finding them, so that waits for `explain`.
    """

    def __init__(
        self,
        context: LintContext,
        launch: Launch,
        program: Program,
        framework: Framework,
        options: dict[str, Option],
    ) -> None:
        self.context, self.launch, self.program = context, launch, program
        self.framework = framework
        self._explains = False
        self._settings = context.settings_of(launch)
        self.options = options
        self._names = tuple(self.options)
        self.unseen = _unseen_words(program.options)
        # What the caller may add is taken to be empty. A file that we cannot read is not.
        self._defaults_apply = all(map(_from_caller, self.unseen)) and not self._has_unread_values()
        self._values: dict[str, QuantityValue] = {}
        self._used: list[QuantityValue] = []  # by the expression that is being evaluated
        self._strict = False
        self.absent: tuple[str, ...] = ()  # the options of which the last check needed one

    def fails(self, check: Check) -> bool:
        self._strict, self.absent = False, ()
        if (applies := check.when(self)) is UNKNOWN or not applies:
            return False
        self._strict = True
        return (holds := check.require(self)) is not UNKNOWN and not holds

    def explain(self) -> None:
        if not self._explains:
            self._explains, self._values = True, {}

    def evaluate(
        self, expression: Callable[[FrameworkRun], _Result], *, strict: bool = False
    ) -> tuple[_Result, list[QuantityValue]]:
        """The result, and the values that went into it.

        With `strict`, an option is UNKNOWN, and not absent, if an unknown word may hold it.
        """
        outer = self._used, self._strict
        self._used, self._strict = [], strict
        result = expression(self), self._used
        self._used, self._strict = outer
        return result

    def quantity(self, name: str) -> object:
        found = self._values.get(name) or self.value_of(name)
        self._used.append(found)
        return found.value

    def value_of(self, name: str) -> QuantityValue:
        if name not in self._values:
            self._values[name] = self._read(name)
        return self._values[name]

    def ask(self, question: str, patterns: tuple[str, ...]) -> object:
        if question in ("given", "on"):
            return self._has(patterns, switched_on=question == "on")
        if question == "mentions":
            job, sources = self.context.job, {one.call.span.source for one in self.launch.stages}
            scripts = (job.script, *(one.script for one in job.references))
            codes = [_code_of(one) for one in scripts if one and one.source in sources]
            return any(text in code for text in patterns for code in codes)
        launchers = self.launch.launchers
        if question == "program":
            names = [self.program.short_name]
        elif question == "launcher_option":
            names = [option.name for layer in launchers for option in layer.options]
        else:
            names = [one.spec.id for one in (launchers if question == "under" else launchers[-1:])]
        return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    def _has(self, patterns: tuple[str, ...], *, switched_on: bool) -> object:
        may_be_hidden = self.unseen or not self._defaults_apply
        answer = UNKNOWN if self._strict and may_be_hidden else False
        for pattern in patterns:
            for name in _matching(self._names, pattern) if "*" in pattern else (pattern,):
                if (option := self.options.get(name)) is None:
                    composed = self._composed(name) if switched_on else None
                    if composed and composed.value is True:
                        self._used.append(composed)
                        return True
                    continue
                value = typed(option.text) if option.values else True
                if switched_on and value not in (True, False):
                    answer = UNKNOWN
                elif value if switched_on else value is not None:
                    span = option_span(option) if self._explains else None
                    labels = labelled(span, f"{name} is given here")
                    self._used.append(QuantityValue(True, span, labels, lines=self._lines(option)))
                    return True
        if self._strict:
            self.absent = patterns
        return answer

    def _read(self, name: str) -> QuantityValue:
        if (quantity := self.framework.quantities.get(name)) is None:
            supply = process_count if name == WORLD else device_count
            return supply(self.context, self.launch)
        if quantity.variable:
            return self._variable(quantity.variable)
        if quantity.key:
            if given := self._configured(quantity):
                return given
        elif not self.options.keys().isdisjoint(quantity.options):
            names = [one for one in quantity.options if one in self.options]
            last = self.options[max(names, key=self._names.index) if names[1:] else names[0]]
            if not self._explains:
                return QuantityValue(typed(last.text if last.values else ""))
            value = last.value.value if last.value else ()
            found = explained(self.context, quantity.title, value, option_span(last))
            return replace(found, lines=self._lines(last))
        elif composed := next(filter(None, map(self._composed, quantity.options)), None):
            return composed
        elif quantity.options and (not self._defaults_apply or self._is_abbreviated(quantity)):
            return QuantityValue(UNKNOWN)
        compute = self.framework.compiled.computed.get(name)
        if compute is None:
            return QuantityValue(UNKNOWN if quantity.options and self.unseen else None)
        result, used = self.evaluate(compute)
        if not self._explains:
            return QuantityValue(result)
        if quantity.default_varies:
            caveat = f"unless the program's default for {quantity.options[0]} is not {result}"
            used.append(QuantityValue(result, caveats=(caveat,)))
        return combined(result, used)

    def _variable(self, name: str) -> QuantityValue:
        if (value := self.launch.environment.get(name)) is not None:
            return explained(self.context, name, value, next(iter(places(value)), None))
        words = [str(word) for stage in self.launch.stages for word in stage.words]
        if self.context.job.has_unread_source or any(name in word for word in words):
            return QuantityValue(UNKNOWN)
        return QuantityValue(None, caveats=(f"unless the caller exports {name}",))

    @cached_property
    def _config(self) -> NamedSettings | None:
        for name in self.framework.config:
            for named in self._settings.named:
                if dashed(named.option.name) == dashed(name):
                    return named
            if (option := self.options.get(name)) and option.values:
                return named_settings(self.context.job, self.launch, ANY_JSON, option)
        return None

    def _configured(self, quantity: Quantity) -> QuantityValue | None:
        if (config := self._config) is None:
            return QuantityValue(UNKNOWN)
        if (entry := config.document.entry(quantity.key)) is None:
            return None if config.document.complete else QuantityValue(UNKNOWN)
        is_plain = entry.is_known and not isinstance(entry.value, Container)
        value = entry.value if is_plain else UNKNOWN
        span, line = config.place(entry.start, entry.end)
        labels = labelled(span, f"{quantity.title} is {shown(value)}")
        caveats = (config.caveat,) if config.caveat else ()
        return QuantityValue(value, span, labels, caveats, (line,) if line else ())

    @cached_property
    def _hydra(self) -> HydraCommand | None:
        argv, commands = self.launch.variant.argv, self.context.hydra_commands
        return next((one for one in commands if one.launch.variant.argv == argv), None)

    def _composed(self, name: str) -> QuantityValue | None:
        """What the program's Hydra config has for a key that the command leaves out."""
        key = None if name.startswith("-") or not self._hydra else self._hydra.default(name)
        return QuantityValue(key.value, lines=(key.place,)) if key and key.place else None

    def _lines(self, option: Option) -> tuple[FileLine, ...]:
        return (self._settings.lines[option],) if option in self._settings.lines else ()

    def _has_unread_values(self) -> bool:
        if self.framework.recipes:
            if self._settings.stored():
                return False
            loose = (one.words[0] for one in self.program.options if one.kind == "positional")
            if any(known_end(word).endswith((".yaml", ".yml", ".json")) for word in loose):
                return True
        return any(name in self.options for name in self.framework.elsewhere)

    def _is_abbreviated(self, quantity: Quantity) -> bool:
        """argparse takes `--save_step` for `--save_steps`."""
        return self.framework.recipes and any(
            name.startswith(given)
            for given in self._names
            for name in quantity.options
            if len(given) > _SHORTEST_ABBREVIATION
        )


def framework_options(
    framework: Framework, program: Program, settings: LaunchSettings
) -> dict[str, Option]:
    """The options that count, by name, in the order in which they override each other."""
    options: dict[str, Option] = {}
    for option in (*settings.stored(), *program.options) if framework.recipes else program.options:
        names = [option.name]
        if framework.recipes and option.name:
            names.append("--" + option.name.lstrip("-").replace("-", "_"))
        elif option.name.startswith("--"):
            names.append(dashed(option.name))  # as some forks spell it
        for name in names:
            options.pop(name, None)
            options[name] = option
    return options


@lru_cache(maxsize=256)
def _matching(names: tuple[str, ...], pattern: str) -> list[str]:
    return matching(names, pattern)


@lru_cache(maxsize=8)
def _code_of(script: nodes.Script) -> str:
    """Its text without comments, but with the shebang and the `#SBATCH` lines."""
    text = script.source.text
    for comment in reversed(script.comments):
        if not comment.text.startswith(("#!", "#SBATCH", "#PBS")):
            text = text[: comment.span.start] + text[comment.span.end :]
    return text


def option_span(option: Option) -> Span | None:
    """The span of an option, with its value if the two are written side by side."""
    span, first, last = option.span, option.words[0].word, option.words[:2][-1].word
    if span and first and last and first.span.contains(span) and last.span.source is span.source:
        return span._replace(end=max(span.end, last.span.end))
    return span


def _unseen_words(options: Sequence[Option]) -> list[ir.Field]:
    """The words that may hold further options."""
    words: list[ir.Field] = []
    for option in options:
        first = option.words[0]
        if option.name[:2] == "--" and len(option.words) < 3 and not option.words[-1].many:
            continue  # a long option with one value at most
        if option.name in ("", "-u") and known_end(option.words[-1]).endswith(".py"):
            words.clear()  # they were for a wrapper that no pack describes
        elif option.kind == "unknown" or (option.kind == "positional" and not first.known_start):
            # What is cut out of an argument, as by `${arg#*=}`, is a value.
            if first.many or not all(isinstance(piece, ir.Operation) for piece in first.value):
                words.append(first)
        else:
            # A lone word after a flag is its value, but an array there holds more than that.
            words += [word for word in option.words[1:] if word.many]
    return words


def _from_caller(word: ir.Field) -> bool:
    return all(
        one.origin in (ir.Origin.ARGUMENT, ir.Origin.ENVIRONMENT) for one in ir.symbols(word.value)
    )
