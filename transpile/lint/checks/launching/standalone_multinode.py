from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, label, launcher_rule


@launcher_rule("standalone-multinode", "error", TORCH)
def check(run: LauncherRun) -> Iterator[Finding]:
    """`--standalone` is combined with several nodes.

    It makes a private rendezvous on localhost and keeps the node count, so each node waits for
    others that cannot join. Remove it, and name the master or an endpoint.
    """
    option, nodes = run.layer.option("--standalone"), run.topology.nodes
    if option and nodes and run.needs_several_nodes:
        finding = Finding(
            run.own_span(option.span),
            f"--standalone waits for {nodes} nodes at a rendezvous that no other node can reach",
            "remove --standalone, and pass --master_addr or --rdzv_endpoint",
            label(nodes, f"{nodes} nodes"),
        )
        yield run.unless_overridden(finding, nodes.value)
