from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("missing-needed-option", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """An option is missing that the framework, or another option, needs.

    `--save` needs `--save-interval`, for example, and the job stops at start-up without it. Add the
    missing option. The rule is quiet if the command has words that it cannot see, such as `"$@"`.
    """
    return findings(subject, "missing-needed-option")
