import random

from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range, expand_braces
from transpile.syntax.parser import parse_text

VARIABLES = {"N": "3", "N1": "one", "N2": "two"}
SETUP = " ".join(f"{name}={value}" for name, value in VARIABLES.items())


def word(text):
    return parse_text(f"show {text}").body.commands[0].words[1]


def value(part):
    if isinstance(part, n.Param):
        return VARIABLES[part.name]
    return "/HOME" if isinstance(part, n.Tilde) else part.text


def expanded(text):
    return ["".join(map(value, item.parts)) for item in expand_braces(word(text), 10**5)]


def test_agrees_with_bash(bash_fields):
    table = r"""
        {a,b} x{a,b}y{1,2} {a,{b,c}d} {a} {} {,} {,a} ''{,} {a,b {a{b,c}} {a\,b} {a,'b,c'} {a}b,c}
        {1..5} {5..1} {1..9..3} {9..1..-4} {1..3..0} {08..11} {-2..2} {-02..2} {1..003} {0..2}
        {+1..3} {-0..1} {a..e} {e..a..2} {X..Z} {a..1} {1..$N} {1..'3'} {1...3} {1..2..} {1..3,a}
        ${N}{1,2} $N{1,2} {${N},a} {~,a} {~/a,b} ~/{a,b} a=~/{a,b} a={~,b} {},a} x{},a}
        {1..99999999999999999999}
    """
    texts = table.split()
    assert [expanded(text) for text in texts] == bash_fields(texts, SETUP)


def test_random_words_agree_with_bash(bash_fields):
    rng = random.Random(3)
    pieces = [*"{{{}}},,", "..", "1", "3", "02", "a", "c", "-", "'q'", "${N}", "{a,b}", "{1..2}"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(2, 9))) for _ in range(2000)]
    for text, fields in zip(texts, bash_fields(texts, SETUP), strict=True):
        assert expanded(text) == fields, text


def test_word_without_braces_is_returned_itself():
    for text in ("a", "{a}", "{1..$N}", "'{a,b}'"):
        original = word(text)
        assert expand_braces(original) == [original]


def test_parts_are_shared():
    original = word("${N}{a,b}")
    assert [item.parts[0] for item in expand_braces(original)] == [original.parts[0]] * 2


def test_limit():
    assert len(expand_braces(word("{1..1000}"))) == 1000
    for text in ("{1..1001}", f"{{0..{2**63 - 1}}}", "{a,b}" * 99, "{a," * 999 + "}" * 999):
        assert expand_braces(word(text)) is None


def test_brace_range():
    assert brace_range(word("{1..1000000000}")) == (range(1, 10**9 + 1), 0)
    assert brace_range(word("{10..01..3}")) == (range(10, 0, -3), 2)
    assert [brace_range(word(text)) for text in ("a{1..2}", "{a..b}", "{1..$N}")] == [None] * 3
