import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.index.eval_text import HOLE
from transpile.model.launch.layers import Layer, peel

_ASSIGNMENT = re.compile(r"([A-Z_][A-Z0-9_]*|[a-z]+_proxy)=")
# These hand their command to a shell or to an image's entry point, which may accept it.
_LENIENT = ("ssh", "pdsh", "ray", "conda", "docker", "singularity", "apptainer", "horovodrun")


@rule("env-assignment-after-wrapper", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`NAME=value` stands where a program is expected.

    Bash reads an assignment only at the very start of a command, and only if it is spelled out
    there. Behind `nohup`, `srun` or `timeout`, or out of a variable, it is taken for the name of
    the program. Move it to the front, or put `env` before it.
    """
    for call in context.job.calls:
        if call.span.source is not context.source or (call.builtin and call.name != "exec"):
            continue
        starts = [word.known_start for word in call.words if "=" in word.known_start]
        if not any(map(_ASSIGNMENT.match, starts)):
            continue
        for variant in call.variants(4, environment=False):
            layers, program = peel(variant.words, call, context.rules)
            if program is None or program.kind not in ("command", "python", "shell"):
                continue
            found = _ASSIGNMENT.match(program.word.known_start)
            if found is None or (layers and _may_accept(layers[-1])):
                continue
            reader = f"`{layers[-1].command[0]}`" if layers else "bash"
            written = program.word.word
            direct = program.kind == "command" and not layers
            if direct and written and HOLE.match(written.span.text):
                continue  # one of many texts for `eval`, which reads the assignment in it
            yield Finding(
                context.own_span(written.span if written else None) or call.span,
                f"{reader} takes `{found[0]}...` for the program to start, and does not find it",
                "put `env` before it" if direct else "move the assignment to the front",
                when=variant.conditions,
            )
            break


def _may_accept(layer: Layer) -> bool:
    if str(layer.command[0]).rpartition("/")[2] in _LENIENT or layer.open_ended:
        return True
    last = layer.options[-1] if layer.options else None
    return bool(last and last.kind == "flag" and not last.listed and not last.values)
