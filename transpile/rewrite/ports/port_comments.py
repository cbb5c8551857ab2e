"""The `# port:` comments that a port leaves in a script."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from transpile.model.index.places import statement_at
from transpile.model.ir.values import Field, with_holes
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.source import Span

MARK = "# port:"
_WIDTH = 100


class PortComment(NamedTuple):
    rule: str
    span: Span
    reason: str
    todo: bool = True  # a person has to act; otherwise it tells what was dropped


def comment_fixes(script: nodes.Script, comments: Iterable[PortComment]) -> Iterator[Fix]:
    """One fix for each statement and rule. A comment that is there already gives none."""
    groups: dict[tuple[int, str], list[tuple[PortComment, Edit]]] = {}
    for one in comments:
        text = f"TODO {one.reason}" if one.todo else one.reason
        if edit := comment_above(script, one.span, text):
            groups.setdefault((edit.span.start, one.rule), []).append((one, edit))
    for group in groups.values():
        first, edits = group[0][0], tuple(edit for _, edit in group)
        reason = "; ".join(one.reason for one, _ in group)
        fix = Fix(first.rule, edits, reason, safe=False, at=first.span)
        yield replace(fix, effect="needs a person" if first.todo else "dropped")


def _comment(text: str, indent: str) -> str:
    lines = textwrap.wrap(
        text,
        max(40, _WIDTH - len(indent) - len(MARK)),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "".join(f"{MARK} {line}\n{indent}" for line in lines)


def comment_above(script: nodes.Script, span: Span, text: str) -> Edit | None:
    """A comment above the statement at `span`; None if it is there already."""
    is_comment = any(one.span == span for one in script.comments)
    holder = None if is_comment else statement_at(script, span)
    source = script.source
    line = (holder.span if holder else span).line
    if holder is None:  # such as a scheduler line or a here-document
        earlier = [one for one in script.body.commands if one.span.start <= span.start]
        lines = (one.span.line for one in reversed(earlier) if statement_at(script, one.span))
        line = line if span.text.startswith("#") else next(lines, line)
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


def script_name(word: Field) -> str:
    """A script's name, with a star for each part that is computed."""
    shown = with_holes(word.value, "*")
    return shown.rpartition("/")[2] if shown.strip("*") else str(word)
