"""Places where a command ends although its author meant it to go on."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from transpile.lint.checks import LintContext
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name

_ARGUMENT = re.compile(r"--?[A-Za-z]|\+\+?[A-Za-z_][\w.@/-]*=|[A-Za-z_]\w*[./][\w./@-]*=")
_TAIL = re.compile(r'"?\$\{?(@|\*|\w+\[@\]|\w*(?i:args|opts|options|flags))|\S*\.py\b')
_STARTERS = ("srun", "mpirun", "mpiexec", "horovodrun", "numactl")
_VALUE = re.compile(r"[\d.e-]+|\S+\.(?:ya?ml|jsonl?|parquet|txt|pt|ckpt)")
_COMMENTED_OUT = re.compile(r"\s*\\\n([ \t]*#.*\\\n)+[ \t]*")
_BLANKS = " \t\u00a0\u3000"


class CutCommand(NamedTuple):
    before: nodes.Simple
    after: nodes.Simple  # what should have been more arguments
    gap: Span


def is_stray_argument(text: str) -> bool:
    """Whether a command's name is in truth an option or a Hydra override."""
    return _ARGUMENT.match(text) is not None


def escaped_blanks(context: LintContext) -> Iterator[tuple[nodes.Quoted, str]]:
    """Each backslash ahead of a blank or a `#`, with the rest of its line."""
    text = context.source.text
    for node in context.index.nodes_of(nodes.Quoted):
        if node.style == "\\" and node.text in _BLANKS + "#":
            yield node, text[node.span.start + 1 :].partition("\n")[0]


def cut_commands(context: LintContext) -> list[CutCommand]:
    """Neighbouring commands that were meant as one. Of several such pieces, the first pair."""
    found = []
    expanded = {
        call.node
        for call in context.job.calls
        if call.words
        and call.words[0].word in call.node.words[:1]
        and is_stray_argument(call.words[0].known_start)
    }
    for block in context.index.nodes_of(nodes.Block):
        stray = False
        for first, second in pairwise(block.commands):
            before, after = _edge(first, -1), _edge(second, 0)
            if before is None or after is None or command_name(before) == "exit":
                continue
            gap = Span(context.source, before.span.end, after.span.start)
            was_stray = stray
            stray = "\n" in gap.text and (after in expanded or _goes_on(before, after, gap.text))
            if stray and not was_stray:
                found.append(CutCommand(before, after, gap))
    return found


def _edge(command: nodes.Command, end: int) -> nodes.Simple | None:
    """The first (0) or last (-1) simple command of a pipeline or a chain."""
    while not isinstance(command, nodes.Simple):
        if isinstance(command, nodes.Pipeline | nodes.AndOr) and command.commands:
            command = command.commands[end]
        elif isinstance(command, nodes.Background) and end == 0:
            command = command.command
        else:
            return None
    return command


def _starts_python(command: nodes.Simple) -> bool:
    return any(word.span.text.endswith(".py") for word in command.words[1:])


def _goes_on(before: nodes.Simple, after: nodes.Simple, gap: str) -> bool:
    """Whether the second command looks like the rest of the first."""
    if after.words and is_stray_argument(written_text(after.words[0])):
        return True
    commented_out = "#" in gap and _COMMENTED_OUT.fullmatch(gap) is not None
    if not before.words:  # assignments that were to be a prefix
        return commented_out and bool(after.words)
    if gap.endswith("\n") or re.search(r"\n\s*\n", gap):
        return False  # it is not laid out as a continuation
    line = before.span.source.line_text(before.span.line)
    if after.span.column - 1 <= len(line) - len(line.lstrip()):
        return False
    name = after.words[0].span.text if after.words else ""
    if commented_out or re.fullmatch(r"[\w-]+\.py", name):
        return True
    if command_name(before) in _STARTERS and re.fullmatch(r"python[\d.]*|torchrun", name):
        return True
    flag = re.fullmatch(r"--[\w-]+", before.words[-1].span.text)
    if flag and len(after.words) == 1 and _VALUE.fullmatch(name) and _starts_python(before):
        return True
    keys = [] if name else [one.name for one in after.assignments]
    if keys and _starts_python(before) and not any(map(str.isupper, keys)):
        return True  # overrides with plain keys
    if "\\\n" not in before.span.text and "\\" not in gap:
        return False
    if any(one.name.isupper() for one in after.assignments):
        return False
    return not name or _TAIL.match(name) is not None
