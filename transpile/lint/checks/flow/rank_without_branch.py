from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.flow._job_calls import job_calls
from transpile.lint.checks.flow._rank_tables import RankTable, rank_tables
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.source import Span


@rule("rank-without-branch", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A `case` or `if` chain starts the program for some ranks, and nothing for the others.

    A rank with no branch exits with status 0, and the other ranks wait for it until they time
    out. Add a last branch that fails with a message, or compute the binding from the rank.
    """
    candidates = (*context.nodes_of(nodes.Case), *context.nodes_of(nodes.If))
    for table in rank_tables(context.job, candidates):
        jobs = [_place(call) for call in context.job.calls if _passes_on(call)]
        jobs += map(_place, job_calls(context))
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
        )


def _place(call: Call) -> Span:
    return (call, *call.ancestors())[-1].span


def _passes_on(call: Call) -> bool:
    """Whether it runs the script's arguments, as a binding wrapper does."""
    return not call.builtin and any(word.many for word in call.words)


def _is_checked(context: LintContext, table: RankTable) -> bool:
    """Whether the script rejects other ranks itself, before the table or after its `exec`s."""
    text, span = context.source.text, table.node.span
    bound = rf"\b{table.variable}\b\W*(?:-[gl][et]|[<>]=?)\s"
    return bool(re.search(bound, text[: span.start]) or re.search(r"exit [1-9]", text[span.end :]))
