from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._job_calls import job_calls
from transpile.lint.checks.flow._rank_tables import RankTable, rank_tables
from transpile.model.index.comparisons import comparisons
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.words import literal_text

_ORDERINGS = ("<", "<=", ">", ">=", "-lt", "-le", "-gt", "-ge")


@rule("rank-without-branch", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A `case` or `if` chain starts the program for some ranks, and nothing for the others.

    A rank with no branch exits with status 0, and the other ranks wait for it until they time
    out. Add a last branch that fails with a message, or compute the binding from the rank. It is a
    hint if the branches count up from 0 without a gap, since the nodes may have no more devices.
    """
    for table in rank_tables(context.job, context.index):
        forwarding = filter(_passes_on, context.job.calls)
        jobs = [call.outermost.span for call in (*forwarding, *job_calls(context))]
        if not all(any(map(body.span.contains, jobs)) for body in table.bodies):
            continue
        if any(span.start >= table.node.span.end for span in jobs) or _is_checked(context, table):
            continue
        missing, highest = table.first_missing, max(table.ranks)
        kind = "local rank" if table.local else "rank"
        which = f"{kind}s above {highest}" if missing > highest else f"{kind} {missing}"
        last = "*)" if isinstance(table.node, nodes.Case) else "else"
        yield Finding(
            table.head,
            f"nothing runs for {which}: no branch matches ${table.variable}, "
            "and the script reports success",
            f'add `{last} echo "no branch for rank ${table.variable}" >&2; exit 1`',
            severity="hint" if missing > highest else None,
        )


def _passes_on(call: Call) -> bool:
    """Whether it runs the script's arguments, as a binding wrapper does."""
    return not call.builtin and any(word.many for word in call.words)


def _is_checked(context: LintContext, table: RankTable) -> bool:
    """Whether the script rejects other ranks itself, before the table or after its `exec`s."""
    index, span = context.index, table.node.span
    earlier = [one.node for one in index.of(table.variable) if one.position < span.start]
    exits = [one for one in index.named("exit") if index.place_of(one).start >= span.end]
    statuses = [literal_text(word) for one in exits for word in one.words[1:2]]
    bounded = any(_compares_size(outer) for node in earlier for outer in index.ancestors(node))
    return bounded or any(status not in (None, "0") for status in statuses)


def _compares_size(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Binary):
        return node.operator in _ORDERINGS
    return any(test.operator in _ORDERINGS for test in comparisons(node))
