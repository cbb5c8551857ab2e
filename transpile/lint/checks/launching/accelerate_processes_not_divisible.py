from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, label, launcher_rule


@launcher_rule("accelerate-processes-not-divisible", "error", ("accelerate",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """accelerate's process count is not a multiple of its machine count.

    `--num_processes` is the total over all machines. accelerate divides it and drops the
    remainder, so fewer processes start than were asked for. Give machines x devices.
    """
    total, nodes = run.topology.world_size, run.topology.nodes
    if total and nodes and total.number and nodes.number and total.number % nodes.number:
        finding = Finding(
            run.own_span(total.span),
            f"{total} processes do not divide among {nodes} machines",
            "--num_processes is the total: give machines x processes on each",
            label(nodes, f"{nodes} machines"),
        )
        yield run.unless_overridden(finding, total.value, nodes.value)
