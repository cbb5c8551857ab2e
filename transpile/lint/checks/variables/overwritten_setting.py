from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.variables._unused_variables import (
    flags_held,
    is_input,
    is_shown,
    unread_variables,
)
from transpile.model.ir.values import NEVER, Write, constant, render
from transpile.syntax import nodes


@rule("overwritten-setting", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An assignment replaces what the caller gave, or options that were to be added to.

    After `LR=$1`, a later `LR=1e-4` makes the argument useless. `OPTS="--b"` after
    `OPTS="$OPTS --a"` loses all that was gathered. Delete the assignment, or append with `+=`.
    One constant that replaces another is not reported.
    """
    job = context.job
    for name in dict.fromkeys(write.name for write in context.own_writes) if job.complete else ():
        writes = {one.node: one for one in job.writes_of(name) if not one.dead}.values()
        for old, new in pairwise(writes):
            if not _replaces(context, old, new) or name in context.once(unread_variables):
                continue
            if is_input(old) and constant(new.value) and old.guard is new.guard:
                lost, advice = "the value that the caller gave", "delete this assignment"
            elif _loses_options(context, old, new):
                lost, advice = "the options that it holds", f"append to {name} with `+=`"
            else:
                continue
            yield Finding(
                new.span,
                f"{name} is overwritten before it is used, and loses {lost}",
                advice,
                (Label(old.span, "set here"),),
            )


def _replaces(context: LintContext, old: Write, new: Write) -> bool:
    """Is it a plain assignment that follows the old one, with no use between the two?"""
    index = context.index
    if not all(index.is_own(one.node) and one.kind == "assign" for one in (old, new)):
        return False
    is_plain = isinstance(new.node, nodes.Assignment) and not _builds_on_itself(context, new)
    if not is_plain or index.repeats(new.node):
        return False
    between = range(old.span.end, new.span.start)
    if old.exported is not NEVER or index.exclude_each_other(old.node, new.node):
        return False
    return not any(
        old.node in read.writes
        and (read.span.start in between or not index.is_own(read.node) or index.repeats(read.node))
        and not is_shown(context, read.node)
        for read in context.job.reads_of(old.name)
    )


def _builds_on_itself(context: LintContext, write: Write) -> bool:
    return any(
        one.name == write.name and not one.writes for one in context.index.inside(write.node)
    )


def _loses_options(context: LintContext, old: Write, new: Write) -> bool:
    """The new options have nothing in common with the old, so they are no alternative to them."""
    before, after = (flags_held(render(one.value)) for one in (old, new))
    if not before or not after or not set(before).isdisjoint(after):
        return False
    return old.guard is new.guard or _builds_on_itself(context, old) or len(before) > len(after) + 1
