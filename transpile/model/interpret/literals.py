"""The script's own text as values, each run with the place where it is written."""

import re

from transpile.emit.python.runtime.patterns import literal
from transpile.model.interpret.shell import Shell
from transpile.model.ir.shapes import blurred, choose, fresh
from transpile.model.ir.values import Choice, Piece, Text, Value
from transpile.syntax import nodes
from transpile.syntax.source import Span

_RUN = re.compile(r'(?s)\\\n|\\(?=[$`"\\])(?P<escaped>.)|\\?[^\\]+|\\')


def literal_value(shell: Shell, part: nodes.Literal | nodes.Quoted) -> Value:
    if shell.proving and not shell.built:
        return (Text(part.text),)
    value = shell.literals.get(part)
    if value is None:
        text, span = part.text, part.span
        if span.end - span.start == len(text):
            value = (Text(text, span),)
        else:
            value = _aligned(text, span, isinstance(part, nodes.Quoted))
        if shell.built and (built := shell.built.get(span.source)):
            value = tuple(
                piece for run in value if isinstance(run, Text) for piece in built.value(run)
            )
        shell.literals[part] = value
    return value


def _aligned(text: str, span: Span, quoted: bool) -> Value:
    """Text as runs that stand just so in the source, between its quotes and escapes."""
    raw = span.text
    if quoted and raw[1:-1] == text:
        return (Text(text, Span(span.source, span.start + 1, span.end - 1)),)
    runs: list[Piece] = []
    done = 0
    for run in _RUN.finditer(raw):
        start = run.start() + (run["escaped"] is not None)
        chunk = raw[start : run.end()] if run[0] != "\\\n" else ""
        if not text.startswith(chunk, done):
            break
        if chunk:
            runs.append(Text(chunk, Span(span.source, span.start + start, span.start + run.end())))
            done += len(chunk)
    return tuple(runs) if done == len(text) and runs else (Text(text, span),)


def escaped(value: Value, regex: bool) -> Value:
    """The pattern, or regular expression, that matches just this value."""
    escape = (lambda text: re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", text)) if regex else literal
    result: list[Piece] = []
    for piece in value:
        if isinstance(piece, Text):
            result.append(Text(escape(piece.text), piece.span, piece.via))
        elif isinstance(piece, Choice):
            arms = escaped(piece.then, regex), escaped(piece.otherwise, regex)
            result += choose(piece.condition, *arms)
        elif any(escape(text) != text for text in piece.shape.constants or ()):
            result.append(fresh("...", blurred(piece.shape)))
        else:
            result.append(piece)
    return tuple(result)
