from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax.source import Span


@rule("byte-order-mark", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The file begins with a byte order mark.

    The invisible mark hides the shebang from the kernel and from sbatch, and bash runs the first
    line as an unknown command. Save the file as UTF-8 without the mark.
    """
    if context.source.bom:
        yield Finding(
            Span(context.source, 0, len(context.source.line_text(1))),
            "an invisible byte order mark precedes this line, so it runs as an unknown command",
            "save the file as UTF-8 without a byte order mark",
        )
