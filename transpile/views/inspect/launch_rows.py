"""One launch as rows: its topology, its environment, and its command with one option a line."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from transpile.model.files.launch_settings import LaunchSettings
from transpile.model.files.named_settings import shown_lines
from transpile.model.ir.values import Choice, Field, Read, Text, Value
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, Stage
from transpile.model.launch.options import Option
from transpile.model.launch.passed_environment import passed_variables
from transpile.model.launch.topology import Setting, Topology
from transpile.syntax.source import Source, Span
from transpile.views.inspect.secret_masking import Masker

_NEEDS_QUOTES = re.compile(r"""[\s"';&|<>()]""")
_COUNT = re.compile(r"\d+([:-]\d+)?")  # or a range
_PLURALS = {"node": "nodes", "process": "processes", "rank": "ranks"}
ONE_PROCESS = "1 process, on the first node"


@dataclass(frozen=True, slots=True)
class LaunchRow:
    section: str
    name: str  # rows of one name are alternatives, and stay together
    text: str
    source: str = ""  # the variables that set it
    words: tuple[Field, ...] = ()  # the words of the command that it shows
    variables: tuple[str, ...] = ()  # the exports that it shows
    values: tuple[Value, ...] = ()  # and what the script writes into a settings file for it
    is_command: bool = False  # it names a launcher, a wrapper or the program


def place(span: Span, main: Source) -> str:
    return f"line {span.line}" if span.source is main else f"{span.source.name}:{span.line}"


def quoted(shown: str, value: Value) -> str:
    """Quotes show where a word ends. Unknown pieces keep their look of `$NAME`."""
    literal = "".join(piece.text for piece in value if isinstance(piece, Text))
    mark = "'" if '"' in literal else '"'
    return mark + shown + mark if not shown or _NEEDS_QUOTES.search(literal) else shown


def counts(topology: Topology, shown: Callable[[Setting], str] = str) -> str:
    """Such as "2 nodes x 8 processes = 16 ranks"."""
    given = {
        "node": topology.nodes,
        "process": topology.processes_per_node,
        "rank": topology.world_size,
    }
    odd = {
        unit: f'"{one.text}"' if one.text else "empty"
        for unit, one in given.items()
        if one and one.text is not None and not _COUNT.fullmatch(one.text)
    }
    texts = {
        unit: f"{shown(one)} {unit if one.number == 1 else _PLURALS[unit]}"
        for unit, one in given.items()
        # A formula that follows from the other two counts would only repeat them.
        if one and unit not in odd and (one.number is not None or one.given_by != "derived")
    }
    nodes, each, total = map(texts.get, given)
    if nodes and each:
        parts = [f"{nodes} x {each}" + (f" = {total}" if total else "")]
    elif total and nodes:
        parts = [f"{total} on {nodes}"]
    else:
        parts = list(filter(None, (total, nodes, each and f"{each} per node")))
    parts += [f"the {unit} count is {text}" for unit, text in odd.items()]
    return ", ".join(parts)


class LaunchRows:
    def __init__(self, job: Job, masker: Masker) -> None:
        self.job = job
        self.masker = masker
        self.settings = cache(partial(LaunchSettings, job))
        self.main = job.script.source
        self._read_on_line = cache(self._values_read_on_line)

    def of(self, launch: Launch) -> list[LaunchRow]:
        rows = [*self._topology(launch), *self._batch_sizes(launch)]
        passed = [one for layer in launch.layers for one in passed_variables(layer)]
        for name, value in launch.environment.items():
            shown = self.masker.value(value)
            text = f"{name}={quoted(shown, value)}"
            words = tuple(word for one in passed if one.name == name for word in one.option.words)
            rows.append(LaunchRow("Environment", name, text, words=words, variables=(name,)))
        if (folder := self.masker.value(launch.variant.folder)) != "$PWD":
            rows.append(LaunchRow("Folder", "folder", folder))
        for stage in launch.stages:
            rows += self._command(stage, followed=stage is not launch.stages[-1])
        return rows

    def _topology(self, launch: Launch) -> Iterator[LaunchRow]:
        if launch.topology.world_size and not launch.launcher:
            yield LaunchRow("Topology", "counts", ONE_PROCESS)
        for layer in launch.launchers:
            if layer.spec.starts == "job":
                continue
            topology = self.settings(launch).topology_of(layer)
            label = f"{layer.spec.id}: " if len(launch.launchers) > 1 else ""
            sizes = (topology.nodes, topology.processes_per_node, topology.world_size)
            text = counts(topology) or "the script does not say how many ranks"
            yield self._setting_row(launch, f"{label}counts", label + text, sizes)
            if layer is not launch.launcher:
                continue
            for concept, setting in topology.settings().items():
                if setting not in sizes:
                    name = concept.replace("_", " ")
                    text = f"{name}: {setting}" if str(setting) else f"the {name} is empty"
                    yield self._setting_row(launch, name, text, [setting])

    def _setting_row(
        self, launch: Launch, name: str, text: str, settings: Sequence[Setting | None]
    ) -> LaunchRow:
        files = self.settings(launch)
        options = [one.option for one in settings if one and one.option]
        options += [named.option for named in files.named if files.lines_of(*settings)]
        return LaunchRow(
            "Topology",
            name,
            self.masker.text(text),
            self.masker.text(shown_lines(files.lines_of(*settings))),
            words=tuple(word for option in options for word in option.words),
            variables=tuple(one.given_by for one in settings if one and not one.option),
        )

    def _batch_sizes(self, launch: Launch) -> Iterator[LaunchRow]:
        for named in self.settings(launch).named:
            for key, entry in named.batch_sizes.items():
                span, line = named.place(entry.key_at)
                source = str(line) if line else place(span, self.main) if span else ""
                text = f"{key}: {self.masker.value(named.value_of(entry))}"
                yield LaunchRow(
                    "Batch sizes",
                    key,
                    text,
                    self.masker.text(source),
                    words=named.option.words,
                    values=self._read_on_line(span) if span else (),
                )

    def _values_read_on_line(self, span: Span) -> tuple[Value, ...]:
        reads = (read for read in self.job.reads if read.span.source is span.source)
        return tuple(read.value for read in reads if read.span.line == span.line)

    def _command(self, stage: Stage, followed: bool) -> Iterator[LaunchRow]:
        # An interpreter shares a line with what it runs: `python -u train.py`.
        line: list[Field] = []
        for layer in stage.layers:
            line += (word for word in layer.command if word in stage.words and word not in line)
            options = [option for option in layer.options if not option.shares_word]
            if layer.spec.role == "interpreter":
                line += (word for option in options for word in option.words)
                continue
            yield self._words_row(layer.spec.id, line)
            line = []
            yield from map(self._option_row, options)
        program = stage.program
        if program is None:
            yield self._words_row("program", line, "(no program)")
        elif program.kind == "text" and followed:
            yield self._words_row("program", line, '"...", which runs')
        else:
            if program.word in stage.words and program.word not in line:
                line.append(program.word)
            yield self._words_row("program", line)
            yield from map(self._option_row, program.options)
            if followed:
                yield LaunchRow("Command", "runs", "which runs")

    def _words_row(self, name: str, words: Sequence[Field], closing: str = "") -> LaunchRow:
        shown = [quoted(self.masker.value(word.value), word.value) for word in words]
        text = " ".join([*shown, closing]).strip()
        return LaunchRow("Command", name, text, words=tuple(words), is_command=True)

    def _option_row(self, option: Option) -> LaunchRow:
        shown = zip(self.masker.words(option), option.words, strict=True)
        text = " ".join(quoted(text, word.value) for text, word in shown)
        return LaunchRow("Command", option.name, f"  {text}", self._source(option), option.words)

    def _source(self, option: Option) -> str:
        """The variables in an option's values, less those that hold the whole option."""
        first = option.words[0].value[:1]
        shared = set(first[0].via) if first and option.spelling else set()
        found: dict[str, str] = {}
        for value in option.values:
            for piece in value.value:
                own = [read for read in piece.via if read not in shared]
                span = None if isinstance(piece, Choice) else piece.span
                if own and own[-1].writes:
                    found.setdefault(own[-1].name, self._written(own, span))
        return ", ".join(f"{name}{where}" for name, where in list(found.items())[:3])

    def _written(self, reads: Sequence[Read], origin: Span | None) -> str:
        spans = [write.span for write in reads[-1].writes.values()]
        inner = reads[-2].span if len(reads) > 1 else origin
        if len(spans) > 1:
            spans = [span for span in spans if inner and span.contains(inner)]
        return f" ({place(spans[0], self.main)})" if spans else ""
