"""Which commands only print text for people to read."""

import re

from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_TAKES_OUTPUT = n.Pipeline | n.CommandSub | n.ProcessSub | n.Redirected
_TAKES_PROSE = re.compile(
    r"(?i)echo|printf|read|[ef]?grep|sed|g?awk|tr|cut|jq|:|die|fail|"
    r"\w*(log|info|warn|warning|error|usage|print|msg|message)(_\w+)?"
)


def takes_prose(command: n.Node | None) -> bool:
    """Does its name suggest that its words are mere text, to be shown or searched?"""
    name = command_name(command) if isinstance(command, n.Simple) else None
    return bool(name and _TAKES_PROSE.fullmatch(name))


def prints_text(index: ScriptIndex, command: n.Node) -> bool:
    """Is it an `echo` or `printf` that is not captured by `$( )` and has no file to write to?"""
    return (
        isinstance(command, n.Simple)
        and command_name(command) in ("echo", "printf")
        and all(_joins_standard_streams(one) for one in command.redirects)
        and not index.enclosing(command, n.CommandSub)
    )


def _joins_standard_streams(redirect: n.Redirect) -> bool:
    return redirect.operator == ">&" and literal_text(redirect.target) in ("1", "2")


def is_message(index: ScriptIndex, command: n.Node) -> bool:
    """Does it print text that nothing takes up: no pipe, and no redirection around it?"""
    functions = [one.name for one in index.ancestors(command) if isinstance(one, n.Function)]
    calls = index.named(*functions)
    return (
        prints_text(index, command)
        and not any(call.redirects for call in calls)
        and not any(
            isinstance(holder, _TAKES_OUTPUT)
            for one in (command, *calls)
            for holder in index.ancestors(one)
        )
    )


def is_echoed_message(index: ScriptIndex, command: n.Node) -> bool:
    """Unlike `printf`, `echo` prints the same for a string as for its words."""
    is_echo = isinstance(command, n.Simple) and command_name(command) == "echo"
    return is_echo and is_message(index, command)
