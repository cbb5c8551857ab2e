from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.launch.options import variables_in


@launcher_rule("same-machine-rank", "error", ("accelerate",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """accelerate is started on several machines, and each takes the same machine rank.

    One configuration file serves them all, so its `machine_rank` cannot tell them apart, and the
    static rendezvous never completes. Pass `--machine_rank` with each task's own node number.
    """
    layer, topology = run.layer, run.topology
    if run.copies < 2 or layer.open_ended or not run.needs_several_nodes or run.backend != "static":
        return
    named = run.context.settings_of(run.launch).of(layer, "options")
    if topology.config_file and not (named and named.document.complete):
        return
    rank = topology.node_rank
    if rank and (rank.number is None or variables_in(rank.value) or run.defaults(rank.value)):
        return  # each task may work out its own
    if layer.call.guard is not run.outermost.layer.call.guard:
        return  # or choose its own command
    certain = bool(named or rank)
    unless = "" if certain else ", unless each has a default configuration of its own"
    yield Finding(
        run.own_span(rank.span if rank else None),
        f"{run.outermost.name} starts accelerate on {run.copies} machines, "
        f"and each takes machine rank {rank or 0}{unless}",
        "pass --machine_rank with a value that each task works out itself, as from $SLURM_NODEID",
        severity=error_if(certain),
    )
