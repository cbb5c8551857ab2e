import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, labelled, rule
from transpile.lint.checks.programs._command_lines import refuses_strangers
from transpile.model.ir.values import Field
from transpile.model.launch.layers import Program
from transpile.model.launch.options import base_name

_ASSIGNMENT = re.compile(r"([A-Z][A-Z0-9_]+)=")
_TAKES_VARIABLES = re.compile(r"env|export|var|opt(ion)?s|\bset|define|param|^-\w$")


@rule("env-assignment-among-arguments", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An environment variable is assigned among a program's arguments.

    Only ahead of the command does `CUDA_VISIBLE_DEVICES=0` set a variable. Behind it, it is one
    more argument, which the program rejects or ignores. Move it to the front.
    """
    for launch in context.launches:
        program = launch.program
        if program is None or not _takes_options(context, program):
            continue
        for option in program.options:
            if option.kind == "flag" and _TAKES_VARIABLES.search(option.spelling):
                if any("=" in word.known_start for word in option.words[1:]):
                    break  # the words that follow may be its values too
            for word in option.words:
                found = _ASSIGNMENT.match(word.known_start)
                span = context.word_span(word) if found else None
                if found and span and _is_variable(context, program, found[1], word):
                    start = context.own_span(launch.call.node.words[0].span)
                    yield Finding(
                        span,
                        f"{program.name} gets {found[1]}=... as an argument, "
                        "and the variable is not set",
                        "move it ahead of the command, or export it",
                        labelled(start, "the command begins here"),
                    )


def _takes_options(context: LintContext, program: Program) -> bool:
    """A shell script or an unknown command may well take settings, or a command, in this form."""
    if any((base_name(word) or "").startswith("python") for word in program.arguments):
        return False
    is_known = (base_name(program.word) or "") in context.rules.programs
    return is_known or program.is_python


def _is_variable(context: LintContext, program: Program, name: str, word: Field) -> bool:
    rules = context.rules
    if program.kind == "command":  # these known programs have no settings in capitals
        return True
    if rules.is_known_variable(name) or name in rules.accelerators.known_names:
        return True
    lines = (line for line in context.command_lines if line.program is program)
    return name.endswith("_VISIBLE_DEVICES") or any(
        one.word is word and not one.readings and refuses_strangers(one.interface)
        for line in lines
        for one in line.arguments.given
    )
