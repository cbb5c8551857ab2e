from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    conditions,
    place,
    sure_declaration,
    where,
)
from transpile.model.files.interfaces import CommandLine


@command_rule("conflicting-options", "error")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """Two options are given that the program's parser declares mutually exclusive.

    It prints its usage and stops. Keep one of them. It is a warning if it takes a branch to bring
    them together.
    """
    for interface in line.arguments.interfaces:
        for group in interface.exclusive:
            members = {
                declaration: one
                for one in line.arguments.given
                if (declaration := sure_declaration(one, line))
                and set(declaration.spellings) & set(group)
            }
            if len(members) < 2:
                continue
            (_, first), (declaration, second), *_ = members.items()
            early, late = place(context, line, first), place(context, line, second)
            if early and late:
                yield Finding(
                    late,
                    f"{second.spelling}{where(declaration)} is not allowed with {first.spelling}",
                    "keep one of them",
                    (Label(early, "the other is given here"),),
                    conditions(line, first, second),
                )
