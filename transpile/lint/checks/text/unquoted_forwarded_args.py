"""A script's arguments, handed on without quotes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.finding import Finding, Label, Repair
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.ir.option_words import written_text
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_ALL_ARGUMENTS = re.compile(r"\$(?:[@*]|\{[@*](?::[^}]*)?\})")


@rule("unquoted-forwarded-args", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """The script's arguments are split again on their way to the program.

    Unquoted `$@` and `$*` cut an argument such as `--prefix "sum up: "` into pieces, and so does
    a string that was filled from them. Write `"$@"`, and store arguments in an array.
    """
    if not _ALL_ARGUMENTS.search(subject.source.text):
        return
    commands = dict.fromkeys(stage.call.node for one in subject.launches for stage in one.stages)
    for word in (word for command in commands for word in command.words):
        if (
            word.span.text == '"$*"'
            and word.span.source is subject.source
            and _joins(subject, word)
        ):
            message = "two or more arguments reach the program as one word"
            repair = Repair.of(Edit(word.span, '"$@"'))
            yield Finding(word.span, message, 'write `"$@"`', repair=repair)
            return
        part = word.parts[0] if len(word.parts) == 1 else None
        if isinstance(part, nodes.DoubleQuoted) and (split := _split_into_array(subject, word)):
            message = "an argument that holds a blank is split in two as it enters the array"
            quoted = '"' + split.text.replace("*", "@", 1) + '"'
            yield Finding(
                split, message, f"write `{quoted}`", repair=Repair.of(Edit(split, quoted))
            )
            return
        if not isinstance(part, nodes.Param) or word.span.source is not subject.source:
            continue
        message = "an argument that holds a blank is split in two on its way to the program"
        if _ALL_ARGUMENTS.fullmatch(word.span.text):
            quoted = '"' + word.span.text.replace("*", "@", 1) + '"'
            if _carries_option_string(subject, part):
                continue
            repair = Repair.of(Edit(word.span, quoted))
            yield Finding(word.span, message, f"write `{quoted}`", repair=repair)
            return
        if stored := _stored_arguments(subject, part.name):
            yield Finding(
                word.span,
                message,
                f'write `{part.name}=("$@")` and `"${{{part.name}[@]}}"`',
                (Label(stored, "the arguments are stored here"),),
            )
            return


def _split_into_array(subject: Subject, word: nodes.Word) -> Span | None:
    """An unquoted `$@` among the elements of the array that a word expands."""
    array = re.fullmatch(r'"\$\{(\w+)\[@\]\}"', word.span.text)
    writes = subject.job.writes_of(array[1]) if array else ()
    elements = (
        node.span
        for write in writes
        if write.span.source is subject.source and "=(" in write.span.text
        for node in walk(write.node)
        if isinstance(node, nodes.Word)
    )
    return next((span for span in elements if _ALL_ARGUMENTS.fullmatch(span.text)), None)


def _joins(subject: Subject, word: nodes.Word) -> bool:
    """Whether it stands for arguments, and not for one value as in `--prompt "$*"`."""
    return any(
        option.kind != "flag" or len(option.values) > 1
        for launch in subject.launches
        if launch.program and launch.program.kind in ("python", "module")
        for option in launch.program.options
        if option.words[-1].word is word
    )


def _carries_option_string(subject: Subject, node: nodes.Node) -> bool:
    """Whether it is in a function that some caller gives several options in one word."""
    while not isinstance(node, nodes.Function | nodes.Script):
        node = subject.parents[node]
    return isinstance(node, nodes.Function) and any(
        re.match(r"-\S+ ", written_text(word))
        for call in subject.nodes_of(nodes.Simple)
        if command_name(call) == node.name
        for word in call.words
    )


def _stored_arguments(subject: Subject, name: str) -> Span | None:
    for write in subject.job.writes_of(name):
        node = write.node
        if isinstance(node, nodes.Assignment) and _ALL_ARGUMENTS.fullmatch(
            node.value.span.text.strip('()"')
        ):
            return write.span
    return None
