from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    LauncherRun,
    label,
    launcher_rule,
)


@launcher_rule("node-rank-out-of-range", "error", PYTHON_LAUNCHERS)
def check(run: LauncherRun) -> Iterator[Finding]:
    """The node's rank is not below the number of nodes.

    Ranks count from 0, so the last of N nodes has rank N - 1. With a higher one the job waits
    for a node that never comes. Correct the rank or the count.
    """
    if run.backend != "static" or run.layer.option("--standalone"):
        return
    rank, nodes, counts = run.topology.node_rank, run.topology.nodes, run.node_range
    if rank and nodes and counts and rank.number is not None and rank.number >= counts[1] > 0:
        finding = Finding(
            run.own_span(rank.span),
            f"node rank {rank} is not below the node count {counts[1]}",
            f"number the nodes from 0 to {counts[1] - 1}, or raise the count",
            label(nodes, "the node count"),
        )
        yield run.unless_overridden(finding, rank.value, nodes.value)
