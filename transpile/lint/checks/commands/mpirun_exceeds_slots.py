from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.launch import rank_placement
from transpile.model.launch.batch_jobs import has_directives, pbs_request
from transpile.syntax.source import Span

# With these the slots are counted in another way, or not at all.
_OTHER_COUNTS = ("--oversubscribe", "--use-hwthread-cpus", "--rankfile")


@launcher_rule("mpirun-exceeds-slots", "warning", ("mpirun", "horovodrun"))
def check(run: LauncherRun) -> Iterator[Finding]:
    """mpirun or horovodrun asks for more ranks than the job has slots.

    Open MPI then starts none. A PBS chunk has one slot unless it states `mpiprocs`, a Slurm job has
    one for each task, and a host in `-H` has one unless it is written `host:8`.
    """
    total, layer = run.topology.world_size, run.layer
    if total is None or not total.number or layer.open_ended or layer.option(*_OTHER_COUNTS):
        return
    settings = (*map(str, layer.options), *run.launch.environment)
    if any("oversubscribe" in text.lower() for text in settings):
        return
    if (found := _slots(run)) and 0 < found[0] < total.number:
        slots, span, advice = found
        under = " under Open MPI" if run.name == "mpirun" else ""
        yield Finding(
            run.own_span(span),
            f"this gives {slots} slot{'s' * (slots > 1)}, too few for {total} ranks{under}",
            advice,
            (Label(run.own_span(total.span), f"{total} ranks"),),
        )


def _slots(run: LauncherRun) -> tuple[int, Span | None, str] | None:
    """Their number, where it is set, and how to raise it."""
    job, header, layer = run.context.job, run.launch.header, run.layer
    own, host_file = layer.option("--host", "--hosts"), layer.option("--hostfile")
    if hosts := run.completed.option("--host", "--hosts"):
        if not hosts.text or (own and host_file) or has_directives(job):
            return None
        listed = rank_placement.host_slots(hosts.text)
        advice = "write each host as host:N" if own else "list more hosts or slots"
        return sum(one or 1 for one in listed.values()), hosts.span, advice
    if run.name != "mpirun" or (host_file and str(host_file.value) != "$PBS_NODEFILE"):
        return None
    if header and not header.heterogeneous:
        stated = [header.asked.get(name) for name in ("world_size", "processes_per_node")]
        setting, tasks = stated[0] or stated[1], header.topology.world_size
        if setting and tasks and tasks.number:
            return tasks.number, setting.span, "ask for one task for each rank"
    request = pbs_request(job)
    # Sites that hand out whole nodes have an mpiexec of their own, which counts no slots.
    if request and (str(layer.command[0]).endswith("mpirun") or "ncpus" in request.span.text):
        return request.slots, request.span, f"set {request.slots_key} to the ranks on each node"
    return None
