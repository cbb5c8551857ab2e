from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("verl-rollout-tp-exceeds-gpus", "error")
def check() -> None:
    """verl's GPUs cannot be divided into rollout groups.

    `trainer.nnodes` x `trainer.n_gpus_per_node` must be a multiple of the rollout's tensor x data x
    pipeline sizes, or the workers stop as they start. Lower the rollout's tensor-parallel size.
    """
