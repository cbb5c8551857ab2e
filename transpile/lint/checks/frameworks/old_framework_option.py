from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("old-framework-option", "hint")
def check(subject: Subject) -> Iterator[Finding]:
    """An option that current Megatron-LM has renamed, dropped or ignores.

    Forks and older releases keep many of these, so this is only a hint. It is a list of what to
    change when the job moves to a newer release.
    """
    return findings(subject, "old-framework-option")
