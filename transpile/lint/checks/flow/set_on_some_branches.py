import re
from collections.abc import Iterator
from itertools import product

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._job_calls import conditions_from
from transpile.lint.checks.flow._unset_variables import is_expected_from_outside, is_supplied
from transpile.model.ir.values import ALWAYS, NEVER, Read, Test, render, symbols, tests_in
from transpile.model.launch.options import Option


@rule("set-on-some-branches", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An option's value comes from a variable that only some branches set.

    On the other paths the option is left without its value, and the job fails far from the cause,
    or takes the next option for the value. Give the variable a default, or add an `else` that
    stops with a message. It is a hint if only values that the script does not name are affected,
    if just one branch sets the variable, or if CI or a file nearby supplies it.
    """
    job = context.job
    partial = {
        read.name
        for read in job.reads
        if read.assigned not in (ALWAYS, NEVER) and read.writes and not read.after_source
    }
    partial = {name for name in partial if not is_expected_from_outside(context, name)}
    if not partial or not job.complete:
        return
    findings = list(_findings(context, partial))
    yield from sorted(findings, key=lambda one: one.severity == "hint")[:1]


def _findings(context: LintContext, partial: set[str]) -> Iterator[Finding]:
    for option, launches in context.options.items():
        reads = [(read, _deciding_tests(read)) for read in _reads_in(option, partial)]
        for launch, (read, tests) in product(launches, reads):
            when = conditions_from(launch, tests)
            if not when or read.span.source is not context.source or _holds_options(read):
                continue
            decisions = (one for one in launch.variant.decisions if one.test in tests)
            is_named = any(one.holds and one.noteworthy for one in decisions)
            is_sure = is_named and len(read.writes) > 1 and not is_supplied(context, read.name)
            yield Finding(
                read.span,
                f"{read.name} is set on some branches only; on the others "
                f"`{option.spelling}` goes without it",
                "give it a default, or add a last branch that stops with a message",
                tuple(Label(write.span, "set here") for write in read.writes.values())[:3],
                when,
                severity=None if is_sure else "hint",
            )


def _reads_in(option: Option, names: set[str]) -> list[Read]:
    """Where an option's value takes one of these variables from outside the script."""
    if option.kind not in ("flag", "override") or option.value is None:
        return []
    return [one.via[0] for one in symbols(option.value.value) if one.name in names and one.via]


def _holds_options(read: Read) -> bool:
    """An optional group of options is meant to be empty elsewhere."""
    texts = [render(write.value).strip() for write in read.writes.values()]
    return any(not text or re.match(r"--?[A-Za-z]|[_-]", text) for text in texts)


def _deciding_tests(read: Read) -> set[Test]:
    """Those that decide whether the variable is set; none if the analysis cannot say."""
    tests = set(tests_in(read.assigned))
    return set() if any(test.operator == "?" for test in tests) else tests
