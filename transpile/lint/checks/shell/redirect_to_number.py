from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import command_name, plain_text


@rule("redirect-to-number", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Output goes to a file called `1` or `2`.

    With `2>1` or `2&>1` the job's errors do not reach its log, and the second also gives the
    program a `2` as an argument. Write `2>&1`.
    """
    for redirect in context.index.nodes_of(nodes.Redirect):
        command, target = context.index.parents[redirect], plain_text(redirect.target)
        if redirect.operator not in (">", ">>", "&>") or target not in ("1", "2"):
            continue
        if not isinstance(command, nodes.Simple) or command_name(command) != "[":
            yield Finding(
                redirect.span, f"this writes to a file called `{target}`", f"write `>&{target}`"
            )
