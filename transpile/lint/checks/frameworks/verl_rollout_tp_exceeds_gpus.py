from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("verl-rollout-tp-exceeds-gpus", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """verl's GPUs cannot be divided into rollout groups.

    `trainer.nnodes` x `trainer.n_gpus_per_node` must be a multiple of the rollout's tensor x data x
    pipeline sizes, or the workers stop as they start. Lower the rollout's tensor-parallel size.
    """
    return findings(context, "verl-rollout-tp-exceeds-gpus")
