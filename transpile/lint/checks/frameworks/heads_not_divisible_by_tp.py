from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("heads-not-divisible-by-tp", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """The attention heads or query groups cannot be split over the tensor-parallel ranks.

    Megatron-LM gives each rank whole heads, and stops otherwise. The model fixes both counts, so
    choose a tensor-parallel size that divides them.
    """
    return findings(subject, "heads-not-divisible-by-tp")
