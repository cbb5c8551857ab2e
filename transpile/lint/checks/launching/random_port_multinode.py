import re
from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import (
    LauncherRun,
    is_loopback,
    label,
    launcher_rule,
)
from transpile.model.ir.values import Origin, Symbol, symbols

_DRAWS = re.compile(r"\bshuf\b|random|\brand(int)?\b|getsockname|free_?port|\bjot -r", re.I)


@launcher_rule("random-port-multinode", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """Each node draws its own master port.

    The script runs on every node, so the nodes get different numbers and never meet. Use a
    fixed port, or derive it from something that all nodes share, such as the job's id.
    """
    port, nodes = run.topology.master_port, run.topology.nodes
    if port is None or nodes is None or run.layer.started != "node" or not run.may_span_nodes:
        return
    if is_loopback(run.topology.master_address):
        return  # loopback-master-multinode comes first
    for symbol in symbols(port.value):
        if _is_random(symbol) and not _drawn_once(run, symbol):
            finding = Finding(
                run.own_span(symbol.span, port.span),
                f"each of the {nodes} nodes draws its own port, so they never meet",
                "use a fixed port, or derive it from the job's id",
                label(nodes, f"{nodes} nodes"),
            )
            if not run.context.job.writes_of("RANDOM"):  # a seed gives all the same number
                yield run.if_several_nodes(finding, port.value)
            return


def _is_random(symbol: Symbol) -> bool:
    if symbol.origin is Origin.SHELL:
        return symbol.name in ("RANDOM", "SRANDOM", "$", "BASHPID")
    return symbol.origin is Origin.OUTPUT and _DRAWS.search(symbol.name) is not None


def _drawn_once(run: LauncherRun, symbol: Symbol) -> bool:
    """Whether the number was there before srun, mpirun or ssh started this node's shell."""
    layers = run.launch.layers
    for outer in layers[: layers.index(run.layer)]:
        if outer.spec.role == "launcher" or outer.spec.target == "text":
            given = (one.key for value in outer.call.values for one in symbols(value))
            return symbol.key in given
    return False
