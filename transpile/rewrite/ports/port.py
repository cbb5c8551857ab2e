"""What every port has in common: its plan, and the marks that it leaves for a person."""

from __future__ import annotations

import textwrap
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from transpile.diagnostics import Diagnostic
from transpile.rewrite.edits import Edit, Fix, Rule
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children

MARK = "# port:"
_WIDTH = 100


@dataclass(frozen=True)
class Port:
    """The plan for one script. Planning raises ScriptError to refuse."""

    rules: tuple[Rule, ...] = ()
    notes: tuple[Diagnostic, ...] = ()  # such as the evidence for the source
    start: str = ""  # the new way to start the job, if that changes
    # Variables that the script read from outside, and those that it reads in their place.
    renamed_inputs: Mapping[str, str] = field(default_factory=dict)


def statement_at(script: nodes.Script, span: Span) -> nodes.Node | None:
    """The innermost statement around a span that begins a line, so that a comment fits above."""
    found: nodes.Node | None = None
    node: nodes.Node | None = script
    while node is not None and not isinstance(node, nodes.Word | nodes.Heredoc):
        inner = next((one for one in _near(node, span) if one.span.contains(span)), None)
        if isinstance(node, nodes.Block) and inner and _begins_line(inner.span):
            found = inner
        node = inner
    return found


def _near(node: nodes.Node, span: Span) -> Sequence[nodes.Node]:
    """The children that may hold the span."""
    if not isinstance(node, nodes.Block):
        return children(node)
    after = bisect_right(node.commands, span.start, key=_start)
    return node.commands[max(0, after - 2) : after]


def _start(node: nodes.Node) -> int:
    return node.span.start


def _begins_line(span: Span) -> bool:
    above = span.source.line_text(span.line - 1) if span.line > 1 else ""
    continued = above.endswith("\\") and not above.lstrip().startswith("#")
    return not continued and not span.source.line_text(span.line)[: span.column - 1].strip()


def _comment(text: str, indent: str) -> str:
    lines = textwrap.wrap(
        text,
        max(40, _WIDTH - len(indent) - len(MARK)),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "".join(f"{MARK} {line}\n{indent}" for line in lines)


def remark(script: nodes.Script, span: Span, text: str) -> Edit | None:
    """A comment above the statement at `span`; None if it is there already."""
    holder = statement_at(script, span)
    source = script.source
    line = (holder.span if holder else span).line
    if holder is None:  # such as a scheduler line or a here-document
        commands = script.body.commands
        before = reversed(range(bisect_right(commands, span.start, key=_start)))
        earlier = (commands[at].span.line for at in before if _begins_line(commands[at].span))
        line = line if span.text.startswith("#") else next(earlier, line)
    above: list[str] = []
    while len(above) + 1 < line:
        previous = source.line_text(line - len(above) - 1).strip()
        if not previous.startswith(MARK):
            break
        above.insert(0, previous.removeprefix(MARK))
    if "".join(text.split()) in "".join("".join(above).split()):
        return None
    own = source.line_text(line)
    indent = own[: len(own) - len(own.lstrip())]
    start = source.line_start(line) + len(indent)
    return Edit(Span(source, start, start), _comment(text, indent))


def needs_a_person(script: nodes.Script, span: Span, rule: str, reason: str) -> list[Fix]:
    """List something that the port cannot decide, and mark it. A second port finds the mark."""
    edit = remark(script, span, f"TODO {reason}")
    return (
        [Fix(rule, (edit,), reason, safe=False, at=span, effect="needs a person")] if edit else []
    )
