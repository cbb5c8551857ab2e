import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.model.ir.facts import Truth

_WHOLE_COMMAND = re.compile(r"\s*[\w.-]+\s+\S|\S+\s+--?\w")
_FOREIGN_COMMENTS = ('"""', "'''", "//", "/*")


@rule("text-as-command", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Quoted text, or a comment of another language, stands where the name of a command should.

    With `RUN="python fit.py"`, `"$RUN"` looks for a program whose name holds a blank. Use an array.
    A Python docstring or a `//` comment is run too. That is a warning, unless `set -e` is on.
    """
    for call in {one.node: one for one in context.job.calls if one.words}.values():
        word = call.words[0]
        if word.word is None or not (span := context.own_span(word.word.span)):
            continue
        if span.text.startswith(_FOREIGN_COMMENTS[:2]) or span.text in _FOREIGN_COMMENTS:
            yield Finding(
                span,
                "this is no comment to bash, which runs it as a command",
                "begin each line of a comment with `#`",
                severity=error_if(call.option("errexit") is Truth.YES),
            )
        elif span.text.startswith('"$') and _WHOLE_COMMAND.match(word.known_start):
            message = "the quotes make one word of this, and no program has such a name"
            yield Finding(span, message, "keep the command in an array, or drop the quotes")
