import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._source_lookup import command_of, holds_options, literal_at, span_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes

_BACKSLASH_BLANK = re.compile(r"\\(?<!\\\\)[ \t\u00a0\u3000]+(?=\n)")


@rule("space-after-backslash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A blank follows a continuation backslash.

    The backslash escapes the blank and not the newline. The program gets a stray argument, and
    the command ends on that line. Delete the blanks.
    """
    for found in _BACKSLASH_BLANK.finditer(context.source.text):
        part = literal_at(context, found.start())
        if part is None or takes_prose(command_of(context, part)):
            continue
        parent = context.index.parents[part]
        if isinstance(parent, nodes.DoubleQuoted) and holds_options(parent.span.text):
            effect = "it stays in the option string and reaches the command"
        elif not isinstance(part, nodes.Quoted) or part.style != "\\":
            continue
        elif isinstance(context.index.parents[parent], nodes.Element):
            effect = "the blank becomes an argument in the array"
        else:
            effect = "the blank becomes an argument and the command ends here"
        span = span_of(context, found)
        yield Finding(
            span,
            f"a blank follows this backslash, so {effect}",
            "delete the blanks after the backslash",
            repair=Repair.of(Edit(span, "\\")),
        )
