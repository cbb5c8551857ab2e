from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    is_garbled,
    place,
    reads_settings_file,
    where,
)
from transpile.model.files.arguments import value_counts
from transpile.model.files.interfaces import CommandLine, local_rank_flags
from transpile.project.python.interface import DeclaredOption


@command_rule("missing-required-option", "error", on_every_path=True)
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """The program requires an argument that it is not given.

    It prints its usage and stops. Nothing is reported if a word such as `"$@"` may supply it.
    """
    arguments, span = line.arguments, place(context, line)
    if span is None or arguments.open_ended or reads_settings_file(line):
        return
    # A word that nothing takes may be the missing one, and is reported as such.
    if any(not one.readings and not one.interface.gaps for one in arguments.given):
        return
    declarations = (one for interface in arguments.interfaces for one in interface.declarations)
    missing = [one for one in declarations if one.required and not _is_given(one, line)]
    if missing and not _has_empty_word(line) and not is_garbled(context, line):
        names = ", ".join(max(one.spellings, key=len) + where(one) for one in missing)
        yield Finding(span, f"{line.callee.name} requires {names}", "add what is missing")


def _is_given(declaration: DeclaredOption, line: CommandLine) -> bool:
    if declaration.is_positional:
        if not line.arguments.positions_known or not value_counts(declaration)[0]:
            return True
    given = {one.spelling for one in line.arguments.given} | set(local_rank_flags(line.launch))
    return bool(line.arguments.of(declaration) or given & set(declaration.spellings))


def _has_empty_word(line: CommandLine) -> bool:
    """An unquoted variable that the user is to fill in gives no argument as yet."""
    stage = line.launch.stages[-1]
    return len({word.word for word in stage.words}) < len(stage.call.node.words)
