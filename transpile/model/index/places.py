"""Finds the nodes at a place in a script's text."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import children


def path_to(script: n.Script, span: Span) -> list[n.Node]:
    """The nodes around a span, from the script down to the innermost."""
    path: list[n.Node] = [script]
    while inner := [one for one in _candidates(path[-1], span) if one.span.contains(span)]:
        path.append(inner[0])
    return path


def _candidates(node: n.Node, span: Span) -> Sequence[n.Node]:
    """The children that may hold the span. A block can have thousands."""
    if not isinstance(node, n.Block):
        return children(node)
    after = bisect_right(node.commands, span.start, key=lambda one: one.span.start)
    return node.commands[max(0, after - 2) : after]


def statement_at(script: n.Script, span: Span) -> n.Node | None:
    """The innermost statement around a span that begins a line, so that a comment fits above."""
    found = None
    for holder, node in pairwise(path_to(script, span)):
        if isinstance(holder, n.Word | n.Heredoc):
            break
        if isinstance(holder, n.Block) and _begins_line(node.span):
            found = node
    return found


def _begins_line(span: Span) -> bool:
    above = span.source.line_text(span.line - 1) if span.line > 1 else ""
    continued = above.endswith("\\") and not above.lstrip().startswith("#")
    return not continued and span.column - 1 == len(span.margin)
