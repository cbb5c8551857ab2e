"""Which commands depend on the status of the one ahead of them."""

from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.walk import children
from transpile.syntax.words import command_name


def reads_status(node: n.Node, job: Job) -> bool:
    """Itself, or in the first command of a function or a file that it runs."""
    pending, seen = [node], set()
    while pending:
        node = pending.pop()
        if node in seen or isinstance(node, n.Function):
            continue
        seen.add(node)
        if isinstance(node, n.Param | n.ArithName) and node.name in ("?", "_", "PIPESTATUS"):
            return True
        if isinstance(node, n.Simple) and node.words:
            name = command_name(node) or ""
            if name in ("exit", "return") and len(node.words) == 1:
                return True
            pending += [one.body for one in job.index.functions.get(name, ())]
            pending += _sourced_code(node, job) if node in job.facts.steps else ()
        if isinstance(node, n.Block | n.AndOr):  # the others follow commands of its own
            pending += node.commands[:1]
        else:
            pending += [node.branches[0].condition] if isinstance(node, n.If) else children(node)
    return False


def _sourced_code(step: n.Simple, job: Job) -> list[n.Node]:
    found: list[n.Node] = []
    for reference in job.references:
        for tree in reference.trees if reference.sourced else ():
            found += [tree.body] if reference.call.node is step else []
            found += [
                one.body for one in job.index_of(tree).functions.get(command_name(step) or "", ())
            ]
    return found
