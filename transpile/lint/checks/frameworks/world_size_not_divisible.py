from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("world-size-not-divisible", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The processes cannot be divided into model-parallel groups.

    Megatron-LM, alone or inside verl, stops unless the world size is a multiple of tensor x
    pipeline x context parallel. With experts, it must also be a multiple of expert tensor x expert
    x pipeline parallel. Change the process count or a parallel size.
    """
    return findings(context, "world-size-not-divisible")
