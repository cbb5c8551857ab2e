from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    LauncherRun,
    launcher_runs,
)
from transpile.model.ir.values import ALWAYS
from transpile.model.job import Call
from transpile.syntax import nodes

_DEEPSPEED_PORT = "29500"
_END_A_JOB = ("wait", "kill", "pkill", "fg")


@rule("port-used-twice", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Two jobs run side by side on one machine, with the same master port.

    The second fails with "address already in use", or joins the first one's rendezvous. Give each
    its own port, or `--standalone` to torchrun.
    """
    if not any(call.context.background for call in context.job.calls):
        return
    runs = {run.layer.call: run for run in launcher_runs(context, PYTHON_LAUNCHERS)}
    running: dict[str, LauncherRun] = {}
    for call in context.job.calls:
        if call.name in _END_A_JOB:
            running.clear()
        run = runs.get(call)
        port = _local_port(run) if run else None
        if run is None or port is None:
            continue
        setting = run.topology.master_port
        if _overlaps_itself(context, call):
            message = f"each pass of the loop starts a job on port {port}, while the last one runs"
            span = run.own_span(setting.span if setting else None)
            yield Finding(span, message, "give each job its own port")
            return
        if call.guard is not ALWAYS:
            continue
        if first := running.get(port):
            yield Finding(
                run.own_span(setting.span if setting else None),
                f"port {port} is taken while the job from line {first.own_span().line} runs",
                "give each job its own port",
                (Label(first.own_span(), "this runs in the background"),),
            )
            return
        # Commands in a group that is in the background as a whole follow one another.
        if _is_put_in_background(context, call.node):
            running[port] = run


def _overlaps_itself(context: LintContext, call: Call) -> bool:
    """For a loop that is not unrolled, whose one call stands for all passes."""
    loop = call.context.loop
    if not isinstance(loop, nodes.For | nodes.ArithFor) or loop not in context.job.open_loops:
        return False
    if any(context.index.holds(loop, name) for name in (*_END_A_JOB, "break")):
        return False
    return _is_put_in_background(context, call.node)


def _is_put_in_background(context: LintContext, command: nodes.Simple) -> bool:
    around = (
        one for one in context.index.ancestors(command) if not isinstance(one, nodes.Pipeline)
    )
    return isinstance(next(around, None), nodes.Background)


def _local_port(run: LauncherRun) -> str | None:
    topology = run.topology
    elsewhere = any(one.spec.operands or one.spec.target == "text" for one in run.launch.wrappers)
    if len(run.launch.launchers) > 1 or elsewhere or run.may_span_nodes or run.layer.open_ended:
        return None
    if run.backend != "static" or topology.config_file or topology.host_file:
        return None
    if port := topology.master_port:
        return port.text if port.number and port.option else None
    return _DEEPSPEED_PORT if run.name == "deepspeed" else None
