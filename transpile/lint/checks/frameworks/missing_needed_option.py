from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("missing-needed-option", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An option is missing that the framework, or another option, needs.

    `--save` needs `--save-interval`, for example, and the job stops at start-up without it. Add the
    missing option. The rule is quiet if the command has words that it cannot see, such as `"$@"`.
    """
    return findings(context, "missing-needed-option")
