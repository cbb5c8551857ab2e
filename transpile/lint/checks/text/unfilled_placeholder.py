import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._source_lookup import command_of, literal_at, span_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name

_ANGLED = re.compile(r"(?<!<)<[A-Za-z](?:[\w /.,'-]*\w)?>")
_DESCRIBES = re.compile(r"(?i)path|dir|folder|your|specify|file|name|url|addr|[-_ ](key|token|ip)")
_WORDED = re.compile(r"(?i)(?<![\w-])path[/_ -]to[/_ -]|(?<![a-z-])your[ _-][a-z]")


@rule("unfilled-placeholder", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """A placeholder such as `<path>`, `path/to/data` or "your data path" is still in place.

    Examples have these on purpose, and the job fails until they are filled in. Unquoted, `<path>`
    is a pair of redirections. A script gets one finding.
    """
    unquoted = [one.span for one in context.index.nodes_of(nodes.Placeholder)]
    places = unquoted + list(_in_text(context))
    if not places:
        return
    first = places[0]
    message = "the job fails unless this placeholder is filled in"
    if unquoted and first.text.startswith("<"):
        message = "bash reads this placeholder as two redirections"
    if others := sorted({span.line for span in places} - {first.line}):
        message += f" (more on line{'s' * (len(others) > 1)} {', '.join(map(str, others))})"
    yield Finding(first, message, "put the real value in its place")


def _in_text(context: LintContext) -> Iterator[Span]:
    text = context.source.text
    angled = list(_ANGLED.finditer(text))
    for found in sorted((*angled, *_WORDED.finditer(text)), key=lambda one: one.start()):
        part = literal_at(context, found.start())
        command = command_of(context, part) if part else None
        if part is None or command is None or takes_prose(command) or not _counts(context, command):
            continue
        if found in angled and not _DESCRIBES.search(found[0]):
            continue  # a token such as <image>
        if found not in angled and re.search(r"\w+ \w+ \w+ \w+ \w+ \w+", part.text):
            continue  # a prompt
        yield span_of(context, found)


def _counts(context: LintContext, command: nodes.Simple | nodes.Declaration) -> bool:
    """False for a test that looks for the placeholder, and for a variable that nothing reads."""
    if isinstance(command, nodes.Declaration):
        return True
    if command.words:
        return command_name(command) not in ("[", "test")
    return any(context.job.reads_of(one.name) for one in command.assignments)
