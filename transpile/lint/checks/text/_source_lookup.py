"""Where a piece of text stands, and whether it is code or prose."""

from __future__ import annotations

import re

from transpile.lint.context import LintContext
from transpile.model.ir.values import Field
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name

_PROSE_COMMAND = re.compile(
    r"(?i)echo|printf|read|[ef]?grep|sed|g?awk|tr|cut|jq|:|die|fail|"
    r"\w*(log|info|warn|warning|error|usage|print|msg|message)(_\w+)?"
)
_OPTION = re.compile(r"(?:^|[\s\"'])(?:--[A-Za-z]|\+*[A-Za-z_]\w*\.[\w.]+=)")


def span_of(context: LintContext, found: re.Match[str]) -> Span:
    return Span(context.source, *found.span())


def literal_at(context: LintContext, offset: int) -> nodes.Literal | nodes.Quoted | None:
    """The text of a word that holds an offset; None in comments and here-documents."""
    for kind in (nodes.Literal, nodes.Quoted):
        for node in context.nodes_of(kind):
            if node.span.start <= offset < node.span.end:
                assert isinstance(node, nodes.Literal | nodes.Quoted)
                return None if isinstance(context.parents[node], nodes.Heredoc) else node
    return None


def command_of(context: LintContext, node: nodes.Node) -> nodes.Simple | nodes.Declaration | None:
    """The command that a node is a part of; None in a test, a pattern or a here-document."""
    while not isinstance(node, nodes.Block | nodes.Heredoc | nodes.Script):
        if isinstance(node, nodes.Simple | nodes.Declaration):
            return node
        node = context.parents[node]
    return None


def is_message(command: nodes.Node | None) -> bool:
    """Whether a command's words are mere text, to be shown or searched."""
    name = command_name(command) if isinstance(command, nodes.Simple) else None
    return bool(name and _PROSE_COMMAND.fullmatch(name))


def holds_options(text: str) -> bool:
    return _OPTION.search(text) is not None and "usage" not in text.lower()


def word_span(context: LintContext, word: Field) -> Span | None:
    """Where the linted file spells a word, or else where it uses it."""
    spans = (word.span, word.word.span if word.word else None)
    return next((span for span in spans if span and span.source is context.source), None)
