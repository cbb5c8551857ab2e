from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("verl-mini-batch-exceeds-batch", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """verl's PPO mini batch is larger than the training batch.

    Mini batches are cut from the training batch, so verl stops at its configuration check. Keep
    `ppo_mini_batch_size` at or below `data.train_batch_size`.
    """
    return findings(subject, "verl-mini-batch-exceeds-batch")
