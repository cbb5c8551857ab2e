import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, Severity
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    conditions,
    place,
    refuses_strangers,
    span_of_releases,
    tables_of,
    where,
)
from transpile.lint.checks.programs._option_names import (
    glued_name,
    may_be_mistyped,
    near_miss,
    nearest_name,
)
from transpile.model.files.arguments import GivenArgument
from transpile.model.files.interfaces import CommandLine
from transpile.project.python.interface import DeclaredOption

_NAME = re.compile(r"-+[A-Za-z][\w.,:;/\\-]*")
_MANY = 5  # so many strangers are one fault: the script was written for another program


@command_rule("unknown-option", "error")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """The program declares no option of this name.

    It prints its usage and stops, often after the job has waited in a queue. Correct the name, or
    remove the option. It is a warning where a package's options are known only from a table. If
    some declarations cannot be read, or the program lets unknown options pass, only a near miss of
    a declared name is reported.
    """
    flags = [one for one in line.arguments.given if _NAME.fullmatch(one.spelling)]
    unknown = list({one.spelling: one for one in flags if not one.readings}.values())
    refused = [one for one in unknown if refuses_strangers(one.interface)]
    if len(refused) >= _MANY:
        yield from _other_program(context, line, refused)
        return
    for argument in unknown:
        yield from _unknown(context, line, argument)
    for argument in flags:
        if len(argument.readings) > 1:
            yield from _ambiguous(context, line, argument)


def _unknown(context: LintContext, line: CommandLine, argument: GivenArgument) -> Iterator[Finding]:
    interface, flag, word = argument.interface, argument.spelling, argument.word
    # An option of a sourced file is reported where this one reads its variable.
    if (span := context.own_span(word.span, *(read.span for read in word.via))) is None:
        return
    is_ignored = interface.leftovers == "ignored" and not interface.gaps
    is_sure = is_ignored or refuses_strangers(interface)
    if not (is_sure or may_be_mistyped(flag, tuple(interface.by_spelling))):
        return
    given = {one.declaration for one in line.arguments.given}
    names = [name for name, one in interface.by_spelling.items() if one not in given]
    slip = near_miss(flag, names)
    glued = glued_name(flag, [name for name in names if interface.by_spelling[name].nargs != 0])
    message = f"{line.callee.name} has no option {flag}{_by_tables(argument)}"
    severity: Severity
    if refuses_strangers(interface):
        severity = "warning" if tables_of(interface) else "error"
    elif slip or glued:
        severity = "warning"
        if interface.gaps:
            message = f"{flag} is not among the options that {line.callee.name} is seen to declare"
    elif is_ignored:
        severity, message = "hint", f"{message}, and ignores it"
    else:
        return
    advice, repair = "remove it", None
    if glued and not slip:
        advice = f"put a space behind {glued}{where(interface.by_spelling[glued])}"
    elif meant := slip or nearest_name(flag, names):
        shown = meant + where(interface.by_spelling[meant])
        advice = f"write {shown}" if slip else f"the nearest is {shown}"
        written = span.head(len(flag))
        if slip and written.text == flag and refuses_strangers(interface):
            repair = Repair.of(Edit(written, slip))
    labels = (Label(word.span, "written here"),) if word.span and word.span != span else ()
    yield Finding(span, message, advice, labels, conditions(line, argument), repair, severity)


def _by_tables(argument: GivenArgument) -> str:
    tables = [span_of_releases(one.package, one.covered) for one in tables_of(argument.interface)]
    return f" (with {' and '.join(tables)})" if tables else ""


def _ambiguous(
    context: LintContext, line: CommandLine, argument: GivenArgument
) -> Iterator[Finding]:
    span = place(context, line, argument)
    read = [one for one in argument.readings if not one.releases or _in_every_release(one)]
    if span and len(read) > 1 and not argument.interface.gaps:
        names = ", ".join(max(one.spellings, key=len) + where(one) for one in read[:3])
        yield Finding(
            span,
            f"{line.callee.name} has no option {argument.spelling}, and several that begin so",
            f"write one in full: {names}",
            when=conditions(line, argument),
            severity="warning" if tables_of(argument.interface) else "error",
        )


def _in_every_release(declaration: DeclaredOption) -> bool:
    releases = declaration.releases
    return releases is not None and releases.having == releases.covered


def _other_program(
    context: LintContext, line: CommandLine, unknown: list[GivenArgument]
) -> Iterator[Finding]:
    spans = [span for one in unknown if (span := place(context, line, one))]
    if not spans:
        return
    names = ", ".join(one.spelling for one in unknown[:_MANY])
    more = f" and {len(unknown) - _MANY} more" if len(unknown) > _MANY else ""
    yield Finding(
        spans[0],
        f"{line.callee.name} has none of {names}{more}{_by_tables(unknown[0])}",
        "the script seems to be written for another version of the program",
        tuple(Label(span, "not declared either") for span in spans[1:_MANY]),
        severity="warning",
    )
