"""Generated scripts round-trip; damaged ones round-trip or raise ScriptError."""

import random
import re

from transpile.diagnostics import ScriptError
from transpile.syntax.parser import parse_text

# The first choice of each rule ends the recursion.
GRAMMAR = {
    "LIST": ["CMD", "CMD; LIST", "CMD\nLIST", "CMD & LIST", "CMD # note\nLIST", "CMD && CMD"],
    "CMD": [
        "run WORD",
        "v=WORD run WORD \\\n WORD 2>&1",
        "run WORD | CMD",
        "v=(WORD # note\n [1]=WORD)",
        "export v=WORD",
        "if LIST; then LIST; elif LIST; then LIST; else LIST; fi",
        "while LIST; do LIST; done <WORD",
        "for v in WORD WORD; do LIST; done",
        "for ((v = 0; SUM; v++)); do LIST; done",
        "case WORD in WORD | b) LIST ;; *) ;; esac",
        "f() { LIST; }",
        "( LIST )",
        "((SUM))",
        "[[ -n WORD && ( WORD == WORD || ! WORD =~ ^(a|b)$ ) ]]",
        "{ cat <<-END\n\t$v ${v:-a} $((SUM))\n\tEND\n}",
    ],
    "WORD": [
        *("a", "--b=1", "~/é", "'c d'", "$'\\n'", "\\;", "$v", "WORDWORD", '"a $v \\" $( LIST )"'),
        *("${v:-WORD}", "${v//a/WORD}", "${v[SUM]}", "${v: SUM:1}", "$((SUM))", "$( LIST )"),
        "`run \\$v`",
    ],
    "SUM": ["1", "v", "$v", "v[1]", "SUM + SUM", "(SUM) * 2", "- SUM"],
}
DAMAGE = [*"\"'`\\$(){}[]<>;&|#\n\t =~!", "\\\n", "<<", "$((", "${", "fi", "\udcff", ""]


def generate(rng, rule="LIST", depth=6):
    choice = rng.choice(GRAMMAR[rule]) if depth > 0 else GRAMMAR[rule][0]
    return re.sub("|".join(GRAMMAR), lambda match: generate(rng, match[0], depth - 1), choice)


def damage(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(DAMAGE) + text[at + rng.choice([0, 0, 1, 3, 999]) :]
    return text


def test_generated_scripts_round_trip(bash, check_tree):
    rng = random.Random(5)
    texts = [generate(rng) for _ in range(200)]
    assert bash("\n".join(texts), "-n").stderr == ""
    for text in texts:
        check_tree(parse_text(text), gaps=True)


def test_damaged_scripts_round_trip_or_are_refused(check_tree):
    rng = random.Random(6)
    refused = 0
    for _ in range(1500):
        text = damage(rng, generate(rng, depth=4))
        try:
            check_tree(parse_text(text))
        except ScriptError as error:
            refused += 1
            assert error.diagnostic.excerpt == text.split("\n")[error.diagnostic.line - 1]
    assert 0 < refused < 1500
