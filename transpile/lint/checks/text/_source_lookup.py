"""Leads from a match in the script's text to its node, so that comments and prose are ignored."""

import re

from transpile.lint.checks import LintContext
from transpile.syntax import nodes
from transpile.syntax.source import Span

_OPTION = re.compile(r"(?:^|[\s\"'])(?:--[A-Za-z]|\+*[A-Za-z_]\w*\.[\w.]+=)")


def span_of(context: LintContext, found: re.Match[str]) -> Span:
    return Span(context.source, *found.span())


def literal_at(context: LintContext, offset: int) -> nodes.Literal | nodes.Quoted | None:
    """The text of a word that holds an offset; None in comments and here-documents."""
    index = context.index
    texts: list[nodes.Literal | nodes.Quoted]
    texts = [*index.nodes_of(nodes.Literal), *index.nodes_of(nodes.Quoted)]
    for node in texts:
        if node.span.start <= offset < node.span.end:
            return None if isinstance(index.parents[node], nodes.Heredoc) else node
    return None


def command_of(context: LintContext, node: nodes.Node) -> nodes.Simple | nodes.Declaration | None:
    """The command that a node is a part of; None in a test, a pattern or a here-document."""
    while not isinstance(node, nodes.Block | nodes.Heredoc | nodes.Script):
        if isinstance(node, nodes.Simple | nodes.Declaration):
            return node
        node = context.index.parents[node]
    return None


def holds_options(text: str) -> bool:
    return _OPTION.search(text) is not None and "usage" not in text.lower()
