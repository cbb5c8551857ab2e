from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import literal_text


@rule("unclosed-here-document", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A here-document has no closing line, and takes in the rest of the script.

    The commands below it never run. The closing word must stand alone on its line, with no blank
    around it; only `<<-` allows tabs ahead of it. It is a hint where the rest of the file may be
    meant as the text.
    """
    for redirect in context.index.nodes_of(nodes.Redirect):
        if redirect.heredoc is None or redirect.heredoc.closed:
            continue
        word = literal_text(redirect.target)
        lines = [line.strip() for line in redirect.heredoc.span.text.strip().split("\n")]
        command = context.index.parents[redirect]
        writes_file = isinstance(command, nodes.Simple) and len(command.redirects) > 1
        yield Finding(
            redirect.span,
            "this here-document is never closed, so it takes in the rest of the script",
            f"end it with a line that holds only `{word}`, with no blanks",
            severity=None if word in lines[:-1] else "warning" if writes_file else "hint",
        )
