from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.launching._uses import TORCH, Use, error_if, judge, label, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.launch.topology import Setting

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")


@rule("loopback-master-multinode", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """A job on several nodes names the loopback address as its master.

    Each node then looks for the master on itself, and waits until the rendezvous times out.
    Give all nodes the name or address of the first.
    """
    found = uses(subject)
    return judge(found, lambda use: _inspect(use, found))


def _inspect(use: Use, others: list[Use]) -> Iterator[Finding]:
    if use.layer is not use.launch.launcher or use.layer.option("--standalone"):
        return
    if not use.may_span_nodes or _starts_all_nodes_here(use):
        return
    address, nodes, rank = use.topology.master_address, use.topology.nodes, use.topology.node_rank
    assert nodes is not None
    labels = label(nodes, f"{nodes} nodes")
    if use.backend != "static" and not use.layer.option("--rdzv-endpoint"):
        return
    if (
        address is None
        and use.name in TORCH
        and use.needs_several_nodes
        and not use.layer.open_ended
    ):
        yield Finding(
            use.at(),
            f"{use.name} has {nodes} nodes and no master address, so each node tries 127.0.0.1, "
            "unless the platform sets PET_MASTER_ADDR",
            "pass --master_addr: a variable named MASTER_ADDR is not read",
            labels,
            severity="warning",
        )
    if address is None or not _is_loopback(address):
        return
    if not use.needs_several_nodes and use.defaults(address.value):
        return  # whoever gives the count can give the address too
    is_first = rank is not None and rank.number == 0
    if is_first and any(_names_a_host(other) for other in others if other.may_span_nodes):
        return  # the master may call itself localhost where the others have its name
    finding = Finding(
        use.at(address.span),
        f"the master of {nodes} nodes is {address}, so each other node looks for it on itself",
        "give every node the name or address of the first node",
        labels,
        severity=error_if(not is_first and address.option is not None),
    )
    yield use.if_several_nodes(finding, address.value)


def _is_loopback(address: Setting) -> bool:
    return _LOOPBACK.fullmatch(address.text or "") is not None


def _names_a_host(use: Use) -> bool:
    address = use.topology.master_address
    return address is not None and not _is_loopback(address)


def _starts_all_nodes_here(use: Use) -> bool:
    """Several launchers side by side on one machine stand in for nodes, as tests do."""
    if len(use.launch.launchers) > 1 or any(w.spec.target == "text" for w in use.launch.wrappers):
        return False
    calls = {launch.call for launch in use.subject.launches if launch.launchers}
    return len(calls) > 1 and any(call.context.background for call in calls)
