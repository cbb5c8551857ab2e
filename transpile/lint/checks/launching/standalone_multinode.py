from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._launcher_runs import (
    TORCH,
    LauncherRun,
    check_each_run,
    label,
    launcher_runs,
)
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("standalone-multinode", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`--standalone` is combined with several nodes.

    It makes a private rendezvous on localhost and keeps the node count, so each node waits for
    others that cannot join. Remove it, and name the master or an endpoint.
    """
    return check_each_run(launcher_runs(context, TORCH), _faults)


def _faults(run: LauncherRun) -> Iterator[Finding]:
    option, nodes = run.layer.option("--standalone"), run.topology.nodes
    if option and nodes and run.needs_several_nodes:
        finding = Finding(
            run.own_span(option.span),
            f"--standalone waits for {nodes} nodes at a rendezvous that no other node can reach",
            "remove --standalone, and pass --master_addr or --rdzv_endpoint",
            label(nodes, f"{nodes} nodes"),
        )
        yield run.unless_overridden(finding, nodes.value)
