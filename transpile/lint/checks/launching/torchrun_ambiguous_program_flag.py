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
from transpile.model.launch.argparse_spellings import readings


@rule("torchrun-ambiguous-program-flag", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A program's flag is the beginning of several of torchrun's.

    Up to Python 3.13.0 at least, argparse looks at the words behind the script too, and stops
    at a flag such as `--log` or `--n` as ambiguous. Put `--` ahead of the script.
    """
    return check_each_run(launcher_runs(context, TORCH), _faults)


def _faults(run: LauncherRun) -> Iterator[Finding]:
    if run.program is None or run.layer.option("--"):
        return
    for option in run.program.options:
        if option.words[0].text == "--" and len(option.words) == 1:
            return
        matches = readings(run.layer.spec, option.spelling) if option.kind == "flag" else ()
        if len(matches) > 1:
            yield Finding(
                run.own_span(option.span),
                f"{run.name} stops at {option.spelling}, which could be its own {matches[0]} or "
                f"{matches[1]}, under Python up to 3.13.0",
                f"put `--` ahead of {run.program.name}",
            )
            return
