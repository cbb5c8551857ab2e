"""Which `echo` is for people."""

import pytest

from transpile.model.index.messages import is_message, prints_text
from transpile.model.index.script_index import ScriptIndex
from transpile.syntax.parser import parse_text


@pytest.mark.parametrize(
    ("text", "prints", "message"),
    [
        ("echo a", True, True),
        ("printf a >&2", True, True),
        ("f() { echo a; }; f", True, True),
        ("echo a | sh", True, False),
        ("{ echo a; } > file", True, False),
        ("f() { echo a; }; f > file", True, False),
        ("f() { echo a; }; x=$(f)", True, False),
        ("echo a > file", False, False),
        ("x=$(echo a)", False, False),
    ],
)
def test_where_the_text_goes(text, prints, message):
    index = ScriptIndex(parse_text(text))
    (command,) = index.named("echo", "printf")
    assert (prints_text(index, command), is_message(index, command)) == (prints, message)
