"""An `unset` or `env -u` that did nothing on the old accelerator, and would on the new one."""

from collections.abc import Iterator

from transpile.diagnostics import Diagnostic
from transpile.rewrite.edits import Fix
from transpile.rewrite.ports.accelerators.dropped_settings import Drop, drop_fixes
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.rewrite.ports.accelerators.vendor_variables import new_names
from transpile.rewrite.ports.port_comments import PortComment, comment_fixes
from transpile.syntax import nodes
from transpile.syntax.words import command_name, literal_text


def fixes(context: PortContext) -> list[Fix]:
    """Those of a name that another variable is about to get. They must go ahead of the rename."""
    drops, todos = [], []
    for new, old in {spec.name: name for name, spec in new_names(context).items()}.items():
        for one in (one for one in context.occurrences.get(new, ()) if one.unsets):
            reason = f"{new} now holds what {old} did"
            if parts := _parts(context, one):
                drops.append(Drop("accelerator/drop", parts, reason))
            else:
                task = f"do not unset {new} here: it now holds what {old} did"
                todos.append(PortComment("accelerator/variable", one.span, task))
    return [*drop_fixes(context, drops), *comment_fixes(context.script, todos)]


def _parts(context: PortContext, unset: Occurrence) -> tuple[nodes.Node, ...]:
    """The words or the command to take out; none if it stands in a string."""
    word = context.index.enclosing(unset.node, nodes.Word)
    command = context.index.parents[word] if word else None
    if word is None or not isinstance(command, nodes.Simple) or word not in command.words:
        return ()
    if literal_text(word) == f"--unset={unset.name}":
        return (word,)
    if literal_text(word) != unset.name:
        return ()
    if command_name(command) != "unset":
        return command.words[command.words.index(word) - 1], word
    names = [one for one in command.words[1:] if not one.span.text.startswith("-")]
    return (word,) if names[1:] else (command,)


def warnings(context: PortContext) -> Iterator[Diagnostic]:
    """For the others, which may be meant: Ray on ROCm needs some masks unset."""
    source, target = context.source, context.target
    renamed = {spec.name for spec in new_names(context).values()}
    for name, spec in target.variables.items():
        if spec.concept == "visible-devices" and name not in renamed and not source.reads(name):
            for one in (one for one in context.occurrences.get(name, ()) if one.unsets):
                message = (
                    f"on {target.id}, unsetting {name} discards a scheduler's choice of devices"
                )
                yield Diagnostic.at("warning", one.span, message)
