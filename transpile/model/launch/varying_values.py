"""The parts of a value that would come out differently on another node, or a moment later."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from transpile.model.ir import values as ir
from transpile.model.job import Call, Job
from transpile.model.launch.options import base_name
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

# "scheduler" is an answer of Slurm's, and "unknown" the output of a program that may be anything.
Kind = Literal["scheduler", "host", "random", "time", "unknown"]

_VARIABLES: dict[Kind, tuple[str, ...]] = {
    "host": ("HOSTNAME",),
    "random": ("RANDOM", "SRANDOM", "$", "BASHPID", "PPID"),
    "time": ("SECONDS", "EPOCHSECONDS", "EPOCHREALTIME"),
}
_COMMANDS: dict[Kind, tuple[str, ...]] = {
    "scheduler": ("scontrol", "squeue", "sinfo", "sacct"),
    "random": ("shuf", "mktemp", "uuidgen", "uuid", "mcookie", "jot", "ss", "netstat", "lsof"),
    "host": ("hostname", "hostnamectl", "hostid", "ip", "ifconfig"),
    "time": ("date",),
}
# In the words of any other command: a file that it reads, or code for Python.
_WORDS = {
    "random": re.compile(r"/dev/u?random|\brandom[./]|\buuid\d|getsockname|openssl rand|sort -R"),
    "host": re.compile(r"/(etc|kernel)/hostname|gethostname|getfqdn|platform\.node|uname -[na]"),
    "time": re.compile(r"datetime\.|\btime\.(time|strftime)|printf .*%\(.*\)T"),
}
# These print the same on nodes that are alike and share their files.
_STEADY = frozenset((
    "awk", "basename", "bc", "cat", "cd", "command", "cut", "dirname", "echo", "expr", "find",
    "getent", "git", "grep", "head", "id", "jq", "ls", "md5sum", "nproc", "nvidia-smi", "paste",
    "printf", "pwd", "readlink", "realpath", "rev", "sed", "seq", "sort", "tail", "tr", "uname",
    "uniq", "wc", "which", "whoami", "xargs",
))  # fmt: skip


@dataclass(frozen=True, slots=True)
class Varying:
    span: Span  # an expansion such as `$(hostname)` or `$RANDOM`, or a command that sets a variable
    kind: Kind
    commands: tuple[str, ...] = ()  # those that it runs


def varying_parts(
    job: Job, values: Iterable[ir.Value], conditions: Iterable[ir.Condition] = ()
) -> list[Varying]:
    """What the values are computed from, or chosen by, through any number of variables."""
    search = _VaryingSearch(job)
    for condition in conditions:
        search.add_condition(condition)
    for value in values:
        search.add(value)
    return search.run()


def scheduler_questions(job: Job) -> list[Call]:
    return [call for call in job.calls if _name(call) in _COMMANDS["scheduler"]]


def _name(call: Call) -> str:
    return (base_name(call.words[0]) or "") if call.words else ""


class _VaryingSearch:
    def __init__(self, job: Job, entered: frozenset[str] = frozenset()) -> None:
        self.job = job
        self.entered = entered  # the functions whose output is being searched
        self.pending: list[ir.Piece] = []
        self.seen: set[ir.Piece] = set()  # values share their parts

    def add(self, value: ir.Value) -> None:
        self.pending += [piece for piece in value if piece not in self.seen]
        self.seen.update(value)

    def add_condition(self, condition: ir.Condition) -> None:
        for test in ir.tests_in(condition):
            for operand in test.operands:
                self.add(operand)

    def run(self) -> list[Varying]:
        found: set[Varying] = set()
        while self.pending:
            piece = self.pending.pop()
            if isinstance(piece, ir.Choice):
                self.add_condition(piece.condition)
                self.add(piece.then + piece.otherwise)
            elif isinstance(piece, ir.Operation):
                for operand in piece.operands:
                    self.add(operand)
            elif isinstance(piece, ir.Symbol):
                found.update(self._of_symbol(piece))
        return sorted(found, key=lambda one: (one.span.source.name, one.span.start, -one.span.end))

    def _of_symbol(self, symbol: ir.Symbol) -> Iterator[Varying]:
        if symbol.origin is ir.Origin.SHELL and symbol.span:
            kinds = (kind for kind, names in _VARIABLES.items() if symbol.name in names)
            yield from (Varying(symbol.span, kind) for kind in kinds)
        elif symbol.origin is ir.Origin.OUTPUT and symbol.span:
            yield from self._of_output(symbol.span, symbol.name)
        elif symbol.origin is ir.Origin.UNKNOWN and symbol.via:
            for write in symbol.via[0].writes.values():
                self.add(write.value)
                yield from self._of_input(write)

    def _of_input(self, write: ir.Write) -> Iterator[Varying]:
        """A variable that `for`, `read`, `mapfile` or `printf -v` fills."""
        node = write.node
        given = (node.words or ()) if isinstance(node, nodes.For) else (node,)
        for part in given:
            self._add_reads(part.span)
            for inner in walk(part):
                if isinstance(inner, nodes.CommandSub | nodes.ProcessSub):
                    yield from self._of_output(inner.span, "")
        for call in self.job.calls:
            if call.node is node and _WORDS["time"].search(" ".join(map(str, call.words))):
                yield Varying(call.span, "time")

    def _add_reads(self, span: Span) -> None:
        for read in self.job.reads:
            if span.contains(read.span):
                self.add(read.value)

    def _of_output(self, span: Span, shown: str) -> Iterator[Varying]:
        captured = [call for call in self.job.calls if call.context.captured]
        named = set(shown.split()) - self.entered
        direct = [call for call in captured if span.contains(call.span)]
        called = [call for call in captured if named.intersection(call.context.functions)]
        calls = direct + called
        names = tuple(dict.fromkeys(map(_name, calls)))
        said = "\n".join([shown, *(" ".join(map(str, call.words)) for call in called)])
        kinds: list[Kind] = [kind for kind in _COMMANDS if set(_COMMANDS[kind]) & set(names)]
        kinds += [kind for kind in _COMMANDS if kind in _WORDS and _WORDS[kind].search(said)]
        if "srun" in names and "hostname" in shown.split():
            kinds.append("host")
        if called:
            inside = _VaryingSearch(self.job, self.entered | named)
            for call in called:
                for word in call.words:
                    inside.add(word.value)
            kinds += [one.kind for one in inside.run()]
        if not kinds:
            self._add_reads(span)
            kinds = ["unknown" for one in calls if not one.builtin and _name(one) not in _STEADY]
        if kinds:
            yield Varying(span, kinds[0], names)
