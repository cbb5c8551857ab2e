"""One launch as a framework would see it: the values of its quantities, and where each is set."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import TypeVar

from transpile.lint.checks import Label, LintContext
from transpile.lint.checks.frameworks._json_config import HOLE, JsonConfig, read_config
from transpile.model.ir import values as ir
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import Option, base_name, known_end, places
from transpile.packs.expressions import UNKNOWN, shown
from transpile.packs.frameworks import WORLD, Check, Framework, Quantity
from transpile.syntax import nodes
from transpile.syntax.source import Source, Span

_Result = TypeVar("_Result")
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "": UNKNOWN}


@dataclass(slots=True)
class QuantityValue:
    """The value of a pack's quantity, such as the tensor-parallel size, and where it is from."""

    value: object
    span: Span | None = None  # where the program is given it
    labels: tuple[Label, ...] = ()
    caveats: tuple[str, ...] = ()  # clauses such as "unless the caller sets TP"


def program_name(program: Program) -> str:
    return base_name(program.word) or program.name


class FrameworkRun:
    """Answers the questions in the expressions of a framework's pack.

    Saying where values are from takes longer than finding them, so that waits for `explain`.
    """

    def __init__(
        self, context: LintContext, launch: Launch, program: Program, framework: Framework
    ) -> None:
        self.context, self.launch, self.program = context, launch, program
        self.framework = framework
        self._explains = False
        self.options = {option.name: option for option in program.options}
        self._names = tuple(self.options)
        self.unseen = _unseen_words(program.options)
        # What the caller may add is taken to be empty. A file that we cannot read is not.
        self._defaults_apply = all(map(_from_caller, self.unseen)) and not any(
            name in self.options for name in framework.elsewhere
        )
        self._values: dict[str, QuantityValue] = {}
        self._used: list[QuantityValue] = []  # by the expression that is being evaluated
        self._strict = False

    def fails(self, check: Check) -> bool:
        self._strict = False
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
            self._values[name] = self._world() if name == WORLD else self._read(name)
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
            names = [program_name(self.program)]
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
                    continue
                value = _typed(option.text) if option.values else True
                if switched_on and value not in (True, False):
                    answer = UNKNOWN
                elif value if switched_on else value is not None:
                    span = option_span(option) if self._explains else None
                    labels = _label(span, f"{name} is given here")
                    self._used.append(QuantityValue(True, span, labels))
                    return True
        return answer

    def _read(self, name: str) -> QuantityValue:
        quantity = self.framework.quantities[name]
        if quantity.variable:
            return self._variable(quantity.variable)
        if quantity.key:
            if given := self._configured(quantity):
                return given
        elif not self.options.keys().isdisjoint(quantity.options):
            options = [self.options[one] for one in quantity.options if one in self.options]
            last = max(options, key=self.program.options.index) if options[1:] else options[0]
            if not self._explains:
                return QuantityValue(_typed(last.text if last.values else ""))
            value = last.value.value if last.value else ()
            return _value(self.context, quantity.title, value, option_span(last))
        elif quantity.options and not self._defaults_apply:
            return QuantityValue(UNKNOWN)
        compute = self.framework.compiled.computed.get(name)
        if compute is None:
            return QuantityValue(UNKNOWN if quantity.options and self.unseen else None)
        result, used = self.evaluate(compute)
        if not self._explains:
            return QuantityValue(result)
        span = next((one.span for one in used if one.span), None)
        labels = tuple(label for one in used for label in one.labels)
        caveats = tuple(caveat for one in used for caveat in one.caveats)
        return QuantityValue(result, span, labels, caveats)

    def _variable(self, name: str) -> QuantityValue:
        if (value := self.launch.environment.get(name)) is not None:
            return _value(self.context, name, value, next(iter(places(value)), None))
        words = [str(word) for stage in self.launch.stages for word in stage.words]
        if self.context.job.has_unread_source or any(name in word for word in words):
            return QuantityValue(UNKNOWN)
        return QuantityValue(None, caveats=(f"unless the caller exports {name}",))

    @cached_property
    def _config(self) -> tuple[JsonConfig, Option] | None:
        for name in self.framework.config:
            if (option := self.options.get(name)) and option.value:
                config = read_config(self.context.job, self.launch, option.value)
                return (config, option) if config else None
        return None

    def _configured(self, quantity: Quantity) -> QuantityValue | None:
        if self._config is None:
            return QuantityValue(UNKNOWN)
        config, option = self._config
        if quantity.key not in config.values:
            return None if config.complete else QuantityValue(UNKNOWN)
        text, span = config.values[quantity.key]
        value = UNKNOWN if HOLE in text else _typed(text)
        labels = _label(span, f"{quantity.title} is {shown(value)}")
        caveats = (config.caveat,) if config.caveat else ()
        return QuantityValue(value, span or option_span(option), labels, caveats)

    def _world(self) -> QuantityValue:
        launcher, topology = self.launch.launcher, self.launch.topology
        if launcher is None or launcher.spec.starts != "rank":
            return QuantityValue(UNKNOWN)
        total, caveats = topology.world_size, []
        counted_by_hosts = launcher.started == "job" and "world_size" not in launcher.spec.topology
        if counted_by_hosts and not (topology.nodes or topology.host_file or launcher.open_ended):
            total, caveats = topology.processes_per_node, ["unless a default host file adds nodes"]
            if total is None and (masked := self._masked_devices(launcher, caveats)):
                return masked
        if total is None or not total.number:
            return QuantityValue(UNKNOWN)
        if launcher.open_ended:
            caveats.append(f"unless further options reach {launcher.spec.id}")
        parts = [
            _value(self.context, title, one.value, one.span)
            for title, one in (
                ("the node count", topology.nodes),
                ("the process count per node", topology.processes_per_node),
                ("the process count", topology.world_size),
            )
            if self._explains and one and one.given_by != "derived"
        ]
        caveats += [caveat for part in parts for caveat in part.caveats]
        labels = tuple(label for part in parts for label in part.labels)
        return QuantityValue(total.number, None, labels, tuple(caveats))

    def _masked_devices(self, launcher: Layer, caveats: list[str]) -> QuantityValue | None:
        """Told nothing else, deepspeed starts a process for each visible device."""
        mask = self.launch.environment.get("CUDA_VISIBLE_DEVICES", ())
        if launcher.spec.id != "deepspeed" or launcher.option("--include", "--exclude"):
            return None
        if not re.fullmatch(r"\d+(,\d+)*", text := ir.constant(mask) or ""):
            return None
        given = _value(self.context, "the device list", mask, None)
        return QuantityValue(text.count(",") + 1, None, given.labels, (*caveats, *given.caveats))


def _value(context: LintContext, title: str, value: ir.Value, span: Span | None) -> QuantityValue:
    typed = _typed(ir.constant(value))
    inputs = _defaulted(value, context.once(_default_starts))
    labels = _label(next(iter(places(value)), span), f"{title} is {shown(typed)}")
    caveats = tuple(f"unless the caller sets {name}" for name in inputs)
    return QuantityValue(typed, span, labels, caveats)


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


@lru_cache(maxsize=1024)
def _typed(text: str | None) -> object:
    if text is None:
        return UNKNOWN
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _REAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def _label(span: Span | None, text: str) -> tuple[Label, ...]:
    return (Label(span, text),) if span else ()


def _default_starts(context: LintContext) -> dict[tuple[Source, int], str]:
    """Where the default of each `${NAME:-default}` begins, with the variable's name."""
    return {
        (read.span.source, start): read.name
        for read in context.job.reads
        if isinstance(read.node, nodes.Param) and read.node.operator in ("-", ":-", "=", ":=")
        if (default := read.node.operand)
        for start in (default.span.start, default.span.start + 1)  # it may be in quotes
    }


def _defaulted(value: ir.Value, starts: dict[tuple[Source, int], str]) -> Iterator[str]:
    """The inputs whose defaults went into a value."""
    for leaf in ir.leaves(value):
        if leaf.span and (name := starts.get((leaf.span.source, leaf.span.start))):
            yield f"${name}"
        if isinstance(leaf, ir.Text) and not leaf.verbatim:  # computed, so look at its operands
            for piece in (piece for read in leaf.via[:1] for piece in ir.pieces(read.value)):
                test = piece.condition if isinstance(piece, ir.Choice) else None
                if isinstance(test, ir.Test) and test.default:
                    yield ir.render(test.operands[0])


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
