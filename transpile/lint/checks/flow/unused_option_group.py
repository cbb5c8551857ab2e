from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial

from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import rule
from transpile.model.ir.values import NEVER, Text, render
from transpile.syntax import nodes
from transpile.syntax.source import Span

_OPTIONS = re.compile(r"[\s\\]*(--[A-Za-z][\w.-]*)")


@rule("unused-option-group", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is filled with options and never passed to a program.

    The job runs, but with the program's defaults in place of these settings. Add the variable to
    the command, or delete it.
    """
    job, text = context.job, context.source.text
    if not job.complete or "${!" in text or "declare -n" in text or "local -n" in text:
        return
    unused: dict[str, tuple[Span, str]] = {}
    is_read = cache(partial(_is_read_elsewhere, context))
    for write in job.writes:
        if write.dead or write.exported is not NEVER or write.span.source is not context.source:
            continue
        first = write.value[0] if write.value else None
        if not isinstance(first, Text) or write.kind not in ("assign", "local"):
            continue
        if write.name in unused or first.text.lstrip(" \t\n\\")[:2] not in ("", "--"):
            continue
        found = None if is_read(write.name) else _OPTIONS.match(render(write.value))
        if found and not _may_be_used(context, write.name, write.span):
            unused[write.name] = write.span, found[1]
    if not unused or not context.launches:
        return
    (name, (span, flag)), *others = unused.items()
    yield Finding(
        span._replace(end=span.start + len(name)),
        f"{name} holds options such as `{flag}`, but no command receives it",
        "pass it to the program, or delete it",
        tuple(
            Label(place._replace(end=place.start + len(other)), "never passed either")
            for other, (place, _) in others
        ),
    )


def _is_read_elsewhere(context: LintContext, name: str) -> bool:
    """Whether more than the variable's own assignments read it."""
    own = {write.span for write in context.job.writes_of(name)}
    for read in reversed(context.job.reads_of(name)):
        node: nodes.Node | None = read.node
        while node is not None and node.span not in own:
            node = context.parents.get(node)
        if node is None and not any(span.contains(read.span) for span in own):
            return True
    return False


def _may_be_used(context: LintContext, name: str, written: Span) -> bool:
    job = context.job
    # A file that is sourced later can read it.
    return any(
        one.sourced and not one.script and one.call.span.start > written.start
        for one in job.references
    ) or any(
        name in word.span.text
        for command in context.nodes_of(nodes.Declaration)
        for word in command.items
        if isinstance(word, nodes.Word)
    )
