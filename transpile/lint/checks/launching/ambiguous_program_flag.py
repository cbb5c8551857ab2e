from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._spellings import ambiguous_starts, readings
from transpile.lint.checks.launching._uses import TORCH, Use, judge, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("torchrun-ambiguous-program-flag", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """A program's flag is the beginning of several of torchrun's.

    Up to Python 3.13.0 at least, argparse looks at the words behind the script too, and stops
    at a flag such as `--log` or `--n` as ambiguous. Put `--` ahead of the script.
    """
    return judge(uses(subject, TORCH), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    if use.program is None or use.layer.option("--"):
        return
    doubtful = ambiguous_starts(use.layer.spec)
    for option in [one for one in use.program.options if one.spelling in doubtful or not one.name]:
        if option.words[0].text == "--" and len(option.words) == 1:
            return
        matches = readings(use.layer.spec, option.spelling) if option.kind == "flag" else ()
        if len(matches) > 1:
            yield Finding(
                use.at(option.span),
                f"{use.name} stops at {option.spelling}, which could be its own {matches[0]} or "
                f"{matches[1]}, under Python up to 3.13.0",
                f"put `--` ahead of {use.program.name}",
            )
            return
