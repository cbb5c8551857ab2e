"""Commands that start a program on another host, where this script's toolkit is not loaded."""

from collections.abc import Iterator

from transpile.diagnostics import ScriptError
from transpile.model.interpret.analysis import analyze
from transpile.model.launch.batch_jobs import submission
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer, peel
from transpile.model.launch.passed_environment import passed_variables
from transpile.rewrite.ports.accelerators.frameworks import ray_cluster
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.syntax.parser import parse_text

_LOGINS = ("ssh", "pdsh")


def handover(context: PortContext, launch: Launch) -> Layer | None:
    """The command that gives the program to a scheduler, or to a Ray cluster that runs already."""
    remote = _LOGINS if ray_cluster.starts(context.job) else (*_LOGINS, "ray")
    for stage in launch.stages:
        if layer := next((one for one in stage.layers if one.spec.id in remote), None):
            return layer
        if stage.program and (job := submission(stage.program, context.rules)):
            return job.layer
    return None


def mpirun(context: PortContext, launch: Launch) -> Layer | None:
    """One that starts the program on other hosts, and does not pass the libraries on."""
    layer = next((one for one in launch.launchers if one.spec.id == "mpirun"), None)
    if layer is None or not layer.option("--host", "--hostfile"):
        return None
    is_passed = any(one.name == "LD_LIBRARY_PATH" for one in passed_variables(layer))
    return layer if context.may_edit(launch.span) and not is_passed else None


def texts(context: PortContext) -> Iterator[tuple[Layer, PortContext]]:
    """Each `ssh HOST TEXT` or `sbatch --wrap TEXT`, with the text read as a script.

    The model does not follow these. Text that only starts scripts is left out, as those get the
    toolkit from their own port.
    """
    for call in {one.node: one for one in context.job.calls}.values():
        if not any(word.text in (*_LOGINS, "sbatch") for word in call.words):
            continue
        for variant in call.variants(1, environment=False)[:1]:
            layers, program = peel(variant.words, call, context.rules)
            submitted = program and submission(program, context.rules)
            if layers and program and layers[-1].spec.id in _LOGINS:
                layer, words = layers[-1], (program.word, *program.arguments)
            elif submitted and (wrap := submitted.layer.option("--wrap")):
                layer, words = submitted.layer, tuple(wrap.values)
            else:
                continue
            try:
                job = analyze(parse_text(" ".join(map(str, words))), rules=context.rules)
            except ScriptError:
                continue
            inner = PortContext(job, context.source, context.target, context.rules)
            if any(one.program and one.program.kind != "shell" for one in inner.launches):
                yield layer, inner
