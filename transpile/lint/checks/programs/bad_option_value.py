from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, error_if
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    conditions,
    is_garbled,
    is_placeholder,
    is_unfilled,
    sure_declaration,
    where,
)
from transpile.lint.checks.programs._option_names import near_miss
from transpile.lint.similar_names import nearest
from transpile.model.files.arguments import SUBCOMMAND, GivenArgument
from transpile.model.files.interfaces import CommandLine
from transpile.project.python.interface import DeclaredOption
from transpile.secrets import is_secret_name

_TRUE, _FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
_MOST_CHOICES_SHOWN = 8


@command_rule("bad-option-value", "error")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """A value is not of its option's type, or not among its choices.

    The program prints its usage and stops: `1e4` is no `int` to Python. An option declared with
    `type=bool` is worse, since it reads `False` as true and the job goes on. A choice that a table
    lacks is a warning, as a plug-in or a later release may add it.
    """
    for argument in line.arguments.given:
        declaration = sure_declaration(argument, line)
        if declaration is None or declaration.nargs == 0:
            continue
        name = argument.spelling or declaration.spellings[0]
        if name == SUBCOMMAND:
            if _was_given_before(context, line, argument):
                continue
            name = f"the subcommand of {line.callee.name}"
        for value in argument.values[: 1 if declaration.nargs is None else None]:
            span = context.word_span(value)
            if span is None or not value.text or value.glob:
                continue
            if value.text == "=" or is_placeholder(value):
                continue
            shown = "its value" if is_secret_name(name) else f"`{value.text}`"
            certain = True
            if fault := _type_fault(declaration, value.text):
                message, advice = fault
            elif _is_other_choice(declaration, value.text):
                # Code that was not read may add choices.
                if argument.interface.gaps and not near_miss(value.text, declaration.choices or ()):
                    continue
                message, advice = "has no choice {}", _choices(declaration, value.text)
                certain = not declaration.releases and not argument.interface.gaps
            else:
                continue
            if is_unfilled(context, span) or is_garbled(context, line):
                break
            used = context.own_span(argument.word.span)
            yield Finding(
                span,
                f"{name}{where(declaration)} {message.format(shown)}",
                advice,
                (Label(used, "given here"),) if used and used.line != span.line else (),
                conditions(line, argument),
                severity=error_if(certain),
            )
            break


def _was_given_before(context: LintContext, line: CommandLine, argument: GivenArgument) -> bool:
    """A subcommand that is gone is one fault, however often the script calls it."""
    alike = (
        other
        for other in context.command_lines
        if other.callee.name == line.callee.name
        and any(one.word.text == argument.word.text for one in other.arguments.given)
    )
    return next(alike).launch.call.node is not line.launch.call.node


def _type_fault(declaration: DeclaredOption, text: str) -> tuple[str, str] | None:
    """A message with a place for the value, and advice."""
    number = _number(text)
    match declaration.type:
        case "int" if not isinstance(number, int):
            whole = number is not None and number.is_integer()
            return "takes a whole number, not {}", f"write {number:.0f}" if whole else ""
        case "float" if number is None:
            return "takes a number, not {}", ""
        case "bool" if text.lower() not in (*_TRUE, *_FALSE):
            return "takes true or false, not {}", ""
        case "truthy" if text.lower() in _FALSE:
            advice = 'pass "" for false, or leave the option out if that is its default'
            return "is declared with type=bool, which reads {} as true", advice
    return None


def _number(text: str) -> int | float | None:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return None


def _is_other_choice(declaration: DeclaredOption, text: str) -> bool:
    if not declaration.choices or declaration.type in ("bool", "truthy"):
        return False
    if declaration.type in ("int", "float"):
        return _number(text) not in map(_number, declaration.choices)
    return text not in declaration.choices


def _choices(declaration: DeclaredOption, text: str) -> str:
    choices = {one.lower(): one for one in declaration.choices or ()}
    if near := nearest(text.lower(), choices, 0.75):
        return f"the nearest is {choices[near]}"
    more = ", ..." if len(choices) > _MOST_CHOICES_SHOWN else ""
    return f"it takes {', '.join(list(choices.values())[:_MOST_CHOICES_SHOWN])}{more}"
