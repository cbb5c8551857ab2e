from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import PYTHON_LAUNCHERS, Use, judge, label, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("node-rank-out-of-range", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """The node's rank is not below the number of nodes.

    Ranks count from 0, so the last of N nodes has rank N - 1. With a higher one the job waits
    for a node that never comes. Correct the rank or the count.
    """
    return judge(uses(subject, PYTHON_LAUNCHERS), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    if use.backend != "static" or use.layer.option("--standalone"):
        return
    rank, nodes, counts = use.topology.node_rank, use.topology.nodes, use.node_range
    if rank and nodes and counts and rank.number is not None and rank.number >= counts[1] > 0:
        finding = Finding(
            use.at(rank.span),
            f"node rank {rank} is not below the node count {counts[1]}",
            f"number the nodes from 0 to {counts[1] - 1}, or raise the count",
            label(nodes, "the node count"),
        )
        yield use.unless_overridden(finding, rank.value, nodes.value)
