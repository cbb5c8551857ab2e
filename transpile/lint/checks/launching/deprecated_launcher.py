from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import launcher_runs


@rule("deprecated-launcher", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """torch.distributed.launch is deprecated.

    Since PyTorch 2.0 it passes `--local-rank`, which a program that declares only
    `--local_rank` rejects. Use torchrun, and have the program read LOCAL_RANK from the
    environment. With `--use-env` the program does so already.
    """
    for run in launcher_runs(context, ("torch.distributed.launch",))[:1]:
        message = "torch.distributed.launch is deprecated"
        if run.layer.option("--use-env"):
            yield Finding(run.own_span(), message, "use torchrun, without --use-env")
        else:
            yield Finding(
                run.own_span(),
                f"{message}, and from PyTorch 2.0 fails if the program knows only --local_rank",
                "use torchrun, and read LOCAL_RANK from the environment",
            )
