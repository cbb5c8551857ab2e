"""A script saved with a byte order mark."""

from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.syntax.source import Span


@rule("byte-order-mark", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """The file begins with a byte order mark.

    The invisible mark hides the shebang from the kernel and from sbatch, and bash runs the first
    line as an unknown command. Save the file as UTF-8 without the mark.
    """
    if subject.source.bom:
        yield Finding(
            Span(subject.source, 0, len(subject.source.line_text(1))),
            "an invisible byte order mark precedes this line, so it runs as an unknown command",
            "save the file as UTF-8 without a byte order mark",
        )
