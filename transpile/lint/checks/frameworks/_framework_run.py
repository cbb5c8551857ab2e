"""One launch as a framework would see it: the values of its quantities, and where each is set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from transpile.lint.checks.frameworks._json_config import HOLE, JsonConfig, read_config
from transpile.lint.context import LintContext
from transpile.lint.finding import Label
from transpile.model.ir.facts import Step
from transpile.model.ir.values import (
    Choice,
    Field,
    Operation,
    Origin,
    Symbol,
    Test,
    Text,
    Value,
    constant,
    leaves,
    pieces,
    render,
)
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import Option, base_name, known_end, places
from transpile.packs.expressions import UNKNOWN, shown
from transpile.packs.frameworks import WORLD, Framework, Quantity
from transpile.syntax.source import Span

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DEFAULT_OF = re.compile(r"""\$\{(\w+):?[-=]["']?\Z""")
_WORDS = {"true": True, "false": False, "null": None, "": UNKNOWN}


@dataclass(frozen=True, slots=True)
class QuantityValue:
    value: object
    span: Span | None = None  # where the program is given it
    labels: tuple[Label, ...] = ()
    caveats: tuple[str, ...] = ()  # clauses such as "unless the caller sets TP"


def program_name(program: Program) -> str:
    return base_name(program.word) or program.name


class FrameworkRun:
    def __init__(
        self,
        context: LintContext,
        launch: Launch,
        program: Program,
        options: dict[str, Option],
        framework: Framework,
    ) -> None:
        self.context, self.launch, self.program = context, launch, program
        self.options, self.framework = options, framework
        self.unseen = _unseen_words(program.options)
        # What the caller may add is taken to be empty. A file that we cannot read is not.
        self.defaults_apply = all(map(_from_caller, self.unseen)) and not any(
            name in options for name in framework.elsewhere
        )
        self._hides_options = bool(self.unseen) or not self.defaults_apply
        self.proving = False  # whether an option must be seen to be absent, or may be assumed so
        self.used: list[QuantityValue] | None = None  # if a list, it gathers what is read
        self._names = " ".join(options)
        self._values: dict[str, QuantityValue] = {}
        self._explains = False  # whether readings have places and doubts, which take most time

    def explain(self) -> None:
        """From now on, readings say where their values come from."""
        if not self._explains:
            self._explains = True
            self._values.clear()

    def quantity(self, name: str) -> object:
        value_of = self._values.get(name) or self.value_of(name)
        if self.used is not None:
            self.used.append(value_of)
        return value_of.value

    def value_of(self, name: str) -> QuantityValue:
        if name not in self._values:
            self._values[name] = self._world() if name == WORLD else self._read(name)
        return self._values[name]

    def ask(self, question: str, patterns: tuple[str, ...]) -> object:
        if question == "given" or question == "on":
            if self.options.keys().isdisjoint(patterns) and "*" not in "".join(patterns):
                return UNKNOWN if self.proving and self._hides_options else False
            return self._has(patterns, question == "on")
        if question == "mentions":
            sources = {stage.call.span.source for stage in self.launch.stages}
            return any(text in source.text for text in patterns for source in sources)
        launchers = self.launch.launchers
        if question == "program":
            names = [program_name(self.program)]
        elif question == "launcher_option":
            names = [option.name for layer in launchers for option in layer.options]
        else:
            names = [one.spec.id for one in (launchers if question == "under" else launchers[-1:])]
        return _matches(tuple(names), patterns)

    def _has(self, patterns: tuple[str, ...], switched_on: bool) -> object:
        answer = UNKNOWN if self.proving and self._hides_options else False
        for pattern in patterns:
            for name in self._matching(pattern) if "*" in pattern else (pattern,):
                if (option := self.options.get(name)) is None:
                    continue
                value = _typed(option.text) if option.values else True
                if switched_on and value not in (True, False):
                    answer = UNKNOWN
                elif value if switched_on else value is not None:
                    if self.used is not None:
                        span = option_span(option)
                        self.used.append(
                            QuantityValue(True, span, _label(span, f"{name} is given here"))
                        )
                    return True
        return answer

    def _matching(self, pattern: str) -> list[str]:
        plain = pattern.split("*") if "[" not in pattern and "?" not in pattern else ()
        possible = all([part in self._names for part in plain])
        return matching(self.options, pattern) if possible else []

    def _read(self, name: str) -> QuantityValue:
        quantity = self.framework.quantities[name]
        if quantity.variable:
            return self._variable(quantity.variable)
        if quantity.key:
            if given := self._configured(quantity):
                return given
        elif not self.options.keys().isdisjoint(quantity.options):
            options = [self.options[one] for one in quantity.options if one in self.options]
            option = max(options, key=self.program.options.index) if options[1:] else options[0]
            if not self._explains:
                return QuantityValue(_typed(option.text if option.values else ""))
            value = option.value.value if option.value else ()
            return _value(quantity.title, value, option_span(option))
        elif quantity.options and not self.defaults_apply:
            return QuantityValue(UNKNOWN)
        compute = self.framework.compiled.computed.get(name)
        if compute is None:
            return QuantityValue(UNKNOWN if quantity.options and self.unseen else None)
        used: list[QuantityValue] = []
        outer = self.used, self.proving
        self.used, self.proving = used if self._explains else None, False
        result = compute(self)
        self.used, self.proving = outer
        if not used:
            return QuantityValue(result)
        span = next((one.span for one in used if one.span), None)
        labels = tuple(label for one in used for label in one.labels)
        return QuantityValue(
            result, span, labels, tuple(caveat for one in used for caveat in one.caveats)
        )

    def _variable(self, name: str) -> QuantityValue:
        if (value := self.launch.environment.get(name)) is not None:
            return _value(name, value, next(iter(places(value)), None))
        words = [word.text or str(word) for stage in self.launch.stages for word in stage.words]
        unread = any(
            one.sourced and one.script is None and one.call.step is not Step.ENVIRONMENT
            for one in self.context.job.references
        )
        if unread or name in "\0".join(words):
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
        if not self._explains:
            return QuantityValue(total.number)
        if launcher.open_ended:
            caveats.append(f"unless further options reach {launcher.spec.id}")
        parts = [
            _value(title, one.value, one.span)
            for title, one in (
                ("the node count", topology.nodes),
                ("the process count per node", topology.processes_per_node),
                ("the process count", topology.world_size),
            )
            if one and one.given_by != "derived"
        ]
        caveats += [caveat for part in parts for caveat in part.caveats]
        labels = tuple(label for part in parts for label in part.labels)
        return QuantityValue(total.number, None, labels, tuple(caveats))

    def _masked_devices(self, launcher: Layer, caveats: list[str]) -> QuantityValue | None:
        """Told nothing else, deepspeed starts a process for each visible device."""
        mask = self.launch.environment.get("CUDA_VISIBLE_DEVICES", ())
        if launcher.spec.id != "deepspeed" or launcher.option("--include", "--exclude"):
            return None
        if not re.fullmatch(r"\d+(,\d+)*", text := constant(mask) or ""):
            return None
        given = _value("the device list", mask, None)
        return QuantityValue(text.count(",") + 1, None, given.labels, (*caveats, *given.caveats))


@lru_cache(maxsize=256)
def _matches(names: tuple[str, ...], patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def option_span(option: Option) -> Span | None:
    """With its value, where the two are written side by side in the command."""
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


@lru_cache(maxsize=64)  # the paths of a launch share most of their words
def _value(title: str, value: Value, span: Span | None) -> QuantityValue:
    typed = _typed(constant(value))
    caveats = tuple(f"unless the caller sets {name}" for name in _defaulted(value))
    labels = _label(next(iter(places(value)), span), f"{title} is {shown(typed)}")
    return QuantityValue(typed, span, labels, caveats)


def _label(span: Span | None, text: str) -> tuple[Label, ...]:
    return (Label(span, text),) if span else ()


def _defaulted(value: Value) -> Iterator[str]:
    """The inputs whose defaults went into a value."""
    for leaf in leaves(value):
        if span := leaf.span:
            before = span.source.text[max(0, span.start - 80) : span.start]
            if found := _DEFAULT_OF.search(before):
                yield f"${found[1]}"
        if isinstance(leaf, Text) and not leaf.verbatim:  # computed, so look at its operands
            for piece in (piece for read in leaf.via[:1] for piece in pieces(read.value)):
                test = piece.condition if isinstance(piece, Choice) else None
                if isinstance(test, Test) and test.default:
                    yield render(test.operands[0])


def _unseen_words(options: Sequence[Option]) -> list[Field]:
    """The words that may hold further options."""
    words: list[Field] = []
    for option in options:
        first = option.words[0]
        if option.name[:2] == "--" and len(option.words) < 3 and not option.words[-1].many:
            continue  # as most are
        if option.name in ("", "-u") and known_end(option.words[-1]).endswith(".py"):
            words.clear()  # they were for a wrapper that no pack describes
        elif option.kind == "unknown" or (option.kind == "positional" and not first.known_start):
            # What is cut out of an argument, as by `${arg#*=}`, is a value.
            if first.many or not all(isinstance(piece, Operation) for piece in first.value):
                words.append(first)
        else:
            # A lone word after a flag is its value, but an array there holds more than that.
            words += [word for word in option.words[1:] if word.many]
    return words


def _from_caller(word: Field) -> bool:
    symbols = (leaf for leaf in leaves(word.value) if isinstance(leaf, Symbol))
    return all(one.origin in (Origin.ARGUMENT, Origin.ENVIRONMENT) for one in symbols)
