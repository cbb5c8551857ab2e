"""Recognises what a script leaves for its user to edit."""

import re

from transpile.lint.context import LintContext
from transpile.syntax.source import Span

_ASKS_FOR_EDIT = re.compile(
    r"(?i)\b(change|modify|edit|adjust|fill|replace|specify|add the)\b|修改|填"
)
_MOST_LINES_ABOVE = 5


def asks_for_edit(context: LintContext, span: Span | None) -> bool:
    """Whether a comment on this line, or above it in its paragraph, tells the reader to edit."""
    if span is None or span.source is not context.source:
        return False
    first = span.line
    while (
        first > max(1, span.line - _MOST_LINES_ABOVE) and span.source.line_text(first - 1).strip()
    ):
        first -= 1
    nearby = (one for one in context.script.comments if first <= one.span.line <= span.line)
    return any(_ASKS_FOR_EDIT.search(one.text) for one in nearby)
