import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.drafts import (
    closes_like_an_opener,
    ends_in_other_quote,
    lone_quote_message,
    opens_like_a_closer,
)
from transpile.syntax.source import Span

_ASSIGNMENT_OR_MESSAGE = re.compile(r"\s*(?:(?:export |local )?\w+\+?=|echo )")


@rule("unclosed-quote", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A quote lacks its partner, and pairs up with that of another string.

    The script still parses, since two quotes are missing. The commands between them become text,
    and do not run. Add the quote. If only one is missing, that is a `syntax-error`.
    """
    index = context.index
    strings = (*index.nodes_of(nodes.DoubleQuoted), *index.nodes_of(nodes.Quoted))
    for string in sorted((one.span for one in strings), key=lambda span: span.start):
        if string.text[:1] in "\"'" and "\n" in string.text and _is_inside_out(string):
            yield Finding(
                string.head(1),
                lone_quote_message(string),
                "add the missing quote",
            )
            return


def _is_inside_out(string: Span) -> bool:
    first, *_, last = string.text[1:-1].split("\n")
    if ends_in_other_quote(string):
        return True
    if opens_like_a_closer(string):
        return (
            not closes_like_an_opener(string) or _ASSIGNMENT_OR_MESSAGE.fullmatch(last) is not None
        )
    # Text for another shell may quote in this way, but it begins on a line of its own.
    is_one_line_value = bool(first.strip()) and not first.endswith(("\\", ";", "&"))
    is_assigned = string.source.text.endswith("=", 0, string.start)
    return is_assigned and is_one_line_value and _ASSIGNMENT_OR_MESSAGE.fullmatch(last) is not None
