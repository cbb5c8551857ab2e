from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import TORCH, Use, judge, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("torchrun-use-env", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """`--use-env` is given to torchrun, or given a value.

    Only torch.distributed.launch has this switch, and it takes no value. torchrun always sets
    LOCAL_RANK in the environment, and rejects the switch. Remove it.
    """
    return judge(uses(subject, TORCH), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    for option in use.layer.options:
        if option.spelling not in ("--use-env", "--use_env"):
            continue
        if use.name == "torchrun":
            message = f"torchrun rejects {option.spelling}"
            yield Finding(use.at(option.span), message, "remove it: torchrun always works that way")
        elif option.values:
            message = f"{option.spelling} takes no value"
            yield Finding(use.at(option.span), message, f"write {option.spelling} alone")
