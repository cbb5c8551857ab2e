from collections.abc import Iterator, Sequence
from itertools import takewhile

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import (
    command_rule,
    conditions,
    is_garbled,
    is_placeholder,
    is_unfilled,
    place,
    reads_settings_file,
    refuses_strangers,
    sure_declaration,
    where,
)
from transpile.lint.checks.programs._option_names import nearest_name
from transpile.lint.finding import error_if
from transpile.model.files.arguments import GivenArgument
from transpile.model.files.interfaces import CommandLine
from transpile.project.python.interface import DeclaredOption
from transpile.secrets import MASK, is_secret_name

_TRUTH_VALUES = ("true", "false", "0", "1", "yes", "no")
_DESCRIBING = frozenset("path paths dir directory folder name your".split())


@command_rule("stray-argument", "error")
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """No option or positional argument of the program takes this word.

    Typical are a value behind a switch (`--resume False`), an option without its dashes, and a
    second value for an option that takes one. The program prints its usage and stops. One that
    ignores such words takes `--resume False` to mean that the switch is on.
    """
    given = line.arguments.given
    for argument in given:
        declaration = sure_declaration(argument, line)
        if declaration and declaration.nargs == 0 and argument.spelling and argument.values:
            if span := place(context, line, argument):
                yield Finding(span, *_value_of_switch(argument, declaration))
    # A placeholder such as `<path to data>` falls into several words.
    if reads_settings_file(line) or any(map(is_placeholder, line.program.arguments)):
        return
    for index, (before, argument) in enumerate(zip([None, *given], given, strict=False)):
        if _is_stray(argument) and not (before and _is_stray(before)):
            if before and _is_prose(before, given[index:]):
                continue
            finding = _stray(context, line, before, argument)
            if finding and not is_garbled(context, line) and not is_unfilled(context, finding.span):
                yield finding


def _is_stray(argument: GivenArgument) -> bool:
    return not argument.spelling and not argument.readings


def _is_prose(option: GivenArgument, rest: Sequence[GivenArgument]) -> bool:
    """A value such as "path of data" falls apart, but is there to be replaced."""
    words = [*option.values, *(one.word for one in takewhile(_is_stray, rest))]
    return len(words) > 1 and any(str(word).lower() in _DESCRIBING for word in words)


def _stray(
    context: LintContext, line: CommandLine, before: GivenArgument | None, argument: GivenArgument
) -> Finding | None:
    word, interface, span = argument.word, argument.interface, context.word_span(argument.word)
    takes_words = bool(interface.positionals)
    if span is None or word.glob or (takes_words and not line.arguments.positions_known):
        return None
    text = span.source.line_text(span.line)
    if "<" in text[: span.column] and ">" in text[span.column :]:
        return None  # inside a placeholder, whose ends a second shell takes for redirections
    ahead = sure_declaration(before, line) if before and before.spelling else None
    if before and before.spelling and ahead is None:
        return None
    certain = refuses_strangers(interface)
    name, equals, _ = word.known_start.partition("=")
    if equals and name.isupper():
        return None  # env-assignment-among-arguments
    dashed = interface.declares(f"--{name}") if equals or word.text else None
    shown = MASK if before and is_secret_name(before.spelling) else word
    message = f"{line.callee.name} has no use for the word `{shown}`"
    if dashed and (certain or interface.leftovers != "passed on"):
        advice = f"write --{name}{where(dashed)}"
    elif before and ahead and ahead.nargs == 0 and str(word).lower() in _TRUTH_VALUES:
        if not certain and str(word).lower() in ("true", "1", "yes"):
            return None  # if the word is ignored, it has its effect all the same
        message, advice = _value_of_switch(before, ahead)
    elif not certain:
        return None
    elif before and [one.text for one in before.values] == ["="]:
        advice = "leave out the `=`, or the spaces around it"
    elif before and ahead:
        more = "no further value: quote one that has spaces" if before.values else "no value"
        advice = f"{before.spelling}{where(ahead)} takes {more}"
        is_split = before.values and before.values[-1].word is word.word
        if word.word and is_split and before.word.word is not word.word:
            span = context.own_span(word.word.span) or span  # the expansion that lacks its quotes
    else:
        advice = _missing_name(line, argument)
    when = conditions(line, *filter(None, (before, argument)))
    return Finding(span, message, advice, when=when, severity=error_if(certain))


def _value_of_switch(argument: GivenArgument, declaration: DeclaredOption) -> tuple[str, str]:
    message = f"{argument.spelling} is a switch{where(declaration)}, and takes no value"
    return message, f"give {argument.spelling} alone to turn it on, or leave it out"


def _missing_name(line: CommandLine, argument: GivenArgument) -> str:
    interface = argument.interface
    absent = [name for name, one in interface.by_spelling.items() if not line.arguments.of(one)]
    stem = str(argument.word).rpartition("/")[2].partition("=")[0].partition(".")[0]
    if meant := nearest_name(f"--{stem.rstrip('s')}", absent):
        meant += where(interface.by_spelling[meant])
        return f"put an option's name ahead of it, such as {meant}"
    return "remove it, or put an option's name ahead of it"
