"""The owner's comments that a port would leave untrue."""

import re
from collections.abc import Iterator

from transpile.model.index.places import statement_at
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence, names_in
from transpile.rewrite.ports.port_comments import MARK
from transpile.syntax import nodes
from transpile.syntax.source import Span


def names_in_comments(context: PortContext) -> Iterator[Occurrence]:
    """Those in usage lines, notes and lines that are switched off, but not in a port's own."""
    last_own = -1  # the line of a port's comment, or of what follows it directly
    for comment in context.script.comments:
        if comment.text.startswith(MARK) or comment.span.line == last_own + 1:
            is_drop = comment.text.startswith(MARK) or _is_alone(comment)
            last_own = comment.span.line if is_drop else -1
            if is_drop:
                continue
        if context.may_edit(comment.span):
            yield from names_in(comment)


def _is_alone(comment: nodes.Comment) -> bool:
    return not comment.span.source.line_text(comment.span.line)[: comment.span.column - 1].strip()


def comments_above(context: PortContext, statement: Span) -> list[nodes.Comment]:
    """The owner's comment lines right above it, unless they may be the file's header."""
    by_line = {one.span.line: one for one in context.script.comments if _is_alone(one)}
    found: list[nodes.Comment] = []
    while comment := by_line.get(statement.line - len(found) - 1):
        if comment.text.startswith((MARK, "#!", "#SBATCH", "#PBS")) or comment.span.line == 1:
            nearest = (found or [comment])[-1]
            is_own = not comment.text.startswith(MARK) and names_old_vendor(context, nearest)
            return [nearest] if is_own and not nearest.text.startswith("#SBATCH") else []
        found.insert(0, comment)
    return found


def names_old_vendor(context: PortContext, comment: nodes.Comment) -> bool:
    words = {alias for one in context.others for alias in one.aliases if not one.default}
    return not words.isdisjoint(re.findall("[a-z]+", comment.text.lower()))


def about_old_toolkit(context: PortContext, path: Span) -> list[Edit]:
    """Reword a comment that names the old vendor, beside or above a toolkit's replaced path."""
    statement = statement_at(context.script, path)
    if statement is None or statement.span.line != statement.span.last_line:
        return []
    above = comments_above(context, statement.span)
    beside = [one for one in context.script.comments if one.span.line == path.line]
    text = f"# where the toolkit of {context.target.title} is installed"
    for comment in beside or (above if len(above) == 1 else []):
        if names_old_vendor(context, comment):
            start = statement.span.end if beside else comment.span.start
            gap = path.source.text[start : comment.span.start].rstrip() + "  " * bool(beside)
            return [Edit(comment.span._replace(start=start), gap + text)]
    return []
