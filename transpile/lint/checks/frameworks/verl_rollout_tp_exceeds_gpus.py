from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("verl-rollout-tp-exceeds-gpus", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """verl's GPUs cannot be divided into rollout groups.

    `trainer.nnodes` x `trainer.n_gpus_per_node` must be a multiple of the rollout's tensor x data x
    pipeline sizes, or the workers stop as they start. Lower the rollout's tensor-parallel size.
    """
    return findings(subject, "verl-rollout-tp-exceeds-gpus")
