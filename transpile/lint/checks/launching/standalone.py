from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import TORCH, Use, judge, label, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("standalone-multinode", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """`--standalone` is combined with several nodes.

    It makes a private rendezvous on localhost and keeps the node count, so each node waits for
    others that cannot join. Remove it, and name the master or an endpoint.
    """
    return judge(uses(subject, TORCH), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    option, nodes = use.layer.option("--standalone"), use.topology.nodes
    if option and nodes and use.needs_several_nodes:
        finding = Finding(
            use.at(option.span),
            f"--standalone waits for {nodes} nodes at a rendezvous that no other node can reach",
            "remove --standalone, and pass --master_addr or --rdzv_endpoint",
            label(nodes, f"{nodes} nodes"),
        )
        yield use.unless_overridden(finding, nodes.value)
