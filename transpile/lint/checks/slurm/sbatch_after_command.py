from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.syntax.source import Span


@rule("sbatch-after-command", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An `#SBATCH` line follows the first command.

    sbatch stops reading directives at the first command, even at `set -e` or an assignment, so
    the job runs without what the line asks for. Move the directives above it.
    """
    late = [d for d in context.job.directives if d.scheduler == "slurm" and not d.effective]
    if not late:
        return
    source, first = context.source, context.script.body.commands[0].span
    top = Span(source, first.start - first.column + 1, first.start)
    lines = [d.span._replace(end=min(d.span.end + 1, len(source.text))) for d in late]
    moved = "".join(d.span.text + "\n" for d in late)
    others = f" and {len(late) - 1} more" if len(late) > 1 else ""
    yield Finding(
        late[0].span,
        f"sbatch ignores this directive{others}, because a command comes first",
        f"move all #SBATCH lines above line {first.line}",
        (Label(first, "sbatch stops reading here"),),
        repair=Repair.of(Edit.before(top, moved), *(Edit(line, "") for line in lines)),
    )
