from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("exclusive-options", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """Two settings exclude each other, such as `--fp16` and `--bf16`.

    The framework refuses the pair when it starts. The two often come from different option groups,
    so both places are shown. Keep one.
    """
    return findings(subject, "exclusive-options")
