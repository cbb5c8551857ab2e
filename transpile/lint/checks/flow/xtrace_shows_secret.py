from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.flow._credentials import is_credential
from transpile.model.ir.facts import Truth
from transpile.model.ir.values import Read, Write, render
from transpile.secrets import is_harmless
from transpile.syntax import nodes
from transpile.syntax.source import Span


@rule("xtrace-shows-secret", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """A credential is assigned or used while `set -x` is on.

    The trace prints each line with its values filled in, so the credential lands in the job's
    log. Put `set +x` before the line, and `set -x` after it.
    """
    job = context.job
    calls = [call for call in job.calls if call.span.source is context.source and not call.parent]
    if not any(call.option("xtrace") is Truth.YES for call in calls):
        return
    calls.sort(key=lambda call: call.span.end)
    for span, name in sorted(_uses(context), key=lambda use: use[0].start):
        # A call knows the options ahead of it, which hold for the assignments just above it too.
        following = next((call for call in calls if call.span.end >= span.end), calls[-1])
        if following.option("xtrace") is Truth.YES:
            yield Finding(
                span,
                f"`set -x` is on, so the value of {name} is printed to the log",
                "put `set +x` before this line, and `set -x` after it",
            )
            return


def _uses(context: LintContext) -> Iterator[tuple[Span, str]]:
    job = context.job
    names = {one.name for one in job.reads} | {one.name for one in job.writes}
    for name in sorted(filter(is_credential, names)):
        writes = [write for write in job.writes_of(name) if write.kind != "input"]
        reads = [
            read
            for read in job.reads_of(name)
            if isinstance(read.node, nodes.Param)
            and "+" not in read.node.operator
            and not read.node.prefix
        ]
        uses: list[Write | Read] = [*writes, *reads]
        for use in uses:
            if context.own_span(use.span) and not use.dead and not is_harmless(render(use.value)):
                yield use.span, name
