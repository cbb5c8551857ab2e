"""What bash remembers of the command that ran last: PIPESTATUS, and its line for an ERR trap."""

from collections.abc import Iterator

from typing_extensions import assert_never

from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name


def seen_by_pipe_status(index: ScriptIndex) -> set[n.Node]:
    """The commands, other than pipelines, that can run right before PIPESTATUS is read."""
    return {last for read in index.of("PIPESTATUS") for last in _before(index, read.node)}


def _before(index: ScriptIndex, node: n.Node) -> Iterator[n.Node]:
    holder = index.parents.get(node)
    if holder is None:
        return
    if isinstance(holder, n.Block | n.AndOr) and holder.commands[0] is not node:
        for one in reversed(holder.commands[: holder.commands.index(node)]):
            yield from _last(one)
            if isinstance(holder, n.Block) and not isinstance(one, n.Case | n.For | n.Function):
                return
    elif isinstance(holder, n.Branch | n.While) and node is holder.body:
        yield from _last(holder.condition)
        return
    elif isinstance(holder, n.If) and node is not holder.branches[0]:
        for branch in holder.branches:
            yield from _last(branch.condition)
        return
    elif isinstance(holder, n.For | n.ArithFor | n.While):
        yield from _last(holder.body)
    elif isinstance(holder, n.Function):
        for call in index.named(holder.name):
            if holder not in index.ancestors(call):
                yield from _before(index, call)
        return
    yield from _before(index, holder)


def _last(node: n.Command | n.Block | n.CaseArm | None) -> Iterator[n.Node]:
    match node:
        case n.Simple() | n.Declaration() | n.Conditional() | n.ArithCommand() | n.Subshell():
            yield node
        case n.Block():
            yield from _last(node.commands[-1] if node.commands else None)
        case n.Pipeline():
            yield from _last(node.commands[0] if len(node.commands) == 1 else None)
        case n.Redirected():
            yield from _last(node.command)
        case n.Group() | n.For() | n.ArithFor() | n.CaseArm():
            yield from _last(node.body)
        case n.While():
            yield from _last(node.condition)
        case n.AndOr():
            for command in node.commands:
                yield from _last(command)
        case n.Case():
            for arm in node.arms:
                yield from _last(arm)
        case n.If():
            for branch in node.branches:
                yield from (*_last(branch.condition), *_last(branch.body))
            yield from _last(node.otherwise)
        case None | n.Background() | n.Function() | n.Coproc():
            pass
        case _:
            assert_never(node)


def traps_error_line(index: ScriptIndex) -> bool:
    """Does the text of an ERR trap read $LINENO?"""
    return any(
        mention.name == "LINENO" for trap in index.traps("ERR") for mention in index.inside(trap)
    )


def error_line(command: n.Node) -> int | None:
    """The line that bash gives an ERR trap for this command; None if it fires no trap itself."""
    if isinstance(command, n.Pipeline) and command.commands and not command.negated:
        return error_line(command.commands[-1]) or command.commands[-1].span.last_line
    if isinstance(command, n.Simple):
        if command_name(command) == "trap":
            return None
        # Bash has read one word ahead by then.
        read = command.assignments[:1] or command.words[:2]
        return (read[-1] if read else command).span.last_line
    fires = isinstance(command, n.Conditional | n.ArithCommand | n.Subshell)
    return command.span.last_line if fires else None
