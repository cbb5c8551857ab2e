import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._source_lookup import span_of
from transpile.syntax import nodes

_TWO_DIGITS = re.compile(r"\$[1-9]\d(?!\d)")


@rule("positional-ten-unbraced", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An argument past the ninth is read without braces.

    Bash reads `$10` as the first argument followed by a zero. Write `${10}`, or `${1}0` if that
    is what was meant.
    """
    for param in context.index.nodes_of(nodes.Param):
        if found := _TWO_DIGITS.match(context.source.text, param.span.start):
            span, number = span_of(context, found), found[0][1:]
            yield Finding(
                span,
                f"`${number}` is argument {number[0]} followed by the digit {number[1]}",
                f"write `${{{number}}}`",
                repair=Repair.of(Edit(span, f"${{{number}}}")),
            )
