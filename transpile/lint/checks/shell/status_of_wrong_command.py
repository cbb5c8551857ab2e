from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.index.messages import prints_text
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name


@rule("status-of-wrong-command", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`$?` is read after an `echo`, a `set` or an assignment, which always succeed.

    The job's status is gone by then, so its failure goes unnoticed. Save `status=$?` right after
    the job.
    """
    index = context.index
    reads = [*index.expansions_of("?"), *index.expansions_of("PIPESTATUS")]
    for block in index.nodes_of(nodes.Block) if reads else ():
        for before, command in pairwise(block.commands):
            if before is block.commands[0] or not _always_succeeds(context, before):
                continue
            head = _first_command(command)
            if read := next((one for one in reads if head and head.span.contains(one.span)), None):
                yield Finding(
                    read.span,
                    f"this is the status of line {before.span.line}, which is always 0",
                    "save the status right after the command that may fail",
                    (Label(before.span, "this replaces the status"),),
                )


def _always_succeeds(context: LintContext, command: nodes.Command) -> bool:
    if not isinstance(command, nodes.Simple) or command.redirects:
        return False
    if command.words:
        return prints_text(context.index, command) or command_name(command) == "set"
    return not any(isinstance(one, nodes.CommandSub) for one in walk(command))


def _first_command(command: nodes.Command) -> nodes.Command | None:
    """What runs first of it, unless that has commands inside with statuses of their own."""
    if isinstance(command, nodes.If):
        return _first_command(command.branches[0].condition.commands[0])
    if isinstance(command, nodes.AndOr):
        return _first_command(command.commands[0])
    is_plain = isinstance(command, nodes.Simple | nodes.Conditional | nodes.Declaration)
    has_commands = any(isinstance(one, nodes.CommandSub) for one in walk(command))
    return command if is_plain and not has_commands else None
