"""Turns backticks into `$( )`."""

import re
from collections.abc import Iterator

from transpile.diagnostics import ScriptError
from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def replace_backticks(job: Job) -> Iterator[Fix]:
    for node in job.index.nodes_of(nodes.CommandSub):
        # Backticks inside others lose their escapes now, and follow in the next pass.
        if node.backticks and not job.index.in_backticks(node):
            quoted = isinstance(job.index.parents[node], nodes.DoubleQuoted)
            if text := _with_parentheses(node, quoted):
                reason = "Backticks become `$( )`, which nests and quotes."
                yield Fix("clean/backticks", (Edit(node.span, text),), reason)


def _with_parentheses(old: nodes.CommandSub, quoted: bool) -> str | None:
    """None where the new form would be read differently, as when it ends in a comment."""
    span = old.span
    if span.source.text.endswith("$", 0, span.start):
        return None
    escapable = '$`\\"' if quoted else "$`\\"
    body = _ESCAPE.sub(lambda found: found[1 if found[1] in escapable else 0], span.text[1:-1])
    text = f"$( {body} )" if body.startswith("(") else f"$({body})"
    try:
        script = parse_text(text)
    except ScriptError:
        return None
    new = next((node for node in walk(script) if isinstance(node, nodes.CommandSub)), None)
    if new is None or new.span.text != text or _reading(new) != _reading(old):
        return None
    return None if any(isinstance(node, nodes.Heredoc) for node in walk(old)) else text


def _reading(substitution: nodes.CommandSub) -> list[object]:
    return [
        node.text if isinstance(node, nodes.Literal | nodes.Quoted) else type(node)
        for node in walk(substitution)
    ]
