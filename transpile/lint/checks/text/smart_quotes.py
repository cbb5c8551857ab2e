import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._lookalike_characters import lookalikes
from transpile.lint.checks.text._source_lookup import literal_at
from transpile.syntax import nodes

_CURLY = re.compile("[\u201c-\u201e\u2018]|\u2019(?![a-z])")


@rule("smart-quotes", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Curly quotes stand where shell quotes were meant.

    They are ordinary characters to bash: they stay in the value, and do not hold its words
    together. Retype them as `"` or `'`.
    """
    for spans in lookalikes(context, _CURLY):
        parts = [literal_at(context, span.start) for span in spans]
        unquoted = all(
            isinstance(part, nodes.Literal) and isinstance(context.index.parents[part], nodes.Word)
            for part in parts
        )
        edits = [Edit(span, "'" if span.text in "\u2018\u2019" else '"') for span in spans]
        paired = len(edits) % 2 == 0 and len({edit.text for edit in edits}) == 1
        yield Finding(
            spans[0],
            "curly quotes do not quote; they stay in the value",
            "write straight ASCII quotes" if unquoted else "delete them, or write ASCII quotes",
            repair=Repair.of(*edits) if unquoted and paired else None,
        )
