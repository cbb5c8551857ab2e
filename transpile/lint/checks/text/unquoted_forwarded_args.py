import re
from collections.abc import Iterator
from dataclasses import replace

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.model.ir.option_words import is_whole_value, lone_param, written_text
from transpile.syntax import nodes
from transpile.syntax.source import Span

_ALL_ARGUMENTS = re.compile(r"\$(?:[@*]|\{[@*](?::[^}]*)?\})")


@rule("unquoted-forwarded-args", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """The script's arguments are split again on their way to the program.

    Unquoted `$@` and `$*` cut an argument such as `--prefix "sum up: "` into pieces, and so does
    a string that was filled from them. Write `"$@"`, and store arguments in an array.
    Many scripts do this on purpose, so it is a hint unless the script turns on `set -eu` and its
    program takes options, whose values may be any text.
    """
    for finding in _findings(context):
        yield finding if _is_strict(context) else replace(finding, severity="hint")


def _is_strict(context: LintContext) -> bool:
    kinds = {
        option.kind for one in context.launches if one.program for option in one.program.options
    }
    takes_options = "flag" in kinds and "override" not in kinds
    return takes_options and {"errexit", "nounset"} <= context.index.options


def _findings(context: LintContext) -> Iterator[Finding]:
    commands = dict.fromkeys(stage.call.node for one in context.launches for stage in one.stages)
    for word in (word for command in commands for word in command.words):
        if (
            word.span.text == '"$*"'
            and word.span.source is context.source
            and _joins(context, word)
        ):
            message = "two or more arguments reach the program as one word"
            repair = Repair.of(Edit(word.span, '"$@"'))
            yield Finding(word.span, message, 'write `"$@"`', repair=repair)
            return
        part = word.parts[0] if len(word.parts) == 1 else None
        if isinstance(part, nodes.DoubleQuoted) and (split := _split_into_array(context, word)):
            message = "an argument that holds a blank is split in two as it enters the array"
            quoted = '"' + split.text.replace("*", "@", 1) + '"'
            yield Finding(
                split, message, f"write `{quoted}`", repair=Repair.of(Edit(split, quoted))
            )
            return
        if not isinstance(part, nodes.Param) or word.span.source is not context.source:
            continue
        message = "an argument that holds a blank is split in two on its way to the program"
        if _ALL_ARGUMENTS.fullmatch(word.span.text):
            quoted = '"' + word.span.text.replace("*", "@", 1) + '"'
            if _carries_option_string(context, part):
                continue
            repair = Repair.of(Edit(word.span, quoted))
            yield Finding(word.span, message, f"write `{quoted}`", repair=repair)
            return
        if stored := _stored_arguments(context, part.name):
            yield Finding(
                word.span,
                message,
                f'write `{part.name}=("$@")` and `"${{{part.name}[@]}}"`',
                (Label(stored, "the arguments are stored here"),),
            )
            return


def _split_into_array(context: LintContext, word: nodes.Word) -> Span | None:
    """An unquoted `$@` among the elements of the array that a word expands."""
    array = lone_param(word)
    if array is None or array.index is None or not is_whole_value(array):
        return None
    elements = (
        element.value.span
        for one in context.index.assignments_to(array.name)
        if isinstance(one.value, nodes.ArrayLiteral)
        for element in one.value.elements
    )
    return next((span for span in elements if _ALL_ARGUMENTS.fullmatch(span.text)), None)


def _joins(context: LintContext, word: nodes.Word) -> bool:
    """Whether it stands for arguments, and not for one value as in `--prompt "$*"`."""
    return any(
        option.kind != "flag" or len(option.values) > 1
        for launch in context.launches
        if launch.program and launch.program.is_python
        for option in launch.program.options
        if option.words[-1].word is word
    )


def _carries_option_string(context: LintContext, node: nodes.Node) -> bool:
    """Whether it is in a function that some caller gives several options in one word."""
    function = context.index.enclosing(node, nodes.Function)
    return function is not None and any(
        re.match(r"-\S+ ", written_text(word))
        for call in context.index.named(function.name)
        for word in call.words
    )


def _stored_arguments(context: LintContext, name: str) -> Span | None:
    for write in context.job.writes_of(name):
        text = write.node.value.span.text if isinstance(write.node, nodes.Assignment) else ""
        if _ALL_ARGUMENTS.fullmatch(text.strip('()"')):
            return write.span
    return None
