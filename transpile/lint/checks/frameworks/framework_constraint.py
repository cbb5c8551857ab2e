from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.frameworks._constraints import findings_by_rule
from transpile.lint.registry import all_rules


@rule("framework-constraint", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Another check that the framework makes at start-up fails.

    Examples are a sequence longer than the position table, experts that expert parallelism cannot
    split, and a minimum learning rate above the rate. Constraints of your own rule packs are
    reported here too, unless they name another rule of this group.
    """
    for named, found in context.once(findings_by_rule).items():
        other = all_rules().get(named)
        if other is None or other.check is check.check or other.group != check.group:
            yield from found
