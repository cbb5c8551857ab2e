import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._lookalike_characters import lookalikes

_DASH = "\u2010-\u2015\u2212"
_RUN = re.compile(f"-*[{_DASH}][-{_DASH}]*(?=[A-Za-z0-9])")
_INSIDE = re.compile(f"(?:[\\s\"'(][-{_DASH}]+[\\w{_DASH}-]+|[\\s=\"'][\\d.]+[eE]|=)\\Z")


@rule("unicode-dash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A typographic dash stands where a hyphen was meant.

    Word processors and web pages turn `--` into one long dash. The program then sees no option,
    or no number. Retype it with ASCII hyphens.
    """
    text = context.source.text
    for spans in lookalikes(context, _RUN):
        for span in spans:
            ahead = " " + text[max(0, span.start - 80) : span.start]
            if ahead[-1] in " \t\n\"'(":
                long = re.match(r"[A-Za-z][\w-]", text[span.end : span.end + 2])
                meant = "--" if long or len(span.text) > 1 else "-"
            elif _INSIDE.search(ahead):
                meant = "-"
            else:
                continue
            yield Finding(
                span,
                "this is a typographic dash, which no program takes for a hyphen",
                f"write `{meant}` with ASCII hyphens",
                repair=Repair.of(Edit(span, meant)),
            )
