from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import command_name


@rule("exit-in-subshell", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`exit` stands in parentheses, so it does not stop the script.

    After `[ -d "$DATA" ] || (echo "no data"; exit 1)` the job starts all the same, unless `set -e`
    is on. Write `{ echo "no data"; exit 1; }`.
    """
    index = context.index
    if "errexit" in index.options:
        return
    for chain in index.nodes_of(nodes.AndOr):
        last, block = chain.commands[-1], index.parents[chain]
        if not isinstance(last, nodes.Subshell) or not isinstance(block, nodes.Block):
            continue
        closing = last.body.commands[-1]
        closing = closing.commands[-1] if isinstance(closing, nodes.AndOr) else closing
        is_exit = isinstance(closing, nodes.Simple) and command_name(closing) == "exit"
        if is_exit and block.commands[-1] is not chain:
            message = "this `exit` leaves only the parentheses, and the script goes on"
            yield Finding(closing.span, message, "write `{ ...; }` in place of `( ... )`")
