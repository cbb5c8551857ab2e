"""Arithmetic that arrives as text: bash's own, and the part of `bc` that scripts use."""

from __future__ import annotations

import ast
import math
import operator
import re
import subprocess
from collections.abc import Callable
from fractions import Fraction

from transpile.emit.python.runtime.arithmetic import divide, remainder, skipped
from transpile.emit.python.runtime.state import STATE, complain
from transpile.emit.python.runtime.variables import env


def calculate(value: object, name: str = "a value") -> int:
    """Text as bash's arithmetic reads it: 8, 010, 2#101, 2*4 or a variable's name."""
    if stand_in := skipped(value):
        return stand_in
    try:
        text = re.sub(r"[\w#]+", lambda token: f"({_operand(token[0])})", str(value).strip())
        return _evaluate(ast.parse(text, mode="eval").body)
    except (ArithmeticError, LookupError, RecursionError, SyntaxError, ValueError):
        raise ValueError(f"cannot do arithmetic with {name}, which is {value!r}") from None


def calculated_number(value: object) -> float:
    """Such text for `[[ ]]`; if it is malformed it is NaN, which fails the comparison."""
    try:
        return calculate(value or 0)
    except ValueError as error:
        complain(error)
        return float("nan")


def _operand(token: str) -> int:
    """One number in any base, or the value of a variable."""
    if token.isidentifier():
        return calculate(env(token) or 0)
    base, _, digits = token.replace("_", "?").rpartition("#")
    return int(digits, int(base or (16 if "x" in token.lower() else 8 if token[0] == "0" else 10)))


def _evaluate(node: ast.expr) -> int:
    """The value of an expression of integers, signs and + - * / %."""
    operations: dict[type, Callable[[int, int], int]]
    operations = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
    operations.update({ast.Div: divide, ast.Mod: remainder})
    if isinstance(node, ast.BinOp):
        return operations[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    if isinstance(node, ast.UnaryOp):
        return {ast.USub: -1, ast.UAdd: 1}[type(node.op)] * _evaluate(node.operand)
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    raise ValueError(node)


def bc(expression: object, library: bool = False) -> str:
    """The value of `$(echo EXPRESSION | bc)`; library is its -l."""
    scale, lines = 20 if library else 0, []
    try:
        for statement in re.split(r"[;\n]", str(expression)):
            if setting := re.fullmatch(r"\s*scale\s*=\s*(\d+)\s*", statement):
                scale = int(setting[1])
            elif tokens := re.findall(r"\d+\.?\d*|\.\d+|sqrt|[<>=!]=|--|&&|\|\||\S", statement):
                lines.append(_bc_text(*_bc_expression(tokens, scale)))
                if tokens:
                    raise ValueError(tokens)
    except (ValueError, LookupError, ZeroDivisionError):
        return _bc_program(f"{expression}\n", library)
    return "\n".join(lines)


def _bc_expression(tokens: list[str], scale: int, floor: int = 0) -> tuple[Fraction, int]:
    """Take one expression off the tokens: its value, and its number of decimals."""
    token = tokens.pop(0)
    if token == "-":
        value, places = _bc_expression(tokens, scale, floor=7)
        value = -value
    elif token == "sqrt" and tokens[0] == "(":
        value, places = _bc_expression(tokens, scale, floor=7)
        places = 0 if value in (0, 1) else max(scale, places)
        value = Fraction(math.isqrt(int(value * 100**places)), 10**places)
    elif token == "(":
        value, places = _bc_expression(tokens, scale)
        if tokens.pop(0) != ")":
            raise ValueError(tokens)
    else:
        value, places = Fraction(token), len(token.partition(".")[2])
    ranks = {"||": 1, "&&": 2, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5, "^": 6}
    ranks.update(dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], 3))
    while tokens and ranks.get(tokens[0], 0) > floor:
        sign = tokens.pop(0)
        right = _bc_expression(tokens, scale, floor=ranks[sign] - (sign == "^"))
        value, places = _bc_operation(sign, (value, places), right, scale)
        value = Fraction(int(value * 10**places), 10**places)
    return value, places


def _bc_operation(
    sign: str, left: tuple[Fraction, int], right: tuple[Fraction, int], scale: int
) -> tuple[Fraction, int]:
    """The exact result, and how many of its decimals bc keeps."""
    (a, a_places), (b, b_places) = left, right
    if sign in ("+", "-"):
        return a + b if sign == "+" else a - b, max(a_places, b_places)
    if sign == "*":
        return a * b, min(a_places + b_places, max(scale, a_places, b_places))
    if sign == "/":
        return a / b, scale
    if sign == "%":
        return a - b * Fraction(int(a / b * 10**scale), 10**scale), max(scale + b_places, a_places)
    if sign == "^" and b.denominator == 1:
        return a ** int(b), scale if b < 0 else min(a_places * int(b), max(scale, a_places))
    truths = {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}
    truths.update({"&&": bool(a and b), "||": bool(a or b)})
    return Fraction(truths[sign]), 0


def _bc_text(value: Fraction, places: int) -> str:
    """A number as bc spells it: no zero before the point, and long lines folded."""
    whole, decimals = divmod(int(abs(value) * 10**places), 10**places)
    text = "-" * (value < 0) + str(whole or "") + (f".{decimals:0{places}}" if places else "")
    return re.sub(r"(.{68})(?=.)", "\\1\\\\\n", text) if value else "0"


def _bc_program(text: str, library: bool) -> str:
    """Ask the real bc."""
    if STATE.dry_run:
        return "<output of bc>"
    try:
        command = ["bc", "-l"] if library else ["bc"]
        output = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True).stdout
    except OSError:
        complain("bc: command not found")
        return ""
    return output.rstrip("\n")
