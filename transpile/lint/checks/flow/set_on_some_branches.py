from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.flow._calls import options_of
from transpile.lint.checks.flow._variables import is_expected_from_outside
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.launches import Launch
from transpile.model.values import ALWAYS, NEVER, Read, Symbol, leaves, render, tests_in


@rule("set-on-some-branches", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """An option's value comes from a variable that only some branches set.

    On the other paths the option is left without its value, and the job fails far from the cause,
    or takes the next option for the value. Give the variable a default, or add an `else` that
    stops with a message.
    """
    job = subject.job
    partial = {
        read.name
        for read in job.reads
        if read.assigned not in (ALWAYS, NEVER) and read.writes and not read.after_source
    }
    partial = {name for name in partial if not is_expected_from_outside(subject, name)}
    for launch in subject.launches if partial and job.complete else ():
        for option in options_of(launch):
            if option.kind not in ("flag", "override") or option.value is None:
                continue
            for leaf in leaves(option.value.value):
                if not isinstance(leaf, Symbol) or leaf.name not in partial or not leaf.via:
                    continue
                read = leaf.via[0]
                when = _conditions(launch, read)
                if not when or read.span.source is not subject.source or _holds_options(read):
                    continue
                yield Finding(
                    read.span,
                    f"{read.name} is set on some branches only; on the others "
                    f"`{option.spelling}` goes without it",
                    "give it a default, or add a last branch that stops with a message",
                    tuple(Label(write.span, "set here") for write in read.writes.values())[:3],
                    when,
                )
                return


def _holds_options(read: Read) -> bool:
    """An optional group of options is meant to be empty elsewhere."""
    texts = [render(write.value).strip() for write in read.writes.values()]
    return any(not text or re.match(r"--?[A-Za-z]|[_-]", text) for text in texts)


def _conditions(launch: Launch, read: Read) -> tuple[str, ...]:
    """Why the variable is unset on this path; nothing if the analysis cannot say."""
    tests = set(tests_in(read.assigned))
    if any(test.operator == "?" for test in tests):
        return ()
    decisions = launch.variant.decisions
    return tuple(str(one) for one in decisions if one.test in tests and one.noteworthy)
