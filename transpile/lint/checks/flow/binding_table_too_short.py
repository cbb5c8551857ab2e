import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._rank_tables import is_local, rank_names, rank_tables, variable_name
from transpile.model.ir.values import render
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_COUNT = re.compile(r"(?i)(?:n?(?:gpu|npu|dcu|proc|device)s?|ranks)_per_node\Z")


@rule("binding-table-too-short", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A node runs more ranks than the table that binds them has rows.

    The table is a `case` or an `if` chain on the local rank, or an array that it indexes, here or
    in a script that is started. The ranks past its end get no device or cores, or run nothing.
    Add rows, or lower the count.
    """
    for table, rows in _tables(context):
        for place, count, given_by in _counts(context, table):
            if count <= rows or context.source not in (place.source, table.source):
                continue
            here = place.source is context.source
            yield Finding(
                place if here else table,
                f"{given_by} gives a node {count} ranks, but the binding table has no row for "
                f"local rank {rows}",
                f"give the table a row for each of the ranks 0 to {count - 1}, or lower the count",
                (Label(table, "the table") if here else Label(place, "the count"),),
            )
            return


def _tables(context: LintContext) -> Iterator[tuple[Span, int]]:
    """Each table's place, with the first local rank for which it has no row."""
    job = context.job
    followed = dict.fromkeys(one.script for one in job.references if one.script)
    for script in (job.script, *followed):
        tables = rank_tables(job, job.index_of(script))
        yield from ((table.head, table.first_missing) for table in tables if table.local)
    for read in job.reads:
        index = read.node.index if isinstance(read.node, nodes.Param) else None
        if index is None or read.defaulted or len(read.writes) != 1:
            continue
        (array,) = read.writes
        if not isinstance(array, nodes.Assignment) or array.append:
            continue
        if not isinstance(array.value, nodes.ArrayLiteral) or not variable_name(index.key):
            continue
        texts = [literal_text(one.value) for one in array.value.elements]
        if any(text is None or "{" in text or "*" in text for text in texts):
            continue  # an element may expand to several
        if is_local(rank_names(job, index.key.span)):
            yield array.span, len(texts)


def _counts(context: LintContext, table: Span) -> Iterator[tuple[Span, int, str]]:
    for launch in context.launches:
        if launch.span.source is table.source and launch.launcher:
            each = launch.topology.processes_per_node
            if each and each.number and each.span:
                yield each.span, each.number, f"`{each.given_by}`"
    for write in context.job.writes:
        if write.dead or write.span.source is not table.source:
            continue
        if _COUNT.search(write.name) and re.fullmatch(r"[0-9]{1,4}", text := render(write.value)):
            yield write.span, int(text), write.name
