from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._launcher_runs import (
    TORCH,
    LauncherRun,
    check_each_run,
    launcher_runs,
)
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("torchrun-use-env", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """`--use-env` is given to torchrun, or given a value.

    Only torch.distributed.launch has this switch, and it takes no value. torchrun always sets
    LOCAL_RANK in the environment, and rejects the switch. Remove it.
    """
    return check_each_run(launcher_runs(context, TORCH), _faults)


def _faults(run: LauncherRun) -> Iterator[Finding]:
    for option in run.layer.options:
        if option.spelling not in ("--use-env", "--use_env"):
            continue
        if run.name == "torchrun":
            message = f"torchrun rejects {option.spelling}"
            yield Finding(
                run.own_span(option.span), message, "remove it: torchrun always works that way"
            )
        elif option.values:
            message = f"{option.spelling} takes no value"
            yield Finding(run.own_span(option.span), message, f"write {option.spelling} alone")
