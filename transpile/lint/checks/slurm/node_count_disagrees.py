from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import (
    LauncherRun,
    is_loopback,
    label,
    launcher_rule,
)


@launcher_rule("node-count-disagrees", "warning", ("srun",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher counts on another number of nodes than Slurm gives it.

    With too few, srun is refused, or torchrun waits for nodes that never come. With too many,
    those left over fail or stand idle. Take the count from `$SLURM_NNODES`.
    """
    header, nodes = run.launch.header, run.topology.nodes
    if nodes is None or not nodes.number or (header and header.heterogeneous):
        return
    held = header.asked.get("nodes") if header else None
    unless = ", unless sbatch is given another count"
    if held and held.number and nodes.number > held.number:
        yield Finding(
            run.own_span(nodes.span),
            f"srun asks for {nodes} nodes in a job of {held}{unless}",
            "make the counts agree",
            label(held, "the job's nodes"),
        )
        return
    inner = LauncherRun(run.context, run.launch, run.launch.launchers[-1])
    wanted, limits = inner.topology.nodes, inner.node_range
    if inner.layer.started != "node" or wanted is None or limits is None:
        return
    if run.layer.call.context.background or limits[0] <= nodes.number <= limits[1]:
        return  # several steps side by side may make up the count
    if limits[1] == 1 and not _names_a_master(inner):
        return  # each node works by itself
    yield Finding(
        run.own_span(wanted.span, inner.layer.command[0].span),
        f"{inner.name} counts on {wanted} node{'s' * (limits[1] > 1)}, and srun starts it on "
        f"{nodes}{unless if nodes is held else ''}",
        "give it $SLURM_NNODES",
        label(nodes, "the nodes that it runs on"),
    )


def _names_a_master(run: LauncherRun) -> bool:
    address = run.topology.master_address
    is_given = address is not None and address.option is not None
    return is_given and not run.layer.option("--standalone") and not is_loopback(address)
