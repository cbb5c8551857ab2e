"""What uses the value of a variable that the target does not read."""

from pathlib import PurePath

from transpile.model.ir.values import NEVER
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.wording import series
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name


def carriers(context: PortContext, name: str) -> list[str]:
    """The `T` of `T=${NAME:-1}; export NAME=$T`, if the value goes nowhere else."""
    reads = (one for one in context.occurrences[name] if one.kind == "read")
    holders = (context.index.enclosing(one.node, nodes.Assignment) for one in reads)
    found = sorted({one.name for one in holders if one} - {name})
    is_closed = len(context.unread([name, *found])) > len(found)
    return found if is_closed and all(_is_plain(context, one) for one in found) else []


def _is_plain(context: PortContext, name: str) -> bool:
    """Whether this script sets it for its own use, and runs nothing to do so."""
    writes = context.job.writes_of(name)
    return (
        bool(context.job.reads_of(name))
        and name not in context.index.read_in_text
        and all(one.exported is NEVER and isinstance(one.node, nodes.Assignment) for one in writes)
        and not any(isinstance(part, nodes.CommandSub) for w in writes for part in walk(w.node))
    )


def users(context: PortContext, name: str) -> str:
    """A phrase for the variables, commands and files that read it."""
    found = []
    for one in context.occurrences[name]:
        if one.kind != "read":
            continue
        if setting := context.index.enclosing(one.node, nodes.Assignment):
            found += [f"the value of {setting.name}"] * (setting.name != name)
            continue
        command = context.index.enclosing(one.node, nodes.Simple)
        program = command and command_name(command)
        if program in ("[", "test") or context.index.enclosing(one.node, nodes.Conditional):
            found.append("the test of its value")
        else:
            found.append(f"the {program} command" if program else "the command that reads it")
    files = (one.span.source for one in context.job.reads_of(name))
    found += [PurePath(one.name).name for one in files if one is not context.script.source]
    return series(found or ["another script of the job"])
