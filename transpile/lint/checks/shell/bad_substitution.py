import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes

# Names with dots are Hydra's, and `${{ name }}` is a template's.
_SLIP = re.compile(r"\$\{(?:\s+\w+\s*|\w+\s+|\$\w+|\$\{\w+\}|\w+ ?[*+] .*|\w+\*\w+|\(.*|)\}")


@rule("bad-substitution", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`${...}` holds something other than a name.

    Bash refuses `${ NAME }`, `${$NAME}` and `${A*B}` when it gets there, and skips the command.
    Write `${NAME}`, `${!NAME}` for the variable that NAME names, or `$((A * B))`.
    """
    if context.index.is_for_zsh:
        return
    for node in context.index.nodes_of(nodes.BadExpansion):
        if _SLIP.fullmatch(node.span.text):
            message = "bash refuses this as a bad substitution, and skips the command"
            yield Finding(node.span, message, "put only a variable's name in the braces")
