"""Checks each of the settings that the script's launches name, and places what is found."""

from collections.abc import Callable, Iterable, Iterator
from functools import update_wrapper
from itertools import islice
from typing import NamedTuple

from transpile.lint.checks import Finding, LintContext, LintRule, Severity, error_if
from transpile.model.files.named_settings import NamedSettings
from transpile.model.launch.launches import Launch

_MOST_FAULTS = 5  # of one kind in one text: with more, it is likely the wrong file


class SettingsFault(NamedTuple):
    at: int  # in the text of the settings
    message: str
    advice: str
    certain: bool = True


def settings_rule(
    id: str, severity: Severity
) -> Callable[[Callable[[NamedSettings], Iterable[SettingsFault]]], LintRule]:
    """Declare a rule whose check needs nothing but the settings themselves."""

    def declare(faults_of: Callable[[NamedSettings], Iterable[SettingsFault]]) -> LintRule:
        def check(context: LintContext) -> Iterator[Finding]:
            for launch in context.launches:
                for named in context.settings_of(launch).named:
                    yield from placed(context, launch, named, faults_of(named))

        return LintRule(id, severity, update_wrapper(check, faults_of))

    return declare


def placed(
    context: LintContext, launch: Launch, named: NamedSettings, faults: Iterable[SettingsFault]
) -> Iterator[Finding]:
    """Less those that lie wholly in another script, whose own lint reports them."""
    for fault in islice(faults, _MOST_FAULTS):
        span, line = named.place(fault.at)
        own = context.own_span(span, launch.span)
        if own is None or not (line or context.own_span(span)):
            continue
        message = f"{line}: {fault.message}" if line else fault.message
        if named.caveat:
            message += f" ({named.caveat})"
        certain = fault.certain and not named.caveat
        yield Finding(own, message, fault.advice, severity=error_if(certain))
