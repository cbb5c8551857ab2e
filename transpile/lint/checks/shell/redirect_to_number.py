import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import command_name, plain_text

_VERSION = re.compile(r"=\d[\w.]*|\d+(\.\d+)+")


@rule("redirect-to-number", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Output goes to a file called `1`, `2` or `=2.0`.

    With `2>1` or `2&>1` the job's errors do not reach its log, and the second also gives the
    program a `2` as an argument. Write `2>&1`. Likewise `pip install torch>=2.0` needs quotes.
    """
    for redirect in context.index.nodes_of(nodes.Redirect):
        command, target = context.index.parents[redirect], plain_text(redirect.target)
        if isinstance(command, nodes.Simple) and command_name(command) == "[":
            continue
        if redirect.operator == ">" and _VERSION.fullmatch(target or ""):
            message = f"this writes to a file called `{target}`, and asks for no version"
            yield Finding(redirect.span, message, "put the requirement in quotes")
        elif redirect.operator in (">", ">>", "&>") and target in ("1", "2"):
            message = f"this writes to a file called `{target}`"
            yield Finding(redirect.span, message, f"write `>&{target}`")
