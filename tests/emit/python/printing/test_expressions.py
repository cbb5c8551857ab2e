"""Random typed trees: Python reads the printed text as the tree means it."""

import ast
import operator
import random

import pytest

from transpile.emit.python.printing.statement_printer import print_suite
from transpile.emit.python.tree import builders as build
from transpile.emit.python.tree.expressions import FixedName, Keyword, Type, UnaryOp
from transpile.emit.python.tree.size import is_multiline, width
from transpile.emit.python.tree.statements import ExprStatement, IfChain, IfClause

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_}
COMPARISONS = {"<": operator.lt, "==": operator.eq, ">=": operator.ge}
TEXTS = ["", "a b", "{x}", "}", "'", '"', '"""', "\\", "a\\b", "#", " \n", "\t", "é", "\udcff"]
SCOPE = {"n": 3, "s": "text"}


def integer(rng, depth):
    """A tree and its value."""
    kind = rng.randrange(6) if depth else rng.randrange(2)
    if kind == 0:
        value = rng.randint(-3, 9)
        return build.number(value), value
    if kind == 1:
        return FixedName("n", type=Type.INT), SCOPE["n"]
    (left, a), (right, b) = integer(rng, depth - 1), integer(rng, depth - 1)
    if kind == 2:
        return UnaryOp("-", left, type=Type.INT), -a
    if kind == 3:
        test, holds = truth(rng, depth - 1)
        return build.choice(left, test, right), a if holds else b
    sign = rng.choice(list(OPERATORS))
    return build.integer_operation(left, sign, right), OPERATORS[sign](a, b)


def truth(rng, depth):
    if not depth or rng.random() < 0.4:
        (left, a), (right, b) = integer(rng, depth), integer(rng, depth)
        sign = rng.choice(list(COMPARISONS))
        return build.compare(left, sign, right), COMPARISONS[sign](a, b)
    (left, a), (right, b) = truth(rng, depth - 1), truth(rng, depth - 1)
    both, either = (build.both(left, right), a and b), (build.either(left, right), a or b)
    return rng.choice([both, either, (build.negate(left), not a)])


def text(rng, depth):
    kind = rng.randrange(6) if depth else rng.randrange(2)
    if kind == 0:
        value = rng.choice(TEXTS)
        return build.string(value), value
    if kind == 1:
        return FixedName("s"), SCOPE["s"]
    if kind == 2:
        tree, value = text(rng, depth - 1)
        return build.method(build.as_str(tree), "upper"), value.upper()
    parts = [rng.choice([text, text, integer])(rng, depth - 1) for _ in range(3)]
    trees, value = [tree for tree, _ in parts], "".join(str(value) for _, value in parts)
    if kind == 3:
        return build.stacked([["x" * 80], *([tree] for tree in trees)]), "x" * 80 + value
    return build.as_str(build.concat(*trees, block=kind == 4)), value


def printed(tree):
    return print_suite([ExprStatement(tree)], {}).removesuffix("\n")


@pytest.mark.parametrize("make", [integer, truth, text])
def test_printed_text_has_the_value_and_the_width_of_its_tree(make):
    rng = random.Random(0)
    for _ in range(300):
        tree, value = make(rng, 3)
        code = printed(tree)
        parsed = ast.parse(code, mode="eval", feature_version=(3, 8))
        assert eval(compile(parsed, "<test>", "eval"), dict(SCOPE)) == value, code
        assert is_multiline(tree) or width(tree) == len(code), code


def test_a_keyword_may_have_any_name():
    assert eval(printed(build.call("dict", Keyword("class", build.TRUE)))) == {"class": True}


def test_a_long_chain_of_branches_prints():
    clauses = [IfClause(build.number(count), []) for count in range(900)]
    assert print_suite([IfChain(clauses)], {}).count("elif") == 899
