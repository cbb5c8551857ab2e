from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, launcher_rule
from transpile.model.launch.argparse_spellings import readings


@launcher_rule("torchrun-ambiguous-program-flag", "warning", TORCH)
def check(run: LauncherRun) -> Iterator[Finding]:
    """A program's flag is the beginning of several of torchrun's.

    Up to Python 3.13.0 at least, argparse looks at the words behind the script too, and stops
    at a flag such as `--log` or `--n` as ambiguous. Put `--` ahead of the script.
    """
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
