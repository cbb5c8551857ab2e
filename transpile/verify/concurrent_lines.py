"""Which lines of a job run beside others, so that the order of their programs is down to chance."""

from collections.abc import Iterable

from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name
from transpile.verify.variable_uses import Place, place_of

_CONCURRENT = nodes.Background | nodes.ProcessSub | nodes.Coproc


def overlapping_lines(indexes: Iterable[ScriptIndex]) -> frozenset[Place]:
    """Those of background jobs and process substitutions, and of the functions that they call."""
    tree = [node for index in indexes for node in index.nodes]
    uncalled = [node for node in tree if isinstance(node, nodes.Function)]
    pending: list[nodes.Node] = [node for node in tree if isinstance(node, _CONCURRENT)]
    found: set[Place] = set()
    while pending:
        node = pending.pop()
        file, first = place_of(node)
        found |= {(file, line) for line in range(first, node.span.last_line + 1)}
        commands = [one for one in walk(node) if isinstance(one, nodes.Simple) and one.words]
        names = set(map(command_name, commands))
        may_call_any = not names.isdisjoint((None, "eval"))
        pending += [one for one in uncalled if may_call_any or one.name in names]
        uncalled = [one for one in uncalled if one not in pending]
    return frozenset(found)
