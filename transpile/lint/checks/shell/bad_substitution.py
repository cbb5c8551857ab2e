import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.variables._unused_variables import leads_nowhere
from transpile.model.ir.facts import Truth
from transpile.syntax import nodes

# Names with dots are Hydra's, and `${{ name }}` is a template's.
_SLIP = re.compile(r"\$\{(?:\s+\w+\s*|\w+\s+|\$\w+|\$\{\w+\}|\w+ ?[*+] .*|\w+\*\w+|\(.*|)\}")
_ZSH_FLAGS = re.compile(r"\$\{\([^)]*\)\w")


@rule("bad-substitution", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`${...}` holds something other than a name.

    Bash refuses `${ NAME }`, `${$NAME}` and `${A*B}` when it gets there, and skips the command.
    Write `${NAME}`, `${!NAME}` for the variable that NAME names, or `$((A * B))`. It is a hint
    if the script goes on, and no command needs the result.
    """
    if context.index.is_for_zsh:
        return
    for node in context.index.nodes_of(nodes.BadExpansion):
        if not _SLIP.fullmatch(node.span.text):
            continue
        message = "bash refuses this as a bad substitution, and skips the command"
        advice = "put only a variable's name in the braces"
        if _ZSH_FLAGS.match(node.span.text):
            message = f"this is zsh syntax: {message}"
            advice = "name zsh in the shebang, or write it for bash"
        yield Finding(
            node.span, message, advice, severity="hint" if _is_idle(context, node) else None
        )


def _is_idle(context: LintContext, node: nodes.Node) -> bool:
    """Bash also skips the rest of a loop, a branch or a function that holds it."""
    command = context.index.enclosing(node, nodes.Simple)
    stops = any(call.option("errexit") is Truth.YES for call in context.job.calls)
    return command in context.script.body.commands and not stops and leads_nowhere(context, node)
