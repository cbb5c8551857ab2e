from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    is_garbled,
    place,
    sure_declaration,
    where,
)
from transpile.lint.templates import asks_for_edit
from transpile.model.files.arguments import GivenArgument, value_counts
from transpile.model.files.interfaces import CommandLine


@command_rule("missing-option-value", "error", on_every_path=True)
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """An option that takes a value is given none, or too few.

    The program prints its usage and stops. Often the option was a switch in another version.
    It is a hint at the end of a command if a comment asks the reader to fill it in.
    """
    for argument in line.arguments.given:
        declaration, span = sure_declaration(argument, line), place(context, line, argument)
        if declaration is None or span is None or not argument.spelling:
            continue
        needed, count = value_counts(declaration)[0], len(argument.values)
        if count >= needed or any(one.text is None or one.glob for one in argument.values):
            continue
        if not is_garbled(context, line) and not _precedes_variable(context, argument):
            wanted = f"{needed} values, and gets {count}" if needed > 1 else "a value"
            choices = ", ".join(declaration.choices or ())
            advice = f"give it one of {choices}" if choices else "give it, or leave the option out"
            is_blank = argument is line.arguments.given[-1] and asks_for_edit(context, span)
            message = f"{argument.spelling}{where(declaration)} needs {wanted}"
            yield Finding(span, message, advice, severity="hint" if is_blank else None)


def _precedes_variable(context: LintContext, argument: GivenArgument) -> bool:
    """One that is empty is there to be filled in, or is for option-value-vanishes to report."""
    flag = argument.word.span
    reads = (one.span for one in context.job.reads if flag and one.span.source is flag.source)
    return any(flag and one.line == flag.line and 0 < one.start - flag.end < 4 for one in reads)
