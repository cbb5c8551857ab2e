from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, escalating, rule
from transpile.lint.checks.commands._peeled_calls import submissions, submitted_script
from transpile.model.launch.options import is_opaque, program_options
from transpile.syntax import nodes


@escalating
@rule("scheduler-flag-after-script", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An option of sbatch stands after the job script.

    sbatch hands all that follows the script to the script, so the job is queued without it. Move
    the option ahead of the script. It is an error if the script reads no arguments.
    """
    for one in context.once(submissions):
        spec = one.layer.spec
        if spec.id != "sbatch" or one.script is None or is_opaque(one.script):
            continue
        tree = submitted_script(context, one) if one.arguments else None
        is_deaf = tree is not None and not _may_read_arguments(context, tree)
        for option in program_options(one.arguments):
            known = spec.options.get(option.spelling)
            span = context.word_span(option.words[0])
            if known and span and (is_deaf or known.name in spec.own_options):
                yield Finding(
                    span,
                    f"{option.spelling} goes to {one.script}, so sbatch does not see it",
                    "move it ahead of the script",
                    severity=error_if(is_deaf),
                )
                break


def _may_read_arguments(context: LintContext, script: nodes.Script) -> bool:
    index = context.job.index_of(script)
    names = (one.name for one in index.nodes_of(nodes.Param))
    if any(name in ("@", "*", "#") or (name.isdigit() and name != "0") for name in names):
        return True
    return any(index.named(name) for name in ("getopts", "source", "."))
