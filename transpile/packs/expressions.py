"""The small expressions of framework packs: Python's syntax, but never run by Python.

Any value may be UNKNOWN, and so is whatever depends on it.
"""

import ast
import operator
from collections.abc import Callable, Collection
from string import Formatter
from typing import Any, Protocol

UNKNOWN = object()
QUESTIONS = ("given", "on", "program", "launcher", "under", "launcher_option", "mentions")
_MOST_NODES = 300

_OPERATORS: dict[type, Callable[[Any, Any], object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class LaunchFacts(Protocol):
    """What an expression is evaluated against: one launch of a framework."""

    def quantity(self, name: str) -> object: ...

    def ask(self, question: str, patterns: tuple[str, ...]) -> object: ...


Expression = Callable[[LaunchFacts], object]


def compile_expression(
    text: str, names: Collection[str], questions: Collection[str] = QUESTIONS
) -> Expression:
    """Raises ValueError, with a message for the pack's author."""
    try:
        tree = ast.parse(f"({text.strip()})", mode="eval")
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"not an expression: {text.strip()!r}") from error
    if len(text) > _MOST_NODES and sum(1 for _ in ast.walk(tree)) > _MOST_NODES:
        raise ValueError("too long; move a part of it into a quantity")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in ("known", *questions):
            raise ValueError(f"{ast.unparse(node)!r} is not allowed in an expression")
    return _compile(tree.body, names)


def options_needed(text: str, holds: bool) -> list[set[str]]:
    """For a valid expression to come out so, one option of each set has to be given."""
    return _needed(ast.parse(f"({text.strip()})", mode="eval").body, holds)


def _needed(node: ast.expr, holds: bool) -> list[set[str]]:
    if isinstance(node, ast.UnaryOp):
        return _needed(node.operand, not holds)
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) == holds:
        return [names for value in node.values for names in _needed(value, holds)]
    if holds and isinstance(node, ast.Call) and ast.unparse(node.func) in ("given", "on"):
        names = set(map(ast.literal_eval, node.args))
        return [] if "*" in "".join(names) else [names]
    return []


def compile_template(text: str, names: Collection[str]) -> Callable[[LaunchFacts], str]:
    """Text with expressions in braces."""
    parts = [
        (literal, None if field is None else compile_expression(field, names))
        for literal, field, _, _ in Formatter().parse(text)
    ]
    return lambda facts: "".join(
        literal + (shown(field(facts)) if field else "") for literal, field in parts
    )


def shown(value: object) -> str:
    return "unknown" if value is UNKNOWN else "unset" if value is None else str(value)


def _compile(node: ast.expr, names: Collection[str]) -> Expression:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float | str | None):
        return lambda facts: node.value
    if isinstance(node, ast.Name):
        if node.id not in names:
            raise ValueError(f"{node.id} is not a quantity that is defined by then")
        return lambda facts: facts.quantity(node.id)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        inner = _compile(node.operand, names)
        return lambda facts: value if (value := inner(facts)) is UNKNOWN else not value
    if isinstance(node, ast.BoolOp):
        return _junction([_compile(one, names) for one in node.values], isinstance(node.op, ast.Or))
    if isinstance(node, ast.IfExp):
        return _choice(*(_compile(one, names) for one in (node.test, node.body, node.orelse)))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _binary(type(node.op), _compile(node.left, names), _compile(node.right, names))
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _OPERATORS:
        left, right = _compile(node.left, names), _compile(node.comparators[0], names)
        return _binary(type(node.ops[0]), left, right)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        if (question := node.func.id) == "known" and len(node.args) == 1:
            asked = _compile(node.args[0], names)
            return lambda facts: asked(facts) is not UNKNOWN
        if question != "known":
            constants = (one.value for one in node.args if isinstance(one, ast.Constant))
            patterns = tuple(one for one in constants if isinstance(one, str))
            if not patterns or len(patterns) != len(node.args):
                raise ValueError(f"{question} takes one or more quoted patterns")
            return lambda facts: facts.ask(question, patterns)
    raise ValueError(f"{ast.unparse(node)!r} is not allowed in an expression")


def _choice(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    def evaluate(facts: LaunchFacts) -> object:
        if (holds := test(facts)) is UNKNOWN:
            return UNKNOWN
        return then(facts) if holds else otherwise(facts)

    return evaluate


def _junction(operands: list[Expression], decisive: bool) -> Expression:
    """`or` if one true operand decides it, and `and` if a false one does."""

    def evaluate(facts: LaunchFacts) -> object:
        result: object = not decisive
        for operand in operands:
            value = operand(facts)
            if value is UNKNOWN:
                result = UNKNOWN
            elif bool(value) is decisive:
                return decisive
        return result

    return evaluate


def _binary(sign: type, left: Expression, right: Expression) -> Expression:
    apply = _OPERATORS[sign]
    takes = (int, float, str, type(None)) if sign in (ast.Eq, ast.NotEq) else (int, float)

    def evaluate(facts: LaunchFacts) -> object:
        first = left(facts)
        if not isinstance(first, takes) or not isinstance(second := right(facts), takes):
            return UNKNOWN
        try:
            return apply(first, second)
        except ArithmeticError:
            return UNKNOWN

    return evaluate
