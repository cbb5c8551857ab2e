import re
from collections.abc import Iterator
from functools import lru_cache

from transpile.lint.checks import Edit, Finding, Repair
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    TORCH,
    LauncherRun,
    launcher_rule,
)
from transpile.lint.checks.launching._misread_words import value_fault
from transpile.lint.similar_names import nearest
from transpile.model.launch.argparse_spellings import readings, spellings
from transpile.packs import CommandSpec

_FLAG = re.compile(r"--?[A-Za-z][A-Za-z0-9_-]*")


@launcher_rule("launcher-flag-typo", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """The launcher has no option of this spelling.

    It prints its usage and starts nothing. torchrun and accelerate take a name with all dashes
    or all underscores, but not a mix; deepspeed takes underscores only. An abbreviation must
    match a single spelling. Correct the name, or move a program's option behind the script.
    """
    spec = run.layer.spec
    may_be_past_script, faulty = False, value_fault(run)
    for option in run.layer.options:
        if faulty and option is faulty.option:
            return  # the words after it may be misread
        may_be_past_script |= option.kind == "unknown"
        word = option.words[0]
        flag, equals, _ = word.known_start.partition("=")
        if option.kind != "flag" or not (equals or word.text) or not _FLAG.fullmatch(flag):
            continue
        if (run.name not in PYTHON_LAUNCHERS and option.listed) or flag in spec.other_options:
            continue
        matches = readings(spec, flag)
        if len(matches) == 1 or (option.listed and option.spelling != flag and len(flag) < 5):
            continue
        if run.name in TORCH and flag.replace("_", "-") == "--use-env":
            continue  # torchrun-use-env explains this one
        span = run.own_span(option.span)
        if matches and run.name in TORCH:
            message = f"{flag} is ambiguous to {run.name} 2.0 and later: {', '.join(matches)}"
            yield Finding(span, message, "write the option's whole name", severity="warning")
        elif not matches and (meant := _meant(spec, flag)):
            written = span.head(len(flag))
            repair = Repair.of(Edit(written, meant)) if written.text == flag else None
            yield Finding(span, f"{run.name} has no option {flag}", f"write {meant}", repair=repair)
        elif spec.complete and not matches and not may_be_past_script:
            advice = "remove it, or move it behind the script if it is meant for the program"
            yield Finding(span, f"{run.name} has no option {flag}", advice)
            return  # its arity is unknown, so the words after it may be misread


@lru_cache(maxsize=256)
def _meant(spec: CommandSpec, flag: str) -> str | None:
    names = spellings(spec)
    letters = _letters(flag)
    same = (name for name in names if _letters(name) == letters)
    # Where not all options are listed, a similar name may be a real option.
    cutoff = 0.8 if spec.complete else 0.93
    return next(same, None) or nearest(flag, names, cutoff)


def _letters(flag: str) -> list[str]:
    return sorted(filter(str.isalnum, flag.lower()))
