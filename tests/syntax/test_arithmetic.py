"""An arithmetic tree, written out with every parenthesis, means to bash what its source does."""

import random

import pytest

from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text

OPERATORS = "+ - * & | ^ && || < <= > >= == != ,"
OPERANDS = "a b c[1] c[a&1] 1 7 010 0x1F 2#101 64#_ $a ${b}0 10#$a a++ --b 2**3**2 -2**2 9/2 1<<2"


def tree(text):
    return parse_text(f"(({text}))").body.commands[0].expression


def spell(node):
    match node:
        case n.Number():
            return f"({node.value})"
        case n.ArithName(index=None):
            return node.name
        case n.ArithName():
            return f"{node.name}[{spell(node.index.position)}]"
        case n.ArithWord():
            return node.span.text
        case n.Unary():
            return f"({node.operator} {spell(node.operand)})"
        case n.Binary():
            return f"({spell(node.left)} {node.operator} {spell(node.right)})"
        case n.Ternary():
            return f"({spell(node.condition)} ? {spell(node.then)} : {spell(node.otherwise)})"
        case n.ArithAssign():
            return f"({spell(node.target)} {node.operator} {spell(node.value)})"
        case n.Increment(postfix=True):
            return f"({spell(node.target)}{node.operator})"
        case n.Increment():
            return f"({node.operator}{spell(node.target)})"
    raise AssertionError(f"no tree for {node.span.text}")


def generate(rng, depth):
    if depth == 0:
        return rng.choice(OPERANDS.split())
    a, b, c = (generate(rng, rng.randrange(depth)) for _ in range(3))
    binary = f"{a} {rng.choice(OPERATORS.split())} {b}"
    others = [f"({a})", f"{rng.choice('-+!~')} {a}", f"{a} ? {b} : {c}", f"(a += {a})"]
    return rng.choice([binary] * 4 + others)


def test_trees_mean_what_their_source_does(bash):
    rng = random.Random(4)
    texts = ["", "5--3", "5++3", "--5", "a+++b", "a=b=2", "a<<=1", "0x", "9" * 30, '"$a"+1']
    texts += [generate(rng, 4) for _ in range(500)]

    def values(expressions):
        result = bash("".join(f"a=2 b=3 c=(4 5); echo $(({e})) $a $b\n" for e in expressions))
        assert result.stderr == ""
        return result.stdout.splitlines()

    assert values(spell(tree(text)) for text in texts) == values(texts)


@pytest.mark.parametrize(
    "text", ["1 +", "1 $op 2", "08", "1.5", "$a = 1", "$a++", "(a) = 1", '"1 + 2" * 3', "'1'"]
)
def test_no_tree(text):
    node = tree(text)
    assert isinstance(node, n.ArithText)
    assert node.span.text == text
