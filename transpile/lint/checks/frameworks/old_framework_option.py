from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("old-framework-option", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """An option that current Megatron-LM has renamed, dropped or ignores.

    Forks and older releases keep many of these, so this is only a hint. It is a list of what to
    change when the job moves to a newer release.
    """
    return findings(context, "old-framework-option")
