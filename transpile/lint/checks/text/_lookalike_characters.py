"""Characters that look like ASCII, in places where ASCII was meant."""

import re
from collections.abc import Iterator

from transpile.lint.checks import LintContext
from transpile.lint.checks.text._source_lookup import command_of, holds_options, literal_at, span_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes
from transpile.syntax.source import Span

_FOREIGN_LETTER = re.compile(r"(?![\x00-\x7f])[^\W\d]")


def lookalikes(context: LintContext, pattern: re.Pattern[str]) -> Iterator[list[Span]]:
    """The pattern's matches in code and directives, line by line. Prose is left alone."""
    if context.source.text.isascii():
        return
    lines: dict[int, list[Span]] = {}
    for found in pattern.finditer(context.source.text):
        span = span_of(context, found)
        if _in_directive(context, span) or _in_code(context, span):
            lines.setdefault(span.line, []).append(span)
    yield from lines.values()


def _in_directive(context: LintContext, span: Span) -> bool:
    return any(
        one.span.contains(span)
        and "#" not in context.source.text[one.span.start + 1 : span.start]
        and not _FOREIGN_LETTER.search(one.span.text)
        for one in context.job.directives
    )


def _in_code(context: LintContext, span: Span) -> bool:
    part = literal_at(context, span.start)
    command = command_of(context, part) if part else None
    if part is None or command is None or takes_prose(command):
        return False
    parent = context.index.parents[part]
    holder = context.index.parents[parent]
    if isinstance(holder, nodes.Param) and not holder.operator.endswith(("-", "=", "+")):
        return False  # a pattern, or the message of `${NAME:?}`
    if isinstance(part, nodes.Literal) and isinstance(parent, nodes.Word):
        quoting = span.text in "\u201c\u2018" and part.span.start == span.start
        return quoting or span.text.isspace() or not _FOREIGN_LETTER.search(part.text)
    text = parent.span.text if isinstance(parent, nodes.DoubleQuoted) else part.text
    if _FOREIGN_LETTER.search(text) or not re.search(r"[A-Za-z0-9]", text):
        return False
    if holds_options(re.sub("[\u2010-\u2015\u2212]+", "--", text)):
        return True
    return not re.search(r"\s|<.*>", text.strip())
