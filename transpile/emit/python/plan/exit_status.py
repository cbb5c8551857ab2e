"""Where a script looks at exit statuses, and where they are known."""

from collections.abc import Iterable

from transpile.model.index.mentions import Mention
from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_DEEPEST_CALL = 4


def reads_status(index: ScriptIndex, node: n.Node | None, depth: int = 0) -> bool:
    """Does the command look at `$?` before it has run anything itself?"""
    if node is None or isinstance(node, n.Function):
        return False
    if isinstance(node, n.Block | n.AndOr):
        return bool(node.commands) and reads_status(index, node.commands[0], depth)
    if isinstance(node, n.Group | n.Subshell):
        return reads_status(index, node.body, depth)
    if isinstance(node, n.If | n.While):
        first = node.branches[0] if isinstance(node, n.If) else node
        return reads_status(index, first.condition, depth)
    own = _status_reads(index, [node])
    if isinstance(node, n.Redirected) and not _status_reads(index, node.redirects):
        return reads_status(index, node.command, depth)
    if isinstance(node, n.Case | n.For | n.ArithFor):
        bodies = [arm.body for arm in node.arms] if isinstance(node, n.Case) else [node.body]
        in_header = own - _status_reads(index, bodies)
        return bool(in_header) or any(reads_status(index, body, depth) for body in bodies)
    if isinstance(node, n.Simple) and node.words:
        name = command_name(node)
        if name == "trap":
            return False
        if name in ("exit", "return") and len(node.words) == 1:
            return True
        called = index.functions.get(name or "", []) if depth < _DEEPEST_CALL else []
        if any(reads_status(index, one.body, depth + 1) for one in called):
            return True
    return bool(own)


def _status_reads(index: ScriptIndex, nodes: Iterable[n.Node]) -> set[Mention]:
    return {one for node in nodes for one in index.inside(node) if one.name == "?"}


def ends_well(index: ScriptIndex, node: n.Node) -> bool:
    """Is its status always 0?"""
    if isinstance(node, n.Block):
        return not node.commands or ends_well(index, node.commands[-1])
    if isinstance(node, n.Group):
        return ends_well(index, node.body)
    if isinstance(node, n.Declaration):
        return not node.redirects and all(isinstance(one, n.Assignment) for one in node.items)
    if isinstance(node, n.Simple) and not node.redirects:
        if not node.words:
            return not any(isinstance(one, n.CommandSub) for one in walk(node))
        name = command_name(node)
        return name in ("echo", ":", "true", "exit") and name not in index.functions
    return isinstance(node, n.Background)
