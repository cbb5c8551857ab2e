from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, error_if
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.ir.values import Symbol, Value, symbols
from transpile.model.launch.options import variables_in

_RANKS = ("SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID")
_READ_BY_PROGRAMS = ("RANK", "LOCAL_RANK", "NODE_RANK")


@launcher_rule("slurm-rank-expanded-before-srun", "error", ("srun",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """A task's rank is expanded before srun starts the tasks.

    The batch script runs once, with SLURM_NODEID and SLURM_PROCID at 0, so every task is told
    that it is rank 0. Let the tasks expand it: `srun bash -c '... $SLURM_NODEID'`, or a script.
    """
    total, call = run.topology.world_size, run.layer.call
    if total and total.number == 1:
        return
    inner = LauncherRun(run.context, run.launch, run.launch.launchers[-1])
    rank = inner.topology.node_rank
    if rank and inner.backend != "static":
        return  # the rendezvous numbers the nodes itself
    early = [symbol for word in call.words for symbol in _ranks_in(run, word.value)]
    passed = {name for word in run.launch.variant.words for name in variables_in(word.value)}
    if inner.layer is run.layer and run.launch.program and run.launch.program.kind != "shell":
        passed.update(_READ_BY_PROGRAMS)
    for name, export in call.environment.items():
        kept = run.launch.call.exports.get(name, export).writes == export.writes
        if kept and (name in passed or name == "PET_NODE_RANK"):
            early += _ranks_in(run, export.value)
    for symbol in early[:1]:
        yield Finding(
            run.own_span(symbol.span),
            f"${symbol.name} is expanded once, before srun, so every task gets 0",
            f"let each task expand it: srun bash -c '... ${symbol.name} ...'",
            (Label(run.own_span(), "the tasks start here"),),
            severity=error_if(rank is not None and inner.needs_several_nodes),
        )


def _ranks_in(run: LauncherRun, value: Value) -> Iterator[Symbol]:
    """Those that would have differed between the tasks."""
    counts = (run.topology.nodes, run.topology.world_size, run.topology.processes_per_node)
    single = {
        name for name, count in zip(_RANKS, counts, strict=True) if count and count.number == 1
    }
    return (one for one in symbols(value) if one.name in _RANKS and one.name not in single)
