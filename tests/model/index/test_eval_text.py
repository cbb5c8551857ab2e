"""Text as `eval` reads it."""

import pytest

from transpile.model.index.eval_text import read_eval_text
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk


def read(value, split=False):
    (command,) = parse_text(f"cmd={value}").body.commands
    word = command.assignments[0].value
    return read_eval_text([word], word.span, split=split)


def test_expansions_leave_holes_that_lead_back_to_the_file():
    text = read('''"cd $dir && run '$name'"''')
    first, second = text.body.commands[0].commands
    assert [one.name for one in text.expansions(second.span.text)] == ["name"]
    assert text.place(first.span.start, first.span.end).text == "cd $dir"


def test_filling_puts_each_expansion_back_and_keeps_it_quoted():
    text, copies = read('''"run $a '$b'"'''), {}
    (command,) = text.filled(text.body, copies).commands
    assert [one for one in walk(command) if isinstance(one, n.Param)] == [*text.holes.values()]
    assert [type(word.parts[0]) for word in command.words] == [n.Literal, n.Param, n.DoubleQuoted]
    assert copies[text.body.commands[0]] is command


@pytest.mark.parametrize(("split", "commands"), [(False, 2), (True, 1)])
def test_a_line_end_parts_commands_only_in_quoted_text(split, commands):
    assert len(read('"a\nb"', split).body.commands) == commands


@pytest.mark.parametrize("value", ['"run \'open"', '"run \U000f0000"'])
def test_text_that_cannot_be_read(value):
    assert read(value) is None
