import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.variables._near_misses import near_misses
from transpile.lint.checks.variables._unused_variables import (
    flags_held,
    is_input,
    is_shown,
    unread_variables,
    unused_variables,
)
from transpile.lint.similar_names import (
    are_counterparts,
    is_acronym,
    is_misspelling,
    likeness,
    words_of,
)
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import Read, Write, constant, render, symbols
from transpile.model.launch.options import Option
from transpile.syntax import nodes

_NUMBER = re.compile(r"\d+(\.\d+)?(e-?\d+)?")
_LABEL_OR_SPARE = re.compile(r"(?i)(name|tag|options|opts|args)\Z")
_NAME_WITH_FIELDS = re.compile(r"[\d./\0-]*[A-Za-z_][\w./\0-]*")


@rule("unused-setting", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A setting is stored and never used.

    Whoever changes it gets the same job as before. It is a warning if the option of its name has
    another value, if it is a misspelling of a variable that is used, if it holds an option
    that the script accepts, or if it is the script's last argument. Pass the variable to the
    program, or delete it. A constant among other unused ones is a template's leftover, and a hint.
    """
    for name, write in context.once(unused_variables).items():
        if flags_held(render(write.value)) or _is_named_in_text(context, name):
            continue
        if all(constant(one.value) == "" for one in context.job.writes_of(name)):
            continue
        if name in {one.name for one in context.once(near_misses).values()}:
            continue
        found = _hard_coded(context, write) or _misspelt(context, write) or _dropped(context, write)
        if found:
            yield found
    yield from _only_in_names(context)


def _only_in_names(context: LintContext) -> Iterator[Finding]:
    """A run is named after a number, and is started with another."""
    for name, write in {one.name: one for one in context.own_writes}.items():
        number = constant(write.value) or ""
        if not _NUMBER.fullmatch(number) or not _is_field_of_names(context, name):
            continue
        options = [one for one in context.options if _is_option_for(one, name)]
        text = options[0].text if len(options) == 1 else None
        if not (text and _NUMBER.fullmatch(text)) or float(text) == float(number):
            continue
        if span := context.word_span(options[0].values[0]):
            yield Finding(
                span,
                f"`{options[0].spelling}` is {text}, but the run is named after {name}={number}",
                f"write `${{{name}}}` here",
                (Label(write.span, f"{name} is set here"),),
            )


def _is_field_of_names(context: LintContext, name: str) -> bool:
    """Is it set once, and used only in words such as `runs/lr$LR`?"""
    index = context.index
    reads = (one for one in index.of(name) if not (one.writes or is_shown(context, one.node)))
    words = [index.word_of(one.node)[0] for one in reads]
    if not words or len(context.job.writes_of(name)) > 1:
        return False
    return all(word and _NAME_WITH_FIELDS.fullmatch(written_text(word)) for word in words)


def _is_named_in_text(context: LintContext, name: str) -> bool:
    """A function or a program may be given the name, or it lacks its `$`."""
    return name.isupper() and any(text.strip("{}/") == name for text in context.index.texts)


def _hard_coded(context: LintContext, write: Write) -> Finding | None:
    """The option that has the variable's name gets a constant, or another option's variable."""
    name, writes = write.name, context.job.writes_of(write.name)
    option = next((one for one in context.options if _is_option_for(one, name)), None)
    if option is None or option.value is None or option.span is None:
        return None
    label = Label(write.span, f"{name} is set here, and never used")
    advice = f"write `${{{name}}}` here, or delete {name}"
    reads = [one for one in option.value.via if one.span.line == option.span.line]
    if reads:
        other = reads[-1]
        if not context.own_span(other.span) or not _belongs_elsewhere(context, other, option):
            return None
        message = f"`{option.spelling}` takes {other.name}, so {name} has no effect"
        return Finding(other.span, message, advice, (label,))
    span, texts = context.word_span(option.value), {constant(one.value) for one in writes}
    if span is None or option.text is None or texts == {option.text}:
        return None
    choice = context.index.enclosing(write.node, nodes.If)
    if choice and choice.span.contains(span):
        return None  # each branch sets both
    is_idle = None not in texts and _is_leftover(context, name, option)
    message = f"`{option.spelling}` has a fixed value, so {name} has no effect"
    return Finding(span, message, advice, (label,), severity="hint" if is_idle else None)


def _is_leftover(context: LintContext, name: str, option: Option) -> bool:
    """Is the constant a label, one of several unused ones, or only roughly the option's name?"""
    key = option.name.rpartition(".")[2]
    is_same = words_of(key) == words_of(name) or is_acronym(key, name)
    return not is_same or words_of(name)[-1] == "name" or len(context.once(unused_variables)) > 1


def _belongs_elsewhere(context: LintContext, read: Read, option: Option) -> bool:
    others = (one for one in context.options if one.name != option.name)
    return any(_is_option_for(one, read.name) for one in others)


def _is_option_for(option: Option, name: str) -> bool:
    key = option.name.rpartition(".")[2]
    if option.kind not in ("flag", "override") or len(name) < 2 or are_counterparts(key, name):
        return False
    return is_misspelling(key, name) or likeness(key, name) == 1 or is_acronym(key, name)


def _misspelt(context: LintContext, write: Write) -> Finding | None:
    unread = context.once(unread_variables)
    for other in context.own_writes:
        if other.name in unread or not is_misspelling(write.name, other.name):
            continue
        in_same_scope = context.index.scopes.get(other.node) is context.index.scopes.get(write.node)
        if other.span.start > write.span.start or not in_same_scope:
            continue
        reads = context.job.reads_of(other.name)
        if any(write.span.contains(read.span) for read in reads):
            continue
        if any(read.span.start > write.span.end for read in reads):
            return Finding(
                write.span,
                f"{write.name} is never used, but {other.name} is",
                f"did you mean {other.name}?",
                (Label(other.span, f"{other.name} is set here"),),
            )
    return None


def _dropped(context: LintContext, write: Write) -> Finding | None:
    is_printed = any(is_shown(context, one) for one in context.index.expansions_of(write.name))
    fate = "only printed" if is_printed else "never used"
    for one in context.job.writes_of(write.name):
        arm = context.index.enclosing(one.node, nodes.CaseArm)
        if arm and re.match(r"--?\w", option := written_text(arm.patterns[0])):
            message = f"`{option}` is accepted and stored in {one.name}, which is {fate}"
            return Finding(one.span, message, f"use {one.name}, or delete the option")
    if not is_input(write):
        return None
    return Finding(
        write.span,
        f"{write.name} takes a value from the caller, and is {fate}",
        "pass it to the program, or delete it",
        severity=None if _is_oversight(context, write) and not is_printed else "hint",
    )


def _is_oversight(context: LintContext, write: Write) -> bool:
    """Scripts that share one list of inputs drop several, or some that hold another's place."""
    if sum(map(is_input, context.once(unused_variables).values())) > 1:
        return False
    if _LABEL_OR_SPARE.search(write.name):
        return False
    name = next(symbols(write.value)).name
    return name.isdigit() and not any(map(context.job.reads_of, (str(int(name) + 1), "@", "*")))
