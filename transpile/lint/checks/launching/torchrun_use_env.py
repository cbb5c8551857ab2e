from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, launcher_rule


@launcher_rule("torchrun-use-env", "error", TORCH)
def check(run: LauncherRun) -> Iterator[Finding]:
    """`--use-env` is given to torchrun, or given a value.

    Only torch.distributed.launch has this switch, and it takes no value. torchrun always sets
    LOCAL_RANK in the environment, and rejects the switch. Remove it.
    """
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
