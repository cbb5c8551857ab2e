from collections.abc import Iterator, Sequence

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    conditions,
    place,
    refuses_strangers,
    span_of_releases,
)
from transpile.lint.checks.programs._option_names import nearest_name
from transpile.model.files.arguments import GivenArgument
from transpile.model.files.interfaces import CommandLine, pins_for
from transpile.project.python.interface import Releases
from transpile.project.python.pins import Pin, version


@command_rule("option-of-other-release", "warning")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """An option is not in the release of its package that the project asks for.

    `--evaluation_strategy` stops a program under a recent transformers, and `--eval_strategy` under
    an old one. The project's requirements and package files say which it uses. If they allow a
    release with the option, it is a hint that the latest lacks it.
    """
    for argument in line.arguments.given:
        releases = argument.declaration.releases if argument.declaration else None
        if releases is None or releases.having == releases.covered or not argument.spelling:
            continue
        span = place(context, line, argument)
        if span is None or not refuses_strangers(argument.interface) or _abbreviates(argument):
            continue
        having = span_of_releases(releases.package, releases.having)
        pins = pins_for(context.job, line, releases.package)
        if pins and not any(_may_have(releases, pin) for pin in pins):
            lacking = f"{pins[0].declared} asks for {pins[0].text}"
            message = f"{argument.spelling} is an option of {having}, but {lacking}"
            advice = _advice(argument, releases, pins[0].lowest or pins[0].highest or ())
            yield Finding(span, message, advice, when=conditions(line, argument))
        elif releases.having[-1] != releases.covered[-1] and _allow_later(pins, releases):
            gone = releases.covered[releases.covered.index(releases.having[-1]) + 1]
            message = f"{argument.spelling} is an option of {having}, and is gone in {gone}"
            advice = _advice(argument, releases, version(gone))
            yield Finding(span, message, advice, severity="hint")


def _abbreviates(argument: GivenArgument) -> bool:
    """A release without the option may take its name for the beginning of another."""
    interface = argument.interface
    longer = interface.beginning_with(argument.spelling)
    return interface.abbreviations and any(one not in argument.readings for one in longer)


def _may_have(releases: Releases, pin: Pin) -> bool:
    """The option may have come or gone anywhere between two releases of the table."""
    first, last = (releases.covered.index(releases.having[end]) for end in (0, -1))
    before, after = releases.covered[:first][-1:], releases.covered[last + 1 :][:1]
    too_old = before and pin.highest is not None and pin.highest <= version(before[0])
    too_new = after and pin.lowest >= version(after[0])
    return not too_old and not too_new


def _allow_later(pins: Sequence[Pin], releases: Releases) -> bool:
    last = version(releases.having[-1])
    return all(pin.highest is None or pin.highest > max(last, pin.lowest) for pin in pins)


def _advice(argument: GivenArgument, releases: Releases, wanted: tuple[int, ...]) -> str:
    release = next((one for one in releases.covered if version(one) >= wanted), None)
    options = argument.interface.by_spelling.items()
    names = [name for name, one in options if one.releases and release in one.releases.having]
    meant = nearest_name(argument.spelling, names)
    return f"the nearest in {release} is {meant}" if meant else "remove it, or change the release"
