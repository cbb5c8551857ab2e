from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.commands._peeled_calls import submissions, submitted_script
from transpile.model.launch.options import known_end


@rule("bsub-script-as-argument", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """bsub is given a job script by name.

    It reads `#BSUB` lines from standard input only, unless the site sets LSB_BSUB_PARSE_SCRIPT.
    The job runs without its queue, time and GPUs. Submit it with `bsub < FILE`.
    """
    for one in context.once(submissions):
        spec, script = one.layer.spec, one.script
        if spec.id != "bsub" or script is None or not (span := context.word_span(script)):
            continue
        if tree := submitted_script(context, one):
            has_directives = any(line.text.startswith(spec.directive) for line in tree.comments)
        else:
            has_directives = known_end(script).endswith((".lsf", ".bsub"))
        if has_directives:
            yield Finding(
                span,
                f"bsub ignores the #BSUB lines of {script}, "
                "unless the site sets LSB_BSUB_PARSE_SCRIPT",
                f"write `bsub < {script}`",
            )
