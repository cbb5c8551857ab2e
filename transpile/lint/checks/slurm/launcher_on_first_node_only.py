from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import launcher_runs
from transpile.model.job import Call
from transpile.model.launch.batch_jobs import pbs_request
from transpile.model.launch.options import base_name
from transpile.model.launch.topology import batch_header

_REACH_OTHER_NODES = ("ssh", "pdsh", "pbsdsh", "pbs_tmrsh", "clush", "sbatch", "qsub", "aprun")


@rule("launcher-on-first-node-only", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A batch job of several nodes starts torchrun or accelerate without srun.

    The script runs on the first node only, and these launchers start nothing elsewhere. They wait
    for the other nodes, or leave them idle. Put `srun --ntasks-per-node=1` ahead of the launcher.
    """
    count = _nodes(context) if context.job.directives else None
    if not count or count == 1 or any(_fans_out(context, call) for call in context.job.calls):
        return
    for run in launcher_runs(context):
        nodes = run.topology.nodes
        if run.layer.started != "node" or run.topology.config_file or nodes is None:
            continue
        effect = "leaves the others idle" if nodes.number == 1 else "waits for the others in vain"
        yield Finding(
            run.own_span(),
            f"{run.name} runs on the first of the job's {count} nodes only, and {effect}",
            "start it on each node, with srun or mpirun",
        )
        return


def _nodes(context: LintContext) -> int | None:
    if header := batch_header(context.job, context.rules):
        nodes = header.asked.get("nodes")
        return nodes.number if nodes else None
    request = pbs_request(context.job)
    return request.chunks if request else None


def _fans_out(context: LintContext, call: Call) -> bool:
    if call.builtin or call.context.captured or not call.words:
        return False
    names = [base_name(word) for word in call.words]
    if names[0] is None or not set(names).isdisjoint(_REACH_OTHER_NODES):
        return True
    specs = (spec for name in names for spec in context.rules.commands_named(name or ""))
    return any(spec.role == "launcher" and spec.started == "job" for spec in specs)
