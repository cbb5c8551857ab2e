import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.text._cut_commands import cut_commands
from transpile.syntax.source import Span

_CONTINUED_COMMENT = re.compile(r"(?:[ \t]*\\\n)+[ \t]*(#.*)")


@rule("commented-line-in-continuation", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A commented line cuts a continued command in two.

    A comment ends the command, even if the comment ends in a backslash. The program starts
    without the options below, which then run as a command. Delete the line, or keep the options
    in an array, where comments are allowed.
    """
    for _, after, gap in context.once(cut_commands):
        if found := _CONTINUED_COMMENT.match(context.source.text, gap.start, gap.end):
            yield Finding(
                Span(context.source, *found.span(1)),
                f"this comment ends the command, which loses all from line {after.span.line} on",
                "delete the line, or move it above the command",
                (Label((after.words or (after,))[0].span, "this runs as a command of its own"),),
            )
