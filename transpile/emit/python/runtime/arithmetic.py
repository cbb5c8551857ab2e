"""Integers as bash reads them, and `seq`."""

from __future__ import annotations

import ast
import decimal
import operator
import re
from collections.abc import Callable

from transpile.emit.python.runtime.options import OPTIONS, complain
from transpile.emit.python.runtime.variables import env


def integer(value: object) -> int:
    """A value as bash's arithmetic reads it: 8, 010, 0x8, 2*4 or a variable's name."""
    if isinstance(value, int):
        return +value  # True counts as 1
    if OPTIONS.dry_run and "<output of " in str(value):
        return _Skipped(str(value))
    try:
        text = re.sub(r"[\w#]+", lambda token: f"({_operand(token[0])})", str(value).strip())
        return _calculate(ast.parse(text, mode="eval").body)
    except (ArithmeticError, LookupError, RecursionError, SyntaxError, ValueError):
        raise ValueError(f"cannot do arithmetic with {value!r}") from None


class _Skipped(int):
    """A number that a dry run lacks: it counts as 1, and results print as the skipped step."""

    text: str

    def __new__(cls, text: str) -> _Skipped:
        skipped = super().__new__(cls, 1)
        skipped.text = text
        return skipped

    def __str__(self) -> str:
        return self.text

    def __format__(self, spec: str) -> str:
        return self.text

    def _same(self, *others: object) -> _Skipped:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pos__ = __neg__ = _same
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _same


def _operand(token: str) -> int:
    """One number in any base, or the value of a variable."""
    if token.isidentifier():
        return integer(env(token) or 0)
    base, _, digits = token.replace("_", "?").rpartition("#")
    return int(digits, int(base or (16 if "x" in token.lower() else 8 if token[0] == "0" else 10)))


def _calculate(node: ast.expr) -> int:
    """The value of an expression of integers, signs and + - * / %."""
    operations: dict[type, Callable[[int, int], int]]
    operations = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
    operations.update({ast.Div: divide, ast.Mod: remainder})
    if isinstance(node, ast.BinOp):
        return operations[type(node.op)](_calculate(node.left), _calculate(node.right))
    if isinstance(node, ast.UnaryOp):
        return {ast.USub: -1, ast.UAdd: 1}[type(node.op)] * _calculate(node.operand)
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    raise ValueError(node)


def divide(a: int, *divisors: int) -> int:
    """Divide by each in turn, rounding towards zero as bash does."""
    for b in divisors:
        if b == 0:
            raise ValueError(f"cannot divide {a} by 0")
        a = a // b if (a < 0) == (b < 0) else -(-a // b)
    return a


def remainder(a: int, b: int) -> int:
    """What divide() leaves, with the sign of a."""
    return a - b * divide(a, b)


class _NoNumber(float):
    """Makes every comparison false, even !=."""

    def __ne__(self, other: object) -> bool:
        return False


def number(value: object) -> float:
    """A decimal integer to compare; for anything else, every comparison is false."""
    if re.fullmatch(r"\s*[-+]?[0-9]+[ \t]*", str(value)) and -(2**63) <= int(str(value)) < 2**63:
        return int(str(value))
    complain(f"[: {value}: integer expression expected")
    return _NoNumber("nan")


def seq(*args: object) -> list[str]:
    """The numbers of `seq [FIRST [STEP]] LAST`."""
    texts = [str(arg) for arg in args]
    valid = all(re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) for text in texts)
    if not valid or not 1 <= len(texts) <= 3 or len(texts) == 3 and not float(texts[1]):
        complain(f"seq: invalid arguments: {texts}")
        return []
    first, step = map(decimal.Decimal, [*texts[:-1], "1", "1"][:2])
    places = max(0, -int(first.as_tuple().exponent), -int(step.as_tuple().exponent))
    steps = (decimal.Decimal(texts[-1]) - first) / step
    return [f"{first + index * step:.{places}f}" for index in range(int(steps) + 1) if steps >= 0]
