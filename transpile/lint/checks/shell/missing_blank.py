import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.similar_names import likeness
from transpile.model.ir.values import Field, Text, render
from transpile.model.launch.options import Option
from transpile.syntax.source import Span

_FLAG = re.compile(r"--[A-Za-z][\w-]*[A-Za-z\d]")
_NUMBER_AND_FLAG = re.compile(r"(?:[\d.e-]*\d|True|False|true|false)(--[A-Za-z][\w-]+)")


@rule("missing-blank", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Two arguments run together, for want of a blank.

    `--out"runs/a"` is one unknown option. After `OPTS="--lr 1"` and `OPTS+="--bf16"`, the program
    gets `1--bf16`. Put a blank between the two.
    """
    for option in context.options:
        for word in option.words:
            span = context.own_span(_glued_value(option, word) or _glued_flag(option, word))
            if span and not context.source.text.endswith("\\\n", 0, span.start):
                message = "this is joined to the argument ahead of it, so the two are one word"
                yield Finding(span, message, "put a blank ahead of it")


def _glued_value(option: Option, word: Field) -> Span | None:
    """A quoted value or a variable of the same name, right behind a flag."""
    if option.kind != "flag" or option.values or len(word.value) < 2:
        return None
    flag, value = word.value[:2]
    if not isinstance(flag, Text) or not _FLAG.fullmatch(flag.text) or flag.span is None:
        return None
    if render((value,))[:1] in ("", "=", "-", "_", "."):
        return None
    reads = [read for read in value.via if read.span.start - flag.span.end in (0, 1)]
    if reads:
        return reads[0].span if likeness(flag.text, reads[0].name) >= 0.5 else None
    is_quoted = isinstance(value, Text) and value.via == flag.via
    return value.span if is_quoted and isinstance(value, Text) else None


def _glued_flag(option: Option, word: Field) -> Span | None:
    if _NUMBER_AND_FLAG.fullmatch(word.text or "") and len(word.value) == 1:
        return word.span
    for before, piece in pairwise(word.value):
        if not isinstance(piece, Text) or not _FLAG.match(piece.text) or piece.span is None:
            continue
        if not isinstance(before, Text) or not re.search(r"[A-Za-z\d/]\Z", before.text):
            continue
        # `${a}--final` may be a name, but not if another assignment adds it, or a value follows.
        is_appended = piece.span.source.text.endswith(('="', "='"), 0, piece.span.start)
        has_value = len(option.values) > 1
        if is_appended or (piece is word.value[-1] and has_value):
            return piece.span
    return None
