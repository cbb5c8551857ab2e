import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, Severity, rule
from transpile.lint.checks.text._source_lookup import command_of, literal_at, span_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name

_ANGLED = re.compile(r"(?<!<)<[A-Za-z](?:[\w /.,'-]*\w)?>")
_DESCRIBES = re.compile(r"(?i)path|dir|folder|your|specify|file|name|url|addr|[-_ ](key|token|ip)")
# "path/to/" or "your_x". A search is much faster if the pattern begins with a set of letters.
_WORDED = re.compile(r"[PpYy](?i:(?<=\bp)ath[/_ -]to[/_ -]|(?<=(?<![a-z])y)our[ _-][a-z])")


@rule("unfilled-placeholder", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A placeholder such as `<path>`, `path/to/data` or "your data path" is still in place.

    The job fails on it unless it is filled in first. Unquoted, `<path>` is a pair of redirections,
    which is an error. A script gets one finding. A default that the caller can override is a hint.
    """
    text = context.source.text
    redirected: list[Span] = []
    values: list[Span] = []
    defaults: list[Span] = []
    angled = list(_ANGLED.finditer(text))
    for found in sorted((*angled, *_WORDED.finditer(text)), key=lambda one: one.start()):
        span = span_of(context, found)
        if any(one.span.start == span.start for one in context.index.nodes_of(nodes.Redirect)):
            if not text[span.end : span.end + 1].isalnum():
                redirected.append(span)
            continue
        part = literal_at(context, span.start)
        command = command_of(context, part) if part else None
        if part is None or command is None or takes_prose(command) or not _counts(context, command):
            continue
        if found in angled and not _DESCRIBES.search(found[0]):
            continue  # a token such as <image>
        if found not in angled and re.search(r"\w+ \w+ \w+ \w+ \w+ \w+", part.text):
            continue  # a prompt
        outer = context.index.enclosing(part, nodes.Param)
        is_default = outer is not None and outer.operator.endswith(("-", "=", "?"))
        (defaults if is_default else values).append(span)
    lines = {span.line: span for span in reversed(redirected + values or defaults)}
    if not lines:
        return
    first = (redirected or values or defaults)[0]
    others = sorted(line for line in lines if line != first.line)
    message = "the job fails unless this placeholder is filled in"
    severity: Severity | None = None if values else "hint"
    if redirected:
        message, severity = "bash reads this placeholder as two redirections", "error"
    if others:
        message += f" (more on line{'s' * (len(others) > 1)} {', '.join(map(str, others))})"
    yield Finding(first, message, "put the real value in its place", severity=severity)


def _counts(context: LintContext, command: nodes.Simple | nodes.Declaration) -> bool:
    """False for a test that looks for the placeholder, and for a variable that nothing reads."""
    if isinstance(command, nodes.Declaration):
        return True
    if command.words:
        return command_name(command) not in ("[", "test")
    return any(context.job.reads_of(one.name) for one in command.assignments)
