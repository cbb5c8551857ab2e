"""Where a job names its programs, and whose options may come in any order."""

from collections.abc import Iterable
from itertools import pairwise

from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.launch.layers import Program
from transpile.model.launch.options import base_name
from transpile.syntax import nodes as n
from transpile.syntax.source import Span


class Programs:
    """Launchers, Python programs and those that a pack lists take named options in any order."""

    def __init__(self, job: Job) -> None:
        self._source = job.script.source
        self._marks: dict[Span, bool] = {}  # may the options behind it be reordered?
        self.unordered_variables: set[str] = set()
        self.names: set[tuple[str, ...]] = set()  # each program, behind its launchers
        self.texts = _text_variables(job)
        for launch in launches(job, environment=False, every_path=False):
            if launch.stages[0].call.outermost.span.source is not self._source:
                continue
            self.names.add(_names(launch))
            for stage in launch.stages:
                for layer in stage.layers:
                    is_free = layer.spec.role == "launcher"
                    self._mark(layer.command, is_free)
                    if is_free:
                        words = [word for option in layer.options for word in option.words]
                        self.unordered_variables |= _variables(words)
                if program := stage.program:
                    is_free = _takes_any_order(program, job)
                    self._mark([program.word], is_free)
                    if is_free:
                        self.unordered_variables |= _variables(program.arguments)
        for call in job.calls:  # a list may serve a second program, which cares
            if call.starts_program and not any(map(self._is_free_program, call.words)):
                self.unordered_variables -= _variables(call.words)

    def _is_free_program(self, word: ir.Field) -> bool:
        spans = (piece.span for piece in ir.leaves(word.value) if piece.span)
        return (base_name(word) or "").endswith(".py") or any(map(self._marks.get, spans))

    def _mark(self, words: Iterable[ir.Field], is_free: bool) -> None:
        for word in words:
            spans = [piece.span for piece in ir.leaves(word.value)][-1:]
            reads = [read for piece in word.value[-1:] for read in piece.via]
            # A variable that holds other words too is no program's name.
            spans += [one.span for one in reads if not _has_blank(one.value)]
            self._marks |= {one: is_free for one in spans if one and one.source is self._source}

    def frees_options(self, token: n.Word) -> bool | None:
        """None unless the word names a program."""
        found = [is_free for span, is_free in self._marks.items() if _meets(span, token.span)]
        return all(found) if found else None


def _has_blank(value: ir.Value) -> bool:
    texts = (piece.text for piece in ir.outer_leaves(value) if isinstance(piece, ir.Text))
    return any(" " in text.strip() or text.isspace() for text in texts)


def _meets(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def _variables(words: Iterable[ir.Field]) -> set[str]:
    return {read.name for word in words if word.text for read in word.via}


def _text_variables(job: Job) -> set[str]:
    """Those that reach a program as one text: in its environment, or for its shell."""
    values = {write.value for write in job.writes if write.exported is not ir.NEVER}
    for call in job.calls:
        values |= {word.value for flag, word in pairwise(call.words) if flag.text in ("-c", "-lc")}
    exported = {write.name for write in job.writes if write.exported is not ir.NEVER}
    exported |= {name for call in job.calls for name in call.exports}
    pieces = [piece for value in values for piece in ir.pieces(value)]
    return exported | {read.name for piece in pieces for read in piece.via}


def _takes_any_order(program: Program, job: Job) -> bool:
    is_listed = (base_name(program.word) or "") in job.rules.programs
    return program.is_python or is_listed


def _names(launch: Launch) -> tuple[str, ...]:
    """A script that it starts counts as its program, whatever that script starts in turn."""
    launchers = [str(one.command[0]).rpartition("/")[2] for one in launch.launchers]
    outer = launch.stages[0]
    program = launch.program if launch.span.source is outer.call.span.source else outer.program
    if program is None or program.kind in ("code", "text"):
        return (*launchers, "")
    name = base_name(program.word) or program.name
    first = program.arguments[0].text or "" if program.arguments else ""
    has_subcommand = program.kind == "command" and first.isalpha()  # as in `swift sft`
    return (*launchers, f"{first}_{name}" if has_subcommand else name)
