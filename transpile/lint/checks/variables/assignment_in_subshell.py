from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes


@rule("assignment-in-subshell", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is set in parentheses or a pipeline, and read outside.

    Each of those runs in a shell of its own, so the value is gone afterwards. Write `{ ...; }` for
    `( ... )`, and `while read ...; done < <(command)` for `command | while read ...`.
    """
    index, seen = context.index, set()
    has_subshells = any(map(index.nodes_of, (nodes.Subshell, nodes.Pipeline)))
    if not has_subshells or index.is_for_zsh or "lastpipe" in index.options:
        return
    for write in context.own_writes:
        if write.kind != "assign" or not index.is_own(write.node) or write.name in seen:
            continue
        subshell = _subshell_around(index, write.node)
        if subshell is None or _serves_inside(index, subshell, write.name):
            continue
        later = [one for one in index.of(write.name) if one.position > subshell.span.end]
        if later and not later[0].writes and later[0].function is index.scopes[write.node]:
            seen.add(write.name)
            yield Finding(
                write.span,
                f"{write.name} is set in a subshell, so the value is lost before it is read",
                "set it outside the parentheses or the pipeline",
                (Label(index.place_of(later[0].node), "read here"),),
            )


def _subshell_around(index: ScriptIndex, node: nodes.Node) -> nodes.Node | None:
    for one in index.ancestors(node):
        if isinstance(one, nodes.Subshell) or (isinstance(one, nodes.Pipeline) and one.operators):
            return one
    return None


def _serves_inside(index: ScriptIndex, subshell: nodes.Node, name: str) -> bool:
    """Is it exported or read there, other than to build its own next value?"""
    own = [one for one in index.assignments_to(name) if subshell.span.contains(one.span)]
    if any(isinstance(index.parents[one], nodes.Declaration) for one in own):
        return True
    reads = (one.node for one in index.inside(subshell) if one.name == name and not one.writes)
    return any(not any(one.span.contains(read.span) for one in own) for read in reads)
