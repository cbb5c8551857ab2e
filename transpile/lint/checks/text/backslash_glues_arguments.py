import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._source_lookup import command_of
from transpile.model.index.messages import takes_prose
from transpile.model.ir.values import render
from transpile.syntax import nodes
from transpile.syntax.source import Span

_TIGHT = re.compile(r"\\\n(?=\S)(?<=[^\s\\,:=]\\\n)")
_NEW_ARGUMENT = re.compile(
    r"""["']?(--[A-Za-z]|-[A-Za-z]{1,3}\s|\+*[A-Za-z_][\w.]*=|\$\{?(@|\w*(?i:args|opts|options)\b))"""
)
_PROGRAM_AFTER_NUMBER = re.compile(r"[\s=]\d+\\\n[\w./-]+\.py\b")
_WHOLE_ARGUMENT = re.compile(r"\s(--[\w-]*\w|\S+\.py|torchrun|python3?)\Z")


@rule("backslash-glues-arguments", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A backslash joins two arguments into one word.

    Bash removes a backslash and its newline without leaving a blank. With none before the
    backslash and no indent after it, `out\\` and `--epochs` become `out--epochs`. Put a blank
    before the backslash.
    """
    text = context.source.text
    for found in _TIGHT.finditer(text):
        start, end = found.span()
        ahead = text[max(0, start - 80) : start]
        if not (
            _NEW_ARGUMENT.match(text, end)
            or _WHOLE_ARGUMENT.search(ahead)
            or _PROGRAM_AFTER_NUMBER.search(ahead[-8:] + found[0] + text[end : end + 80].split()[0])
        ):
            continue
        words = [
            w for w in context.index.nodes_of(nodes.Word) if w.span.start < start < end < w.span.end
        ]
        if not words or takes_prose(command_of(context, words[-1])):
            continue
        if any(_keeps_apart(part, start) for part in words[-1].parts):
            continue
        if _value_begins_with_blank(context, end):
            continue
        span = Span(context.source, start, start + 1)
        yield Finding(
            span,
            "this backslash joins the word ahead of it to the first word of the next line",
            "put a blank before the backslash",
            repair=Repair.of(Edit.before(span, " ")),
        )


def _value_begins_with_blank(context: LintContext, offset: int) -> bool:
    reads = [read for read in context.job.reads if read.span.start == offset]
    values = [render(write.value) for read in reads for write in read.writes.values()]
    return bool(values) and not any(value[:1].strip() for value in values)


def _keeps_apart(part: nodes.Part, offset: int) -> bool:
    if not part.span.start <= offset < part.span.end:
        return False
    if isinstance(part, nodes.DoubleQuoted):
        inner = any(_keeps_apart(one, offset) for one in part.parts)
        return inner or offset == part.span.start + 1
    return isinstance(part, nodes.Quoted | nodes.CommandSub | nodes.ArithSub | nodes.ProcessSub)
