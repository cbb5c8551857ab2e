"""One launch as a framework would see it: the values of its quantities, and where each is set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from transpile.lint.checks.frameworks._config import HOLE, Config, read_config
from transpile.lint.finding import Label
from transpile.lint.subject import Subject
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
class Reading:
    value: object
    span: Span | None = None  # where the program is given it
    labels: tuple[Label, ...] = ()
    doubts: tuple[str, ...] = ()  # clauses such as "unless the caller sets TP"


def program_name(program: Program) -> str:
    return base_name(program.word) or program.name


class Scene:
    def __init__(
        self,
        subject: Subject,
        launch: Launch,
        program: Program,
        options: dict[str, Option],
        framework: Framework,
    ) -> None:
        self.subject, self.launch, self.program = subject, launch, program
        self.options, self.framework = options, framework
        self.unseen = _unseen_words(program.options)
        # What the caller may add is taken to be empty. A file that we cannot read is not.
        self.defaults_apply = all(map(_from_caller, self.unseen)) and not any(
            name in options for name in framework.elsewhere
        )
        self._hides_options = bool(self.unseen) or not self.defaults_apply
        self.proving = False  # whether an option must be seen to be absent, or may be assumed so
        self.used: list[Reading] | None = None  # if a list, it gathers what is read
        self._names = " ".join(options)
        self._readings: dict[str, Reading] = {}
        self._explains = False  # whether readings have places and doubts, which take most time

    def explain(self) -> None:
        """From now on, readings say where their values come from."""
        if not self._explains:
            self._explains = True
            self._readings.clear()

    def quantity(self, name: str) -> object:
        reading = self._readings.get(name) or self.reading(name)
        if self.used is not None:
            self.used.append(reading)
        return reading.value

    def reading(self, name: str) -> Reading:
        if name not in self._readings:
            self._readings[name] = self._world() if name == WORLD else self._read(name)
        return self._readings[name]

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
                        self.used.append(Reading(True, span, _label(span, f"{name} is given here")))
                    return True
        return answer

    def _matching(self, pattern: str) -> list[str]:
        plain = pattern.split("*") if "[" not in pattern and "?" not in pattern else ()
        possible = all([part in self._names for part in plain])
        return matching(self.options, pattern) if possible else []

    def _read(self, name: str) -> Reading:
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
                return Reading(_typed(option.text if option.values else ""))
            value = option.value.value if option.value else ()
            return _reading(quantity.title, value, option_span(option))
        elif quantity.options and not self.defaults_apply:
            return Reading(UNKNOWN)
        compute = self.framework.compiled.computed.get(name)
        if compute is None:
            return Reading(UNKNOWN if quantity.options and self.unseen else None)
        used: list[Reading] = []
        outer = self.used, self.proving
        self.used, self.proving = used if self._explains else None, False
        result = compute(self)
        self.used, self.proving = outer
        if not used:
            return Reading(result)
        span = next((one.span for one in used if one.span), None)
        labels = tuple(label for one in used for label in one.labels)
        return Reading(result, span, labels, tuple(doubt for one in used for doubt in one.doubts))

    def _variable(self, name: str) -> Reading:
        if (value := self.launch.environment.get(name)) is not None:
            return _reading(name, value, next(iter(places(value)), None))
        words = [word.text or str(word) for stage in self.launch.stages for word in stage.words]
        unread = any(
            one.sourced and one.script is None and one.call.step is not Step.ENVIRONMENT
            for one in self.subject.job.references
        )
        if unread or name in "\0".join(words):
            return Reading(UNKNOWN)
        return Reading(None, doubts=(f"unless the caller exports {name}",))

    @cached_property
    def _config(self) -> tuple[Config, Option] | None:
        for name in self.framework.config:
            if (option := self.options.get(name)) and option.value:
                config = read_config(self.subject.job, self.launch, option.value)
                return (config, option) if config else None
        return None

    def _configured(self, quantity: Quantity) -> Reading | None:
        if self._config is None:
            return Reading(UNKNOWN)
        config, option = self._config
        if quantity.key not in config.values:
            return None if config.complete else Reading(UNKNOWN)
        text, span = config.values[quantity.key]
        value = UNKNOWN if HOLE in text else _typed(text)
        labels = _label(span, f"{quantity.title} is {shown(value)}")
        doubts = (config.doubt,) if config.doubt else ()
        return Reading(value, span or option_span(option), labels, doubts)

    def _world(self) -> Reading:
        launcher, topology = self.launch.launcher, self.launch.topology
        if launcher is None or launcher.spec.starts != "rank":
            return Reading(UNKNOWN)
        total, doubts = topology.world_size, []
        counted_by_hosts = launcher.started == "job" and "world_size" not in launcher.spec.topology
        if counted_by_hosts and not (topology.nodes or topology.host_file or launcher.open_ended):
            total, doubts = topology.processes_per_node, ["unless a default host file adds nodes"]
            if total is None and (masked := self._masked_devices(launcher, doubts)):
                return masked
        if total is None or not total.number:
            return Reading(UNKNOWN)
        if not self._explains:
            return Reading(total.number)
        if launcher.open_ended:
            doubts.append(f"unless further options reach {launcher.spec.id}")
        parts = [
            _reading(title, one.value, one.span)
            for title, one in (
                ("the node count", topology.nodes),
                ("the process count per node", topology.processes_per_node),
                ("the process count", topology.world_size),
            )
            if one and one.given_by != "derived"
        ]
        doubts += [doubt for part in parts for doubt in part.doubts]
        labels = tuple(label for part in parts for label in part.labels)
        return Reading(total.number, None, labels, tuple(doubts))

    def _masked_devices(self, launcher: Layer, doubts: list[str]) -> Reading | None:
        """Told nothing else, deepspeed starts a process for each visible device."""
        mask = self.launch.environment.get("CUDA_VISIBLE_DEVICES", ())
        if launcher.spec.id != "deepspeed" or launcher.option("--include", "--exclude"):
            return None
        if not re.fullmatch(r"\d+(,\d+)*", text := constant(mask) or ""):
            return None
        given = _reading("the device list", mask, None)
        return Reading(text.count(",") + 1, None, given.labels, (*doubts, *given.doubts))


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
def _reading(title: str, value: Value, span: Span | None) -> Reading:
    typed = _typed(constant(value))
    doubts = tuple(f"unless the caller sets {name}" for name in _defaulted(value))
    labels = _label(next(iter(places(value)), span), f"{title} is {shown(typed)}")
    return Reading(typed, span, labels, doubts)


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
