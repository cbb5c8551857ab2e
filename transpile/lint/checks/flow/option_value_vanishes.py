import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._job_calls import conditions_from
from transpile.lint.checks.flow._unset_variables import sources_option_parser
from transpile.model.ir.values import Choice, Read, Test, constant, pieces, render, tests_in
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option
from transpile.syntax.source import Span

_UNQUOTED_AFTER = re.compile(r"[ \t]+(\$\{?(\w+)(?::?-)?\}?)(?=[\s\"]|\Z)")
_OPTION_GROUP = re.compile(r"(?i)(?:args?|opts?|options?|flags?|params|config|cmd)\Z")


@rule("option-value-vanishes", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An option's unquoted value is empty, so it vanishes.

    With an empty `DATA`, `--data $DATA --lr 1` reaches the program as `--data --lr 1`. The
    program rejects that, or takes the next option for the value. Fill in the value, or pass the
    option only when there is one: `${DATA:+--data "$DATA"}`. `DATA=""` as a blank to fill in is
    a hint. Nothing is reported where a sourced parser such as `parse_options.sh` may fill it in.
    """
    if sources_option_parser(context):
        return
    for option, launches in context.options.items():
        after = _precedes_a_variable(option)
        if not after or not context.own_span(option.span):
            continue
        name, span = after[2], Span(context.source, *after.span(1))
        if not _is_value_for(option.spelling, name) or _can_hold_options(context, name):
            continue
        reads = [read for read in context.job.reads_of(name) if read.span.start == span.start]
        if not reads or not _can_be_empty(context, reads[0]):
            continue
        launch = next((one for one in launches if not _receives(one, reads)), None)
        if launch is None:
            continue
        empty = [one for one in reads[0].writes.values() if constant(one.value) == ""]
        always = constant(reads[0].value) == ""
        yield Finding(
            span,
            f"{name} {'is' if always else 'can be'} empty, and then `{option.spelling}` is "
            "left without a value or swallows the next argument",
            f'give {name} a value, or write `${{{name}:+{option.spelling} "${name}"}}`',
            tuple(Label(write.span, "set to nothing here") for write in empty[:1]),
            conditions_from(launch, _deciding_tests(reads[0])),
            severity="hint" if always and len(context.job.writes_of(name)) == 1 else None,
        )
        return


def _precedes_a_variable(option: Option) -> re.Match[str] | None:
    """For a flag that is left with no value: the variable written behind it."""
    if option.values or option.kind != "flag" or (flag := option.span) is None:
        return None
    return _UNQUOTED_AFTER.match(flag.source.text, flag.end)


def _receives(launch: Launch, reads: list[Read]) -> bool:
    words = (word for stage in launch.stages for word in stage.words)
    return any(read in reads for word in words for read in word.via)


def _can_be_empty(context: LintContext, read: Read) -> bool:
    choices = [piece for piece in pieces(read.value) if isinstance(piece, Choice)]
    arms = [arm for choice in choices for arm in (choice.then, choice.otherwise)]
    empty = any(constant(value) == "" for value in (read.value, *arms))
    return empty and all(one.operator != ":?" for one in context.index.expansions_of(read.name))


def _deciding_tests(read: Read) -> set[Test]:
    """The tests that choose the variable's value."""
    choices = (piece for piece in pieces(read.value) if isinstance(piece, Choice))
    return {test for choice in choices for test in tests_in(choice.condition)}


def _is_value_for(flag: str, name: str) -> bool:
    """A switch may be followed by an unrelated variable, so their names must share a word."""
    flag_words, name_words = (re.findall(r"[a-z]+", text.lower()) for text in (flag, name))
    return not _OPTION_GROUP.search(name) and not set(flag_words).isdisjoint(name_words)


def _can_hold_options(context: LintContext, name: str) -> bool:
    return any("--" in render(write.value) for write in context.job.writes_of(name))
