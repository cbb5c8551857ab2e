import random

import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, random_text, shell, shown
from transpile.emit.python.runtime.patterns import (
    REMATCH,
    home,
    literal,
    matches,
    quoted,
    regex_match,
    substitute,
    substring,
    trim_end,
    trim_start,
)

PLAIN = [*"ab.**?", "[ab]", "[!a]", "[^.]", "[a-c]", "[c-a]", "[]a]", "[[:digit:]-]", "\\?", "\\a"]
EXTENDED = [*"ab.", "@(a|ab)", "+(a|1)", "?(b)", "*(ab|.)", "!(a)", "!(*b|a)", "@(a|+(b))"]


def samples(seed, pieces):
    generator = random.Random(seed)
    for _ in range(500):
        text, pattern = random_text(generator, "aab.1?]\n", 6), random_text(generator, pieces, 3)
        yield f"x={shell(text)} p={shell(pattern)}", text, pattern


@pytest.mark.parametrize("pieces", [PLAIN, EXTENDED])
def test_matches_and_trimming(pieces):
    cases = []
    for setup, text, pattern in samples(1, pieces):
        ours = [trim(text, pattern, far) for trim in (trim_start, trim_end) for far in (0, 1)]
        code = '[[ $x == $p ]]; show $? "${x#$p}" "${x##$p}" "${x%$p}" "${x%%$p}"'
        cases.append((f"{setup}; {code}", shown([int(not matches(text, pattern)), *ours])))
    assert_like_bash(cases, "shopt -s extglob")


@pytest.mark.parametrize("pieces", [PLAIN, EXTENDED[:5]])
def test_substitute(pieces):
    cases = []
    for setup, text, pattern in samples(2, pieces):
        ours = [substitute(text, pattern, "R", anchor=anchor) for anchor in ("", "#", "%")]
        code = 'show "${x//$p/R}" "${x/$p/R}" "${x/#$p/R}" "${x/%$p/R}"'
        cases.append((f"{setup}; {code}", shown([substitute(text, pattern, "R", True), *ours])))
    assert_like_bash(cases, "shopt -s extglob")


def test_literal_matches_only_itself():
    for text in ["a*", "[a]", "@(a)", "\\", "?(", "a|b"]:
        assert matches(text, "other", literal(text))
        assert not matches("a", literal(text))


def test_substring():
    assert_like_bash(
        (f'x=abcde; printf %s "${{x: {offset}{tail}}}"', substring("abcde", offset, length))
        for offset in range(-7, 8)
        for tail, length in [("", None), (":0", 0), (":2", 2), (":9", 9), (": -1", -1)]
        if (offset, length) != (5, -1)
    )
    with pytest.raises(ValueError):
        substring("abc", 2, -2)


def test_regex_match():
    expressions = ["^[0-9]+$", "([a-z]+)-?([[:digit:]]*)", "a|ab|abc", "(x)?b", r"\d", r"[\w]+", ""]
    expressions += ["^(.*)\\.(.*)$", "[^]b]+", "(", "b{1,2}", r"\<b", "a.*?b", "(?i)A", r"\s\w"]
    cases = []
    for ere in expressions:
        for text in ["12", "12\n", "abc-12", "a.b.c", "d\\w", "a b", "abb", ""]:
            code = f'r={shell(ere)}; [[ {shell(text)} =~ $r ]] && show "${{BASH_REMATCH[@]}}"'
            cases.append((code, shown(REMATCH) if regex_match(text, ere) else ""))
    assert_like_bash(cases)


def test_quoted():
    texts = [form.format(chr(code)) for code in range(1, 128) for form in ("{}a", "a{}")]
    texts += ["", "é 中", "a=~", "it's\n\\", "\udcff"]
    assert_like_bash((f"printf %q {shell(text)}", quoted(text)) for text in texts)


def test_home(monkeypatch):
    monkeypatch.setenv("HOME", "/some/where/")
    assert_like_bash((f"printf %s ~{user}", home(user)) for user in ["", "root", "no-such-user"])
