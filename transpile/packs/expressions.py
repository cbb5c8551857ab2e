"""The small expressions of framework packs: Python's syntax, but never run by Python.

Any value may be UNKNOWN, and so is whatever depends on it.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Collection
from functools import lru_cache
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


class Scene(Protocol):
    def quantity(self, name: str) -> object: ...

    def ask(self, question: str, patterns: tuple[str, ...]) -> object: ...


Expression = Callable[[Scene], object]


def compile_expression(text: str, names: Collection[str]) -> Expression:
    """Raises ValueError, with a message for the pack's author."""
    try:
        tree = _parsed(text)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"not an expression: {text.strip()!r}") from error
    if len(text) > _MOST_NODES and sum(1 for _ in ast.walk(tree)) > _MOST_NODES:
        raise ValueError("too long; move a part of it into a quantity")
    return _compile(tree.body, names)


def options_needed(text: str, holds: bool = True) -> list[frozenset[str]]:
    """For a valid expression to come out so, one option of each set has to be given."""
    return _needed(_parsed(text).body, holds)


@lru_cache(maxsize=64)
def _parsed(text: str) -> ast.Expression:
    return ast.parse(f"({text.strip()})", mode="eval")


def _needed(node: ast.expr, holds: bool) -> list[frozenset[str]]:
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _needed(operand, not holds)
        case ast.BoolOp(op=op, values=values) if isinstance(op, ast.And) == holds:
            return [names for value in values for names in _needed(value, holds)]
        case ast.Call(func=ast.Name(id="given" | "on"), args=args) if holds:
            names = frozenset(str(one.value) for one in args if isinstance(one, ast.Constant))
            return [] if "*" in "".join(names) else [names]
    return []


def compile_template(text: str, names: Collection[str]) -> Callable[[Scene], str]:
    """Text with expressions in braces."""
    parts = [
        (literal, None if field is None else compile_expression(field, names))
        for literal, field, _, _ in Formatter().parse(text)
    ]
    return lambda scene: "".join(
        literal + (shown(field(scene)) if field else "") for literal, field in parts
    )


def shown(value: object) -> str:
    return "unknown" if value is UNKNOWN else "unset" if value is None else str(value)


def _compile(node: ast.expr, names: Collection[str]) -> Expression:
    match node:
        case ast.Constant(value=int() | float() | str() | None as constant):
            return lambda scene: constant
        case ast.Name(id=name):
            if name not in names:
                raise ValueError(f"{name} is not a quantity that is defined by then")
            return lambda scene: scene.quantity(name)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            inner = _compile(operand, names)
            return lambda scene: value if (value := inner(scene)) is UNKNOWN else not value
        case ast.BoolOp(op=op, values=values):
            return _junction([_compile(one, names) for one in values], isinstance(op, ast.Or))
        case (
            ast.BinOp(left=left, op=sign, right=right)
            | ast.Compare(left=left, ops=[sign], comparators=[right])
        ) if type(sign) in _OPERATORS:
            return _binary(type(sign), _compile(left, names), _compile(right, names))
        case ast.Call(func=ast.Name(id="known"), args=[argument], keywords=[]):
            asked = _compile(argument, names)
            return lambda scene: asked(scene) is not UNKNOWN
        case ast.Call(func=ast.Name(id=question), args=args, keywords=[]) if question in QUESTIONS:
            constants = (one.value for one in args if isinstance(one, ast.Constant))
            patterns = tuple(one for one in constants if isinstance(one, str))
            if not patterns or len(patterns) != len(args):
                raise ValueError(f"{question} takes one or more quoted patterns")
            return lambda scene: scene.ask(question, patterns)
    raise ValueError(f"{ast.unparse(node)!r} is not allowed in an expression")


def _junction(operands: list[Expression], decisive: bool) -> Expression:
    def evaluate(scene: Scene) -> object:
        result: object = not decisive
        for operand in operands:
            value = operand(scene)
            if value is UNKNOWN:
                result = UNKNOWN
            elif bool(value) is decisive:
                return decisive
        return result

    return evaluate


def _binary(sign: type, left: Expression, right: Expression) -> Expression:
    apply = _OPERATORS[sign]
    takes = (int, float, str, type(None)) if sign in (ast.Eq, ast.NotEq) else (int, float)

    def evaluate(scene: Scene) -> object:
        first = left(scene)
        if not isinstance(first, takes) or not isinstance(second := right(scene), takes):
            return UNKNOWN
        try:
            return apply(first, second)
        except ArithmeticError:
            return UNKNOWN

    return evaluate
