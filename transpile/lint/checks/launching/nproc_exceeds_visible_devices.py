from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, label, launcher_rule
from transpile.model.launch.batch_jobs import gpus_on_a_node, has_directives
from transpile.model.launch.topology import Setting
from transpile.model.launch.visible_devices import device_lists, widest

# srun gives each task a mask of its own.
_LAUNCHERS = (*TORCH, "accelerate", "deepspeed", "horovodrun", "mpirun")


@launcher_rule("nproc-exceeds-visible-devices", "error", _LAUNCHERS)
def check(run: LauncherRun) -> Iterator[Finding]:
    """More processes start on a node than it has visible devices.

    The worker whose local rank has no device fails with an invalid device ordinal, and takes
    the job down. Start one process for each device in the mask or in the Slurm allocation.
    Under mpirun it is a warning, as ranks may share a device on purpose.
    """
    each = run.topology.processes_per_node or _total_on_one_node(run)
    if each is None or not each.number or run.layer.option("--cpu"):
        return
    allocated = gpus_on_a_node(run.launch.header, run.launch.launchers)
    count, devices = _masked(run) or allocated or (0, None)
    if devices is None or not 0 < count < each.number:
        return
    may_share = run.name == "mpirun"
    program = run.launch.stages[0].program
    may_choose = program is None or program.kind == "shell"
    if may_share and (may_choose or has_directives(run.context.job)):
        return  # the allocation may span nodes, and a rank's script may choose its device
    total = run.topology.world_size
    finding = Finding(
        run.own_span(each.span, total.span if total else None),
        f"{run.name} starts {each} processes on a node, but {devices.given_by}={devices} "
        f"leaves {count} device{'s' * (count > 1)}"
        f"{', which fails unless ranks share devices' if may_share else ''}",
        f"start {count}, or make {each} devices visible",
        label(devices, f"{count} visible"),
        severity=error_if(not (run.topology.config_file or run.topology.host_file or may_share)),
    )
    yield run.unless_overridden(finding, each.value, devices.value)


def _total_on_one_node(run: LauncherRun) -> Setting | None:
    topology = run.topology
    spread = topology.nodes or topology.node_rank or topology.host_file or topology.master_address
    is_open = run.layer.open_ended or run.layer.option(*run.layer.spec.topology.get("hosts", ()))
    return None if spread or is_open else topology.world_size


def _masked(run: LauncherRun) -> tuple[int, Setting] | None:
    if run.name == "deepspeed":
        return None  # it replaces the mask
    if (ids := run.completed.option("--gpu-ids")) and ids.value and ids.text != "all":
        return widest([Setting(ids.value.value, ids.spelling, ids)])
    return widest(device_lists(run.launch))
