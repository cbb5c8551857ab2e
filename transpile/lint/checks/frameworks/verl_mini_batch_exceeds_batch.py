from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("verl-mini-batch-exceeds-batch", "error")
def check() -> None:
    """verl's PPO mini batch is larger than the training batch.

    Mini batches are cut from the training batch, so verl stops at its configuration check. Keep
    `ppo_mini_batch_size` at or below `data.train_batch_size`.
    """
