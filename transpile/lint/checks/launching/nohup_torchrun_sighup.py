from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, launcher_runs
from transpile.model.launch.batch_jobs import has_directives


@rule("nohup-torchrun-sighup", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """nohup does not protect torchrun.

    torchrun installs its own handler for SIGHUP, which undoes nohup, so the workers die when
    the terminal closes. Start it with setsid, or inside tmux.
    """
    if has_directives(context.job):  # a batch job has no terminal
        return
    for run in launcher_runs(context, (*TORCH, "accelerate")):
        layers = run.launch.layers
        outer = {layer.spec.id: layer for layer in layers[: layers.index(run.layer)]}
        if "nohup" not in outer or "setsid" in outer or "ssh" in outer or not _has_agent(run):
            continue
        if any(call.name == "disown" for call in context.job.calls):
            return
        span = run.own_span(outer["nohup"].command[0].span)
        yield Finding(
            span,
            f"{run.name} handles SIGHUP in spite of nohup, so the job dies if the terminal closes",
            "start it with setsid, or inside tmux",
        )
        return


def _has_agent(run: LauncherRun) -> bool:
    if run.name in TORCH:
        return not run.layer.option("--signals-to-handle")
    total = run.topology.world_size
    return bool(not run.layer.option("--cpu") and (total is None or total.number != 1))
