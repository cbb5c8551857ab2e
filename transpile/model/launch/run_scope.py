"""How often a script runs: once per job, on each node, or for each rank."""

from collections.abc import Sequence
from dataclasses import dataclass

from transpile.model.ir.values import Origin
from transpile.model.job import Call, Input, Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer
from transpile.packs import Rules, Scope
from transpile.syntax.source import Span


@dataclass(frozen=True, slots=True)
class RunScope:
    scope: Scope
    reason: str
    span: Span | None = None


def script_scope(job: Job, found: Sequence[Launch], rules: Rules) -> RunScope:
    """How often the main script is meant to be run. `found` are the job's launches."""
    if directive := next((d for d in job.directives if d.effective), None):
        return RunScope("job", "it is a batch script", directive.span)
    outermost = [(launch, launch.launchers[0]) for launch in found if launch.launchers]
    for launch, layer in outermost:
        if _is_remote(launch, layer):
            return RunScope("job", f"it starts {layer.spec.id} on other hosts", layer.call.span)
        nodes = launch.topology_of(layer).nodes
        if layer.started == "node" and (nodes is None or nodes.number != 1):
            reason = f"{layer.spec.id} starts the processes of one node only"
            return RunScope("node", reason, layer.call.span)
    if outermost:
        layer = outermost[0][1]
        reason = "starts the whole job" if layer.started == "job" else "runs on a single node"
        return RunScope("job", f"{layer.spec.id} {reason}", layer.call.span)
    if read := _read_of(job, rules, "rank", "local_rank"):
        return RunScope("rank", f"it reads ${read.name}", read.span)
    if read := _read_of(job, rules, "node_rank"):
        return RunScope("node", f"it reads ${read.name}", read.span)
    return RunScope("job", "nothing in it depends on a node or a rank")


def started_scope(starter: Call, job: Job, found: Sequence[Launch], rules: Rules) -> RunScope:
    """How often the script or shell text that a call starts or sources is run."""
    calls = {starter, *starter.ancestors()}
    return _scope_inside(calls, found) or script_scope(job, found, rules)


def _scope_inside(calls: set[Call], found: Sequence[Launch]) -> RunScope | None:
    run_scope, depth = None, 0
    for launch in found:
        around = [layer for layer in launch.launchers if layer.call in calls]
        if len(around) <= depth:
            continue
        layer, depth = around[-1], len(around)
        each = launch.topology_of(layer).processes_per_node
        fans_out = any(inner.started == "node" for inner in launch.launchers[depth:])
        scope = layer.spec.starts
        if scope == "rank" and (fans_out or (each and each.number == 1 and layer.started == "job")):
            scope = "node"
        run_scope = RunScope(scope, f"{layer.spec.id} starts it", layer.call.span)
    return run_scope


def _is_remote(launch: Launch, launcher: Layer) -> bool:
    before = launch.layers[: launch.layers.index(launcher)]
    return any(layer.spec.target == "text" for layer in before)


def _read_of(job: Job, rules: Rules, *concepts: str) -> Input | None:
    tables = [spec.variables for spec in rules.launchers.values()]
    tables += [platform.variables for platform in rules.platforms]
    names = {table[concept] for table in tables for concept in concepts if concept in table}
    outside = (read for read in job.inputs if read.origin is not Origin.ARGUMENT)
    return next((read for read in outside if read.name in names), None)
