from collections.abc import Iterator

from transpile.lint.checks import Finding, error_if
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, launcher_rule


@launcher_rule("c10d-without-endpoint", "error", TORCH)
def check(run: LauncherRun) -> Iterator[Finding]:
    """The c10d rendezvous is chosen, and no endpoint is given.

    c10d ignores `--master_addr` and `--master_port`, and without an endpoint each node waits
    on its own port 29400. Pass `--rdzv_endpoint HOST:PORT`.
    """
    layer = run.layer
    backend = layer.option("--rdzv-backend")
    if backend is None or backend.text != "c10d" or layer.open_ended:
        return
    if layer.option("--rdzv-endpoint", "--standalone"):
        return
    if "PET_RDZV_ENDPOINT" in run.launch.environment:
        return
    nodes, ignored = run.topology.nodes, layer.option("--master-addr", "--master-port")
    if run.needs_several_nodes:
        effect = f"the {nodes} nodes never meet"
    elif run.node_range != (1, 1):
        effect = "the nodes never meet if there are several"
    elif ignored:
        effect = f"{ignored.spelling} is ignored, and two jobs on one machine share port 29400"
    else:
        return
    yield Finding(
        run.own_span(backend.span),
        f"c10d has no endpoint, so {effect}",
        "pass --rdzv_endpoint HOST:PORT; c10d does not read --master_addr or --master_port",
        severity=error_if(run.needs_several_nodes),
    )
