"""Word values against bash, and word boundaries against bashlex."""

import random

import bashlex
import pytest

from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.words import command_name, has_glob, literal_text, plain_text

PIECES = [
    *("a", "é", "=", ":", "/", "-", "x#", "]", "\\ ", "\\\\", "\\$", "\\'", "x\\\ny", "''", '""'),
    *("'a b'", "'\\'", "'\"'", '"a b"', '"\\a\\$\\"\\\\"', '"\'"', '"a\\\nb"', '"$"', '$"a"'),
    *("$'\\n\\t\\e'", "$'\\x41\\101\\u00e9'", "$'\\cA\\q\\''", "$'a\\0b'", "$'\\xff'", "$%"),
]


def word(text):
    return parse_text(f"show {text}").body.commands[0].words[1]


def value(parts):
    """What the parts give with HOME=/HOME and no other variable set."""
    chunks = []
    for part in parts:
        match part:
            case n.Tilde(user=""):
                chunks.append("/HOME")
            case n.DoubleQuoted():
                chunks.append(value(part.parts))
            case n.Param(operator=":-"):
                chunks.append(value(part.operand.parts))
            case _:
                chunks.append(part.text)
    return "".join(chunks)


def test_literal_text_is_what_bash_passes(bash_fields):
    rng = random.Random(1)
    texts = PIECES + ["".join(rng.choices(PIECES, k=4)) for _ in range(400)]
    assert [[literal_text(word(text))] for text in texts] == bash_fields(texts)


def test_tildes_and_defaults(bash_fields):
    table = r"""
        ~ ~/a a~ ~'' \~ ''~ "~" ~"/a" ~:a a:~ a=~ a=~/b:~ a+=~ a=b=~ --a=~ a=b\:~ 'a'=~ a[1]=~
        ${x:-~} ${x:-~/a} ${x:-a:~} "${x:-~}" ${x:-'}'} "${x:-'}'}" "${x:-\}\a}" ${x:-\a}
        "${x:-"a\b"}" "${x:-'a'}" "${x:-'"'}" "${x:-$'\t'}" ${x:-{a}} ${x:-a;<b>} "${x:-'^a$'}"
    """
    texts = table.split()
    assert [[value(word(text).parts)] for text in texts] == bash_fields(texts)


@pytest.mark.parametrize("text", ["~", "a:~/b:~", "b=~", "'a:'~", "${x:-a:~}", '"${x:-a:~}"'])
def test_tildes_in_assignments(text, bash):
    (assignment,) = parse_text(f"v={text}").body.commands[0].assignments
    assert value(assignment.value.parts) == bash(f'v={text}; printf %s "$v"').stdout


def test_words_split_as_in_bashlex():
    rng = random.Random(2)
    pieces = ["a", "--b=1", "$A/$B/x", "${C:-d}", "'e f'", '"g $H"', "\\ ", "$(i j)", "`k l`"]
    for _ in range(150):
        words = ["".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(4)]
        text = "run " + rng.choice([" ", "\t", " \\\n  "]).join(words)
        ours = [(w.span.start, w.span.end) for w in parse_text(text).body.commands[0].words]
        assert ours == [part.pos for part in bashlex.parse(text)[0].parts], text


@pytest.mark.parametrize(
    "text", ["*", "a?", "[ab]", '["a"]', "[]a]", "@(a|b)", "'*'", "\\?", "[", "[]", "[a/b]", "a]["]
)
def test_has_glob(text, bash):
    vanishes = bash(f"shopt -s nullglob; set -- zz{text}; echo $#").stdout == "0\n"
    assert has_glob(word(text)) == vanishes


def test_queries_say_none_for_what_they_cannot_know():
    assert [plain_text(word(text)) for text in ("a*", "'a'", "$a")] == ["a*", None, None]
    assert [literal_text(word(text)) for text in ('"$a"', "~", "`a`")] == [None] * 3
    commands = parse_text("A=1 'py' x; A=1; $py").body.commands
    assert [command_name(command) for command in commands] == ["py", None, None]
