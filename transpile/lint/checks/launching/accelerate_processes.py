from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import Use, judge, label, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("accelerate-processes-not-divisible", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """accelerate's process count is not a multiple of its machine count.

    `--num_processes` is the total over all machines. accelerate divides it and drops the
    remainder, so fewer processes start than were asked for. Give machines x devices.
    """
    return judge(uses(subject, ("accelerate",)), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    total, nodes = use.topology.world_size, use.topology.nodes
    if total and nodes and total.number and nodes.number and total.number % nodes.number:
        finding = Finding(
            use.at(total.span),
            f"{total} processes do not divide among {nodes} machines",
            "--num_processes is the total: give machines x processes on each",
            label(nodes, f"{nodes} machines"),
        )
        yield use.unless_overridden(finding, total.value, nodes.value)
