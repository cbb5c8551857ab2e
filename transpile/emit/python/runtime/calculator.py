"""The part of `bc` that launch scripts use, digit for digit."""

from __future__ import annotations

import math
import re
import subprocess
from fractions import Fraction

from transpile.emit.python.runtime.options import OPTIONS, complain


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
    if OPTIONS.dry_run:
        return "<output of bc>"
    try:
        command = ["bc", "-l"] if library else ["bc"]
        output = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True).stdout
    except OSError:
        complain("bc: command not found")
        return ""
    return output.rstrip("\n")
