from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("deprecated-launcher", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """torch.distributed.launch is deprecated.

    Since PyTorch 2.0 it passes `--local-rank`, which a program that declares only
    `--local_rank` rejects. Use torchrun, and have the program read LOCAL_RANK from the
    environment. With `--use-env` the program does so already, and this is only a hint.
    """
    for use in uses(subject, ("torch.distributed.launch",))[:1]:
        message = "torch.distributed.launch is deprecated"
        if use.layer.option("--use-env"):
            yield Finding(use.at(), message, "use torchrun, without --use-env", severity="hint")
        else:
            yield Finding(
                use.at(),
                f"{message}, and from PyTorch 2.0 fails if the program knows only --local_rank",
                "use torchrun, and read LOCAL_RANK from the environment",
            )
