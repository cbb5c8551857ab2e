from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("sequence-parallel-without-max-connections", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Megatron-LM's model parallelism is on, but CUDA_DEVICE_MAX_CONNECTIONS is not 1.

    Before Blackwell, and without FSDP, Megatron-LM stops unless every rank has that value. Export
    it ahead of the launch. The rule is quiet after a sourced file that it cannot read.
    """
    return findings(context, "sequence-parallel-without-max-connections")
