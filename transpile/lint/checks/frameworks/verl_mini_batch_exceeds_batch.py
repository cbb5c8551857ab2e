from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("verl-mini-batch-exceeds-batch", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """verl's PPO mini batch is larger than the training batch.

    Mini batches are cut from the training batch, so verl stops at its configuration check. Keep
    `ppo_mini_batch_size` at or below `data.train_batch_size`.
    """
    return findings(context, "verl-mini-batch-exceeds-batch")
