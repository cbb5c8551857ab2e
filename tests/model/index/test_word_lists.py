"""Strings that stand for lists of words."""

import pytest

from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.word_lists import appends_whole_words, site_of, word_list_names
from transpile.syntax.parser import parse_text


def test_options_and_commands_are_lists_and_a_path_is_not():
    text = 'all="$opts x"; opts="--lr 1"; run="python a.py"; dir="my data"; $run $all $dir'
    assert word_list_names(ScriptIndex(parse_text(text))) == ["all", "opts", "run"]


@pytest.mark.parametrize(
    ("text", "split", "apart"),
    [
        ("run $x", True, True),
        ("for i in $x; do :; done", True, True),
        ('run "$x"', False, True),
        ("run a$x", False, False),
        ('y="a $x b"', False, True),
        ('y="a $x$z"', False, False),
    ],
)
def test_how_a_read_stands(text, split, apart):
    index = ScriptIndex(parse_text(text))
    site = site_of(index, *index.expansions_of("x"))
    assert (site.is_split, site.stands_apart) == (split, apart)


@pytest.mark.parametrize(
    ("text", "expected"),
    [('x=a; x+=" b"', True), ('x="a "; x+="b "', True), ("x=a; x+=b", False)],
)
def test_appends(text, expected):
    assert appends_whole_words(ScriptIndex(parse_text(text)).assignments_to("x")) is expected
