from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.ir.values import Origin, Symbol, only_piece
from transpile.model.launch.options import last_option

# Slurm sets these only for a job that has one of the options.
_SET_WITH = {
    "SLURM_GPUS": ("--gpus",),
    "SLURM_GPUS_PER_NODE": ("--gpus-per-node",),
    "SLURM_GPUS_PER_TASK": ("--gpus-per-task",),
    "SLURM_NTASKS_PER_NODE": ("--ntasks-per-node",),
    "SLURM_NTASKS": ("--ntasks", "--ntasks-per-node", "--ntasks-per-gpu", "--gpus-per-task"),
}
# What these hold in a job of several nodes, where one number or name is due.
_LISTS = {
    "SLURM_TASKS_PER_NODE": "8(x2)",
    "SLURM_JOB_CPUS_PER_NODE": "64(x2)",
    "SLURM_NODELIST": "node[1-2]",
    "SLURM_JOB_NODELIST": "node[1-2]",
}
_SETTINGS = ("nodes", "processes_per_node", "world_size", "master_address")


@launcher_rule("slurm-variable-misused", "warning")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher takes a count or its master from a Slurm variable that does not hold one.

    `SLURM_GPUS_PER_NODE` is set by `--gpus-per-node`, not by `--gres`: use `SLURM_GPUS_ON_NODE`.
    `SLURM_NODELIST` is no host's name: use `scontrol show hostnames | head -n 1`.
    """
    header = run.launch.header
    if header is None:
        return
    nodes, settings = header.topology.nodes, run.topology.settings()
    steps = [option for layer in run.launch.launchers[:-1] for option in layer.options]
    for setting in (settings[key] for key in _SETTINGS if key in settings):
        symbol = only_piece(setting.value)
        if not isinstance(symbol, Symbol) or setting.option is None or not _is_slurms(run, symbol):
            continue
        name, span = symbol.name, run.own_span(symbol.span, setting.option.span)
        if name in _LISTS and nodes and (nodes.number or 0) > 1:
            message = f"on {nodes} nodes ${name} is like {_LISTS[name]}, no value for "
            yield Finding(span, message + setting.given_by, "take a single name or number from it")
        elif name in _SET_WITH and not last_option((*header.options, *steps), *_SET_WITH[name]):
            needed = _SET_WITH[name][0]
            message = f"${name} is empty, unless sbatch is given {needed}"
            yield Finding(span, message, f"add #SBATCH {needed}, or work the count out")


def _is_slurms(run: LauncherRun, symbol: Symbol) -> bool:
    """Whether it is Slurm's value as the batch script sees it, with no fallback."""
    reads = run.context.job.reads_of(symbol.name)
    if symbol.origin not in (Origin.ENVIRONMENT, Origin.SOURCED) or any(r.defaulted for r in reads):
        return False
    # Each task of a step has a number of tasks.
    return symbol.name != "SLURM_NTASKS" or run.layer.call.parent is None
