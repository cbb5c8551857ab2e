"""Taking settings out of a script so that the rest still runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from transpile.model.index.places import statement_at
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import comment_above
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children


class Drop(NamedTuple):
    """A command, some words of one, or a stretch of text, which `filler` replaces."""

    rule: str
    parts: tuple[nodes.Node, ...] | Span
    reason: str
    filler: str = ""

    @property
    def span(self) -> Span:
        if isinstance(self.parts, Span):
            return self.parts
        return self.parts[0].span._replace(end=self.parts[-1].span.end)


def drop_fixes(context: PortContext, drops: Iterable[Drop]) -> Iterator[Fix]:
    """One fix for each statement, since its comments all go to one place."""
    groups: dict[object, list[Drop]] = {}
    gone: set[nodes.Node] = set()
    for drop in {drop.span: drop for drop in drops}.values():
        groups.setdefault(statement_at(context.script, drop.span), []).append(drop)
        gone.update(() if isinstance(drop.parts, Span) else drop.parts)
    for node in list(gone):
        holder = context.index.parents[node]
        assigns_only = isinstance(holder, nodes.Simple) and not holder.words
        is_setting = assigns_only or isinstance(holder, nodes.Declaration)
        if is_setting and gone.issuperset(children(holder)):
            gone.add(holder)
    for statement, group in groups.items():
        if isinstance(statement, nodes.Node) and statement in gone and _ends_line(statement.span):
            comments = [f"dropped, as {drop.reason}" for drop in group]
            edits = [_commented_out(context, statement, gone)]
        else:
            shown = [" ".join(drop.span.text.replace("\\\n", "").split()) for drop in group]
            comments = [f"dropped `{a}`, as {b.reason}" for a, b in zip(shown, group, strict=True)]
            edits = _cut(context, group, gone)
        remarks = [comment_above(context.script, group[0].span, text) for text in comments]
        reason = "; ".join(dict.fromkeys(drop.reason for drop in group))
        every = (*filter(None, remarks), *edits)
        yield Fix(group[0].rule, every, reason, safe=False, at=group[0].span, effect="dropped")


def without_words(context: PortContext, words: Sequence[nodes.Node]) -> list[Edit]:
    """Delete words, each with the blanks and line continuations on one side of it."""
    spans = []
    for word in words:
        siblings = children(context.index.parents[word])
        index = siblings.index(word)
        span = word.span
        if any(one not in words for one in siblings[index + 1 :]):
            gap = span._replace(start=span.end, end=siblings[index + 1].span.start)
            span = span if gap.text.strip(" \t\n\\") else span._replace(end=gap.end)
        elif index:
            gap = span._replace(start=siblings[index - 1].span.end, end=span.start)
            span = span if gap.text.strip(" \t\n\\") else span._replace(start=gap.start)
        spans.append(span)
    return [Edit(span, "") for span in spans]


def _ends_line(span: Span) -> bool:
    rest = span.source.text[span.end :].partition("\n")[0].strip().removeprefix(";").lstrip()
    return not rest or rest.startswith("#")


def _commented_out(context: PortContext, statement: nodes.Node, gone: set[nodes.Node]) -> Edit:
    text = "# " + statement.span.text.replace("\n", "\n# ")
    *earlier, last = children(context.index.parents[statement])
    staying = [one for one in earlier if one not in gone]
    # A block must keep a command, and the status that its last one gave it.
    if statement is last and not (staying and isinstance(staying[-1], nodes.Declaration)):
        indent = statement.span.source.line_text(statement.span.line)[: statement.span.column - 1]
        rest = statement.span.source.text[statement.span.end :].partition("\n")[0]
        whole = statement.span._replace(end=statement.span.end + len(rest))
        return Edit(whole, f"{text}{rest}\n{indent}:")
    return Edit(statement.span, text)


def _cut(context: PortContext, group: Sequence[Drop], gone: set[nodes.Node]) -> list[Edit]:
    edits, words = [], []
    for drop in group:
        if isinstance(drop.parts, Span):
            edits.append(Edit(drop.parts, drop.filler))
            continue
        for part in drop.parts:
            whole = context.index.parents[part] if context.index.parents[part] in gone else part
            if isinstance(whole, nodes.Simple | nodes.Declaration):
                edits.append(Edit(whole.span, ":"))
            else:
                words.append(part)
    return [*dict.fromkeys(edits), *without_words(context, words)]
