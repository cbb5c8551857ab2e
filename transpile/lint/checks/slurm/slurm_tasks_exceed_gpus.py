from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if, escalating
from transpile.lint.checks.launching._launcher_runs import LauncherRun, label, launcher_rule
from transpile.model.launch import rank_placement
from transpile.model.launch.batch_jobs import gpus_in, gpus_on_a_node
from transpile.model.launch.options import last_option
from transpile.model.launch.topology import Setting


@escalating
@launcher_rule("slurm-tasks-exceed-gpus", "warning", ("srun",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """srun starts more Python tasks than the job has GPUs.

    A rank that picks its device by its local rank then finds none. Ask for one task for each GPU,
    and for cores with `--cpus-per-task`. With `--gpus-per-task` Slurm refuses the job.
    """
    header, program = run.launch.header, run.launch.program
    options = (*(header.options if header else ()), *run.layer.options)
    if run.layer.open_ended or last_option(options, "--ntasks-per-gpu"):
        return
    gpus, tasks, where = gpus_on_a_node(header, [run.layer]), _tasks_on_a_node(run), "on a node"
    if in_all := last_option(options, "--gpus"):
        gpus, tasks, where = gpus_in(in_all), _counted(run.topology.world_size), "in all"
    if gpus is None or tasks is None:
        return
    (count, devices), (each, asked) = gpus, tasks
    share = last_option(options, "--gpus-per-task")
    needed = each * (rank_placement.count(share.text if share else None) or 1)
    is_rank = run.layer is run.launch.launcher and program and program.is_python
    if needed > count and (share or is_rank):
        effect = f"need {needed} GPUs" if share else "need a GPU each, unless they share them"
        finding = Finding(
            run.own_span(asked.span),
            f"{each} tasks {where} {effect}, and {devices.given_by}={devices} gives {count}",
            "ask for one task for each GPU",
            label(devices, f"{count} {where}"),
            severity=error_if(share is not None),
        )
        yield run.unless_overridden(finding, asked.value, devices.value)


def _counted(setting: Setting | None) -> tuple[int, Setting] | None:
    return (setting.number, setting) if setting and setting.number else None


def _tasks_on_a_node(run: LauncherRun) -> tuple[int, Setting] | None:
    """On the fullest node, with the setting that says so."""
    topology = run.topology
    each, total, nodes = topology.processes_per_node, topology.world_size, topology.nodes
    if each and each.number and each.option:
        return each.number, each
    if total and total.number and nodes and nodes.number:
        return -(-total.number // nodes.number), total
    return None
