from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._unset_variables import is_expected_from_outside, unset_reads
from transpile.lint.checks.variables._unused_variables import leads_nowhere
from transpile.model.ir.values import NEVER, Read, symbols
from transpile.syntax import nodes
from transpile.syntax.words import command_name


@rule("used-before-set", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is read above the line that sets it.

    Bash expands a variable when it meets it, even in a string that is used later. Unless the
    caller exports it, the earlier line gets an empty value. Move the assignment up. In
    `LR=1 python fit.py --lr $LR`, the arguments are expanded before the assignment is made.
    It is a hint if the empty value reaches no command.
    """
    job = context.job
    yield from _ahead_of_their_loops(context)
    for read in unset_reads(context):
        if prefix := _prefix_of_its_command(context, read):
            yield Finding(
                read.span,
                f"{read.name} is set only for the program, after bash has expanded this argument",
                f"set {read.name} on a line of its own",
                (Label(prefix.span, "set here"),),
            )
            continue
        writes = [write for write in job.writes_of(read.name) if not write.dead]
        if not writes or writes[0].kind != "assign" or writes[0].span.source is not context.source:
            continue
        write = writes[0]
        # `X=$X:more` builds on the caller's value, and `OLD=$X; X=new` saves it.
        if any(one.name == read.name for one in symbols(write.value)):
            continue
        if write.span.start < read.span.end or _is_harmless(context, read):
            continue
        effect = "`set -u` stops the script" if read.nounset else "it is empty here"
        yield Finding(
            read.span,
            f"{read.name} is read before line {write.span.line} sets it: "
            f"unless the caller exports it, {effect}",
            f"set {read.name} above line {read.span.line}",
            (Label(write.span, "first set here"),),
            severity="hint" if not read.nounset and leads_nowhere(context, read.node) else None,
        )


def _ahead_of_their_loops(context: LintContext) -> Iterator[Finding]:
    """The variable of a loop is no input, so even a sourced file is unlikely to supply it."""
    for name, write in {one.name: one for one in reversed(context.own_writes)}.items():
        if any(one.kind != "loop" for one in context.job.writes_of(name)):
            continue
        for read in context.job.reads_of(name)[:1]:
            if not context.own_span(read.span) or read.assigned is not NEVER or read.dead:
                continue
            if context.index.may_run_after(read.node, write.node) or _is_harmless(context, read):
                continue
            if not is_expected_from_outside(context, name):
                yield Finding(
                    read.span,
                    f"{name} is read here, but only the loop on line {write.span.line} sets it",
                    "move this into the loop, or name another variable",
                )


def _prefix_of_its_command(context: LintContext, read: Read) -> nodes.Assignment | None:
    command = context.index.enclosing(read.node, nodes.Simple)
    if command is None or not command.words or read.span.start < command.words[0].span.start:
        return None
    own = (one for one in command.assignments if one.name == read.name)
    return next(own, None)


def _is_harmless(context: LintContext, read: Read) -> bool:
    """Whether the read only tests or shows the caller's value."""
    if read.nounset:
        return False
    for node in context.index.ancestors(read.node):
        if isinstance(node, nodes.Simple):
            return command_name(node) in ("[", "test", "echo", "printf")
        if isinstance(node, nodes.Conditional):
            return True
    return False
