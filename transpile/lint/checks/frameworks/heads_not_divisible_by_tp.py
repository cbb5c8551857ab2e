from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("heads-not-divisible-by-tp", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The attention heads or query groups cannot be split over the tensor-parallel ranks.

    Megatron-LM gives each rank whole heads, and stops otherwise. The model fixes both counts, so
    choose a tensor-parallel size that divides them.
    """
    return findings(context, "heads-not-divisible-by-tp")
