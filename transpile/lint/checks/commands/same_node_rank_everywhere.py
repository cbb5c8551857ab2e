from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if
from transpile.lint.checks.launching._launcher_runs import (
    TORCH,
    LauncherRun,
    is_loopback,
    label,
    launcher_rule,
)
from transpile.lint.checks.launching._misread_words import is_misread
from transpile.model.ir.values import ALWAYS, Choice, pieces

_COUNT_WITHIN_A_NODE = ("SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK")


@launcher_rule("same-node-rank-everywhere", "error", TORCH)
def check(run: LauncherRun) -> Iterator[Finding]:
    """torchrun runs on several nodes, and each gets the same node rank.

    The default, static rendezvous needs a `--node_rank` that differs from node to node, even with
    `--rdzv_endpoint`. Without one the job hangs. Pass the rank, or `--rdzv_backend c10d`.
    """
    layer, launch = run.layer, run.launch
    if run.backend != "static" or layer.open_ended or layer.option("--standalone"):
        return
    rank, nodes, address = run.topology.node_rank, run.topology.nodes, run.topology.master_address
    if rank and run.may_span_nodes and str(rank).removeprefix("$") in _COUNT_WITHIN_A_NODE:
        message = f"{rank} counts the processes within a node, so each node gets rank 0"
        yield Finding(run.own_span(rank.span), message, "use $SLURM_NODEID, or the global rank")
    if not run.needs_several_nodes or is_misread(run):
        return
    if any(name.startswith("PET_") for name in launch.environment):
        return
    if nodes is None or address is None or address.option is None or is_loopback(address):
        return  # loopback-master-multinode comes first
    is_spread = run.copies > 1
    if rank is None:
        unless = "" if is_spread else ", unless the platform sets PET_NODE_RANK"
        yield Finding(
            run.own_span(),
            f"without --node_rank, each of the {nodes} nodes takes rank 0{unless}",
            "pass --node_rank, or let --rdzv_backend c10d number the nodes",
            label(nodes, f"{nodes} nodes"),
            severity=error_if(is_spread),
        )
    elif is_spread and rank.number is not None and not _varies(run):
        yield Finding(
            run.own_span(rank.span),
            f"{run.outermost.name} starts this on every node, and each gets node rank {rank}",
            "let each task work out its own rank, as from $SLURM_NODEID",
        )


def _varies(run: LauncherRun) -> bool:
    """Whether a default or a branch gave the rank on this path, and others may give another."""
    words = run.layer.call.words
    has_choice = any(isinstance(piece, Choice) for word in words for piece in pieces(word.value))
    return has_choice or run.layer.call.guard is not ALWAYS
