from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    LauncherRun,
    launcher_rule,
)
from transpile.lint.checks.slurm._batch_scripts import depends_on


@launcher_rule("srun-torchrun-too-many-tasks", "error", ("srun",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """srun starts several launchers on each node.

    torchrun and accelerate start a node's workers themselves. With several tasks per node, each
    task starts a full set, and they collide on devices and ports. Ask for one task per node.
    """
    inner = LauncherRun(run.context, run.launch, run.launch.launchers[-1])
    if inner.name not in PYTHON_LAUNCHERS:
        return
    if depends_on(inner.layer.call.guard, "SLURM_LOCALID", "SLURM_PROCID"):
        return
    each, total, nodes = (
        run.topology.processes_per_node,
        run.topology.world_size,
        inner.topology.nodes,
    )
    expected = nodes.number if nodes else None
    workers = inner.topology.processes_per_node
    if (workers and workers.number == 1) or "SLURM_NTASKS" in str(nodes):
        return  # each task stands for one worker, or for one node
    if total and total.number and total.number == expected:
        return
    if each and (each.number or 0) > 1:
        count, where = each, "on each node"
    elif not each and total and expected and (total.number or 0) > expected > 1:
        count, where = total, f"for {expected} nodes"
    elif not each and total and not run.topology.nodes and expected == 1 < (total.number or 0):
        count, where = total, "for one node"
    else:
        return
    finding = Finding(
        run.own_span(count.span, total.span if total else None),
        f"srun starts {inner.name} {count} times {where}, and each starts its own workers",
        f"ask for --ntasks-per-node=1, and leave the workers to {inner.name}",
        (Label(inner.own_span(), "run by every task"),),
    )
    yield run.unless_overridden(finding, count.value)
