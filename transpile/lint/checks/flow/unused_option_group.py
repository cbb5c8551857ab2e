import re
from collections.abc import Iterator
from functools import cache, partial

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.values import NEVER, Text, Write, render
from transpile.syntax import nodes
from transpile.syntax.source import Span

_OPTIONS = re.compile(r"[\s\\]*(--[A-Za-z][\w.-]*)")


@rule("unused-option-group", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is filled with options and never passed to a program.

    The job runs, but with the program's defaults in place of these settings. Add the variable to
    the command, or delete it.
    """
    unused: dict[str, tuple[Span, str]] = {}
    is_read_elsewhere = cache(partial(_is_read_elsewhere, context))
    for write in context.own_writes:
        if write.exported is not NEVER or write.name in unused:
            continue
        first = write.value[0] if write.value else None
        if not isinstance(first, Text) or write.kind not in ("assign", "local"):
            continue
        may_be_options = first.text.lstrip(" \t\n\\")[:2] in ("", "--")
        if not may_be_options or is_read_elsewhere(write.name):
            continue
        if (found := _OPTIONS.match(render(write.value))) and not _may_be_used(context, write):
            unused[write.name] = write.span, found[1]
    job, index = context.job, context.index
    if not unused or not context.launches or not job.complete or _has_indirection(index):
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


def _has_indirection(index: ScriptIndex) -> bool:
    """`${!name}` and `declare -n` can read a variable without naming it."""
    return any("n" in declared_flags(one) for one in index.declarations) or any(
        isinstance(one, nodes.NamesWithPrefix)
        or (isinstance(one, nodes.Param) and one.prefix == "!")
        for one in index.scopes
    )


def _is_read_elsewhere(context: LintContext, name: str) -> bool:
    """Whether more than the variable's own assignments read it."""
    own = {write.span for write in context.job.writes_of(name)}
    return any(
        not any(span.contains(read.span) for span in own) for read in context.job.reads_of(name)
    )


def _may_be_used(context: LintContext, write: Write) -> bool:
    """A file that is sourced later can read it, and `export NAME` hands it on."""
    sourced_later = any(
        one.sourced and not one.script and one.call.span.start > write.span.start
        for one in context.job.references
    )
    return sourced_later or any(
        isinstance(context.index.parents[one.node], nodes.Declaration)
        for one in context.index.of(write.name)
        if isinstance(one.node, nodes.Word)
    )
