from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("exclusive-options", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Two settings exclude each other, such as `--fp16` and `--bf16`.

    The framework refuses the pair when it starts. The two often come from different option groups,
    so both places are shown. Keep one.
    """
    return findings(context, "exclusive-options")
