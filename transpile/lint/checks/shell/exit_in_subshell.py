from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import command_name


@rule("exit-in-subshell", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`exit` stands in parentheses or a pipeline, so it does not stop the script.

    After `[ -d "$DATA" ] || (echo "no data"; exit 1)` the job starts all the same, unless `set -e`
    is on. Write `{ echo "no data"; exit 1; }`. `job | exit 1`, with one bar, does not stop
    it either.
    """
    index = context.index
    for pipeline in index.nodes_of(nodes.Pipeline):
        if pipeline.operators and _is_exit(pipeline.commands[-1]):
            message = "a single `|` pipes the output into `exit`, whether or not the command fails"
            yield Finding(pipeline.commands[-1].span, message, "write `||`")
    if "errexit" in index.options:
        return
    for chain in index.nodes_of(nodes.AndOr):
        last, block = chain.commands[-1], index.parents[chain]
        if not isinstance(last, nodes.Subshell) or not isinstance(block, nodes.Block):
            continue
        closing = last.body.commands[-1]
        closing = closing.commands[-1] if isinstance(closing, nodes.AndOr) else closing
        if _is_exit(closing) and block.commands[-1] is not chain:
            message = "this `exit` leaves only the parentheses, and the script goes on"
            yield Finding(closing.span, message, "write `{ ...; }` in place of `( ... )`")


def _is_exit(command: nodes.Command) -> bool:
    return isinstance(command, nodes.Simple) and command_name(command) == "exit"
