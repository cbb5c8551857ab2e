"""Checks each of the settings that the script's launches name, and places what is found."""

from collections.abc import Callable, Iterable, Iterator
from functools import update_wrapper
from typing import NamedTuple

from transpile.lint.checks import Finding, LintContext, LintRule, Severity, error_if
from transpile.model.files.named_settings import NamedSettings
from transpile.model.launch.launches import Launch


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
        def check(context: LintContext) -> Iterable[Finding]:
            return once_each(
                placed(context, launch, named, fault)
                for launch, named in all_settings(context)
                for fault in faults_of(named)
            )

        return LintRule(id, severity, update_wrapper(check, faults_of))

    return declare


def all_settings(context: LintContext) -> Iterator[tuple[Launch, NamedSettings]]:
    for launch in context.launches:
        for named in context.settings_of(launch).named:
            yield launch, named


def placed(
    context: LintContext, launch: Launch, named: NamedSettings, fault: SettingsFault
) -> Finding | None:
    """None if all of it lies in another script, whose own lint says so."""
    span, line = named.place(fault.at)
    if not (line or context.own_span(span)) or not (own := context.own_span(span, launch.span)):
        return None
    message = f"{line}: {fault.message}" if line else fault.message
    if named.caveat:
        message += f" ({named.caveat})"
    return Finding(
        own, message, fault.advice, severity=error_if(fault.certain and not named.caveat)
    )


def once_each(findings: Iterable[Finding | None]) -> list[Finding]:
    """A launch has several paths, and several launches may share their settings."""
    distinct: dict[object, Finding] = {}
    for one in filter(None, findings):
        distinct.setdefault((one.span, one.message), one)
    return list(distinct.values())
