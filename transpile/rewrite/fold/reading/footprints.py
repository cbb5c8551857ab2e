"""What a statement reads, writes and does."""

from collections.abc import Sequence

from transpile.model.ir.facts import Truth
from transpile.model.job import Job
from transpile.rewrite.fold.outline import Footprint
from transpile.rewrite.fold.reading.groups import OpenedGroups
from transpile.rewrite.fold.reading.variables import ScriptVariables
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_ONLY_TEST = frozenset({"[", "test", "true", ":"})
_CHANGE_THE_SHELL = frozenset(
    {"eval", "shift", "shopt", "unset", "trap", "read", "mapfile", "readarray", "getopts", "let"}
    | {"cd", "pushd", "popd", "source", ".", "printf"}
)


def footprint_of(
    nodes: Sequence[n.Node], variables: ScriptVariables, groups: OpenedGroups
) -> Footprint:
    """The option groups that the nodes read count as written there."""
    job, pending = variables.job, list(nodes)
    reads, writes = set(), set()
    opened: set[str] = set()
    inside: list[n.Node] = []
    while pending:
        node = pending.pop()
        inside += walk(node)
        for mention in job.index.inside(node):
            if mention.writes:
                writes.add(mention.name)
            elif mention.name in groups.names:
                pending += [
                    one.value
                    for one in groups.assignments(mention.name)
                    if mention.name not in opened
                ]
                opened.add(mention.name)
            else:
                reads.add(groups.outline_name(mention.name))
    return Footprint(
        frozenset(reads),
        frozenset(writes),
        acts=any(map(_acts, inside)),
        is_seen=not all(map(variables.is_private, writes)),
        is_barrier=any(_is_barrier(one, job) for one in inside),
        may_fail=any(map(variables.may_fail, nodes)),
    )


def _acts(node: n.Node) -> bool:
    if isinstance(node, n.Simple) and node.words:
        is_file_test = any(literal_text(word) in ("-d", "-e", "-f", "-s") for word in node.words)
        return is_file_test or command_name(node) not in _ONLY_TEST
    if isinstance(node, n.UnaryTest):
        return node.operator not in ("-n", "-z", "-v")
    return isinstance(node, n.Redirect) or isinstance(node, n.Param) and "?" in node.operator


def _is_barrier(node: n.Node, job: Job) -> bool:
    if isinstance(node, n.Simple) and node.words:
        name = command_name(node)
        if job.index.enclosing(node, n.CommandSub) and name in ("cd", "printf"):
            return False
        if name == "set":  # -e and -x leave assignments alone
            return any((literal_text(word) or "u").strip("-+ex") for word in node.words[1:])
        return name in _CHANGE_THE_SHELL or name in job.index.functions or node in job.facts.steps
    return isinstance(node, n.Function) or (
        isinstance(node, n.Declaration) and node.builtin != "export"
    )


def succeeds(command: n.Command, job: Job) -> bool:
    """Is its status 0 whenever the script goes on behind it?"""
    if isinstance(command, n.Simple | n.Declaration) and not any(map(_acts, walk(command))):
        return not (isinstance(command, n.Simple) and command.words)
    if isinstance(command, n.Simple) and command_name(command) in ("echo", "set"):
        return not command.redirects
    is_checked = isinstance(command, n.Simple) or (
        isinstance(command, n.Pipeline) and not command.negated
    )
    is_top = job.index.parents.get(command) is job.script.body
    return is_checked and is_top and job.settings_at(command).errexit is Truth.YES
