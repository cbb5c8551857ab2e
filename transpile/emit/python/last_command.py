"""What bash remembers of the command that ran last: PIPESTATUS, and its line for an ERR trap."""

from __future__ import annotations

from collections.abc import Iterator

from transpile.model.index.usage import Usage
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name


def seen_by_pipe_status(usage: Usage) -> set[n.Node]:
    """The commands, other than pipelines, that can run right before PIPESTATUS is read."""
    return {last for read in usage.of("PIPESTATUS") for last in _before(usage, read.node)}


def _before(usage: Usage, node: n.Node) -> Iterator[n.Node]:
    holder = usage.parents.get(node)
    match holder:
        case None:
            return
        case n.Block() | n.AndOr() if holder.commands[0] is not node:
            earlier = holder.commands[: holder.commands.index(node)]
            for one in reversed(earlier):
                yield from _last(one)
                if isinstance(holder, n.Block) and not isinstance(one, n.Case | n.For | n.Function):
                    return
        case n.Branch() | n.While() if node is holder.body:
            yield from _last(holder.condition)
            return
        case n.If() if node is not holder.branches[0]:
            for branch in holder.branches:
                yield from _last(branch.condition)
            return
        case n.For() | n.ArithFor() | n.While():
            yield from _last(holder.body)
        case n.Function():
            for call in usage.named(holder.name):
                if holder not in usage.ancestors(call):
                    yield from _before(usage, call)
            return
    yield from _before(usage, holder)


def _last(node: n.Node | None) -> Iterator[n.Node]:
    match node:
        case n.Simple() | n.Declaration() | n.Conditional() | n.ArithCommand() | n.Subshell():
            yield node
        case n.Block() if node.commands:
            yield from _last(node.commands[-1])
        case n.Pipeline(commands=(only,)) | n.Redirected(command=only):
            yield from _last(only)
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


def traps_error_line(usage: Usage) -> bool:
    """Does the text of an ERR trap read $LINENO?"""
    return any(
        mention.name == "LINENO" for trap in usage.traps("ERR") for mention in usage.inside(trap)
    )


def error_line(command: n.Node) -> int | None:
    """The line that bash gives an ERR trap for this command; None if it fires no trap itself."""
    match command:
        case n.Pipeline(commands=(*_, last), negated=False):
            return error_line(last) or last.span.last_line
        case n.Simple() if command_name(command) == "trap":
            return None
        case n.Simple(assignments=(first, *_)):
            return first.span.last_line
        case n.Simple(words=words) if words:  # bash has read one word ahead by then
            return words[:2][-1].span.last_line
        case n.Simple() | n.Conditional() | n.ArithCommand() | n.Subshell():
            return command.span.last_line
    return None
