import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes

_INTERPOLATION = re.compile(r"\$\{(?:[a-z_]\w*\.[\w.]+[:}]|now:%|hydra:[a-z])")


@rule("hydra-interpolation-in-shell", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Bash expands an interpolation that was meant for Hydra.

    `${model.name}` is no shell variable, so bash fails on it and the command never starts. Put
    the override in single quotes.
    """
    for node in (*context.index.nodes_of(nodes.BadExpansion), *context.index.nodes_of(nodes.Param)):
        if _INTERPOLATION.match(context.source.text, node.span.start):
            yield Finding(
                node.span,
                "bash tries to expand this itself, so the interpolation never reaches Hydra",
                "put the override in single quotes, or write `\\$`",
            )
