from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.source import Span


@rule("crlf-line-endings", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Lines end in a carriage return.

    Bash takes it for a part of the line's last word, which breaks the shebang, values and every
    continuation; sbatch refuses the file. Convert it with `dos2unix`, and keep it so with
    `*.sh text eol=lf` in .gitattributes. It is a hint if the returns only follow search paths that
    are extended, as in `export PATH=/opt/bin:$PATH`.
    """
    source = context.source
    commented = {
        comment.span.line - 1
        for comment in context.script.comments
        if not comment.text.startswith(("#!", "#SBATCH"))
    }
    if not (harmful := source.crlf_lines - commented):
        return
    first, count = min(harmful) + 1, len(source.crlf_lines)
    start = source.line_start(first)
    which = "this line ends" if count == 1 else f"{count} lines end"
    yield Finding(
        Span(source, start, start + len(source.line_text(first))),
        f"{which} in a carriage return, which bash takes for a part of the last word",
        "save the file with LF line endings, for example with `dos2unix`",
        severity="hint" if harmful <= _extensions_of_paths(context) else None,
    )


def _extensions_of_paths(context: LintContext) -> set[int]:
    """The lines, from 0, on which a return would spoil only the last of the inherited entries."""
    return {
        one.span.last_line - 1
        for one in context.index.nodes_of(nodes.Assignment)
        if one.span.text.endswith((f":${one.name}", f":${{{one.name}}}"))
    }
