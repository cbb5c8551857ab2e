from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if
from transpile.lint.checks.launching._launcher_runs import (
    TORCH,
    LauncherRun,
    is_loopback,
    label,
    launcher_rule,
    launcher_runs,
)
from transpile.lint.checks.text import unfilled_placeholder
from transpile.lint.templates import asks_for_edit
from transpile.model.launch.topology import Setting


@launcher_rule("loopback-master-multinode", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A job on several nodes names the loopback address as its master.

    Each node then looks for the master on itself, and waits until the rendezvous times out.
    Give all nodes the name or address of the first. It is a hint in a script that is meant to be
    edited: one that fixes the node's rank at 0, has placeholders, or says so in a comment.
    """
    if run.layer is not run.launch.launcher or run.layer.option("--standalone"):
        return
    if not run.may_span_nodes or _starts_all_nodes_here(run):
        return
    address, nodes, rank = run.topology.master_address, run.topology.nodes, run.topology.node_rank
    assert nodes is not None
    labels = label(nodes, f"{nodes} nodes")
    if run.backend != "static" and not run.layer.option("--rdzv-endpoint"):
        return
    if (
        address is None
        and run.name in TORCH
        and run.needs_several_nodes
        and not run.layer.open_ended
    ):
        yield Finding(
            run.own_span(),
            f"{run.name} has {nodes} nodes and no master address, so each node tries 127.0.0.1, "
            "unless the platform sets PET_MASTER_ADDR",
            "pass --master_addr: a variable named MASTER_ADDR is not read",
            labels,
            severity="warning",
        )
    if address is None or not is_loopback(address):
        return
    if run.defaults(address.value) and (run.defaults(nodes.value) or not run.needs_several_nodes):
        return  # whoever gives the count can give the address too
    others = launcher_runs(run.context)
    is_first = rank is not None and rank.number == 0
    if is_first and any(_names_a_host(other) for other in others if other.may_span_nodes):
        return  # the master may call itself localhost where the others have its name
    is_template = _has_fixed_rank(run) and not (
        run.launch.launchers[1:] and run.needs_several_nodes
    )
    is_template = is_template or _is_left_to_user(run, address)
    finding = Finding(
        run.own_span(address.span),
        f"the master of {nodes} nodes is {address}, so each other node looks for it on itself",
        "give every node the name or address of the first node",
        labels,
        severity="hint" if is_template else error_if(not is_first and address.option is not None),
    )
    yield run.if_several_nodes(finding, address.value)


def _is_left_to_user(run: LauncherRun, address: Setting) -> bool:
    has_placeholders = any(unfilled_placeholder.check.check(run.context))
    return has_placeholders or asks_for_edit(run.context, address.span)


def _has_fixed_rank(run: LauncherRun) -> bool:
    """Whether it can only be the first node, or the only one, as it is written."""
    rank = run.topology.node_rank
    if rank is None:
        return run.backend == "static" and not run.needs_several_nodes
    return rank.number == 0 and not run.defaults(rank.value)


def _names_a_host(run: LauncherRun) -> bool:
    address = run.topology.master_address
    return address is not None and not is_loopback(address)


def _starts_all_nodes_here(run: LauncherRun) -> bool:
    """Several launchers side by side on one machine stand in for nodes, as tests do."""
    if len(run.launch.launchers) > 1 or any(w.spec.target == "text" for w in run.launch.wrappers):
        return False
    calls = {launch.call for launch in run.context.launches if launch.launchers}
    return len(calls) > 1 and any(call.context.background for call in calls)
