"""Integers as bash reads them, and `seq`."""

from __future__ import annotations

import decimal
import re
from typing import Any

from transpile.emit.python.runtime.state import complain
from transpile.emit.python.runtime.variables import env


def integer(value: object, name: str) -> int:
    """The input as bash's arithmetic reads it: 010 is 8, and a word stands for its variable."""
    text = str(value).strip()
    if text.isidentifier() and text != name:
        return integer(env(text, "0"), text)
    if not re.fullmatch(r"[-+]?(0[0-7]*|[1-9][0-9]*|0[xX][0-9a-fA-F]+)", text):
        raise ValueError(f"{name} must be an integer, not {value!r}")
    return int(text, 8 if re.match(r"[-+]?0[0-7]", text) else 0)


def divisor(value: object, name: str) -> int:
    """An input to divide by."""
    if integer(value, name) == 0:
        raise ValueError(f"cannot divide by {name}, which is {value!r}")
    return integer(value, name)


class Skipped(int):
    """A number that a dry run lacks. It counts as 1, and results print as the skipped step."""

    text = ""

    def __repr__(self) -> str:
        return self.text

    def _same(self, *others: object) -> Any:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _same
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __neg__ = _same


def skipped(text: object) -> int | None:
    """The stand-in for a number, if the text is a dry run's `<output of ...>`."""
    stand_in = Skipped(1)
    stand_in.text = str(text)
    return stand_in if "<output of " in stand_in.text else None


def printed_integer(value: object, name: str) -> int:
    """An integer that may come from a program, which a dry run skips."""
    return skipped(value) or integer(value, name)


def divide(a: int, b: int) -> int:
    """a // b, but rounded towards zero as in bash."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def remainder(a: int, b: int) -> int:
    """What divide() leaves, with the sign of a."""
    return a - b * divide(a, b)


def number(value: object) -> float:
    """A decimal integer for `[ ]`; anything else is NaN, which fails the comparison."""
    if re.fullmatch(r"\s*[-+]?[0-9]+[ \t]*", str(value)) and -(2**63) <= int(str(value)) < 2**63:
        return int(str(value))
    complain(f"[: {value}: integer expression expected")
    return float("nan")


def numeric(value: object, name: str) -> float:
    """An integer for `[[ ]]`; a malformed one is NaN, which fails the comparison."""
    try:
        return 1 if "<output of " in str(value) else integer(value or 0, name)
    except ValueError as error:
        if re.fullmatch(r"[-+(]*\d[\d ()]*[-+*/%#].+", str(value)):  # bash would work it out
            raise
        complain(error)
        return float("nan")


def differ(a: float, b: float) -> bool:
    """Like !=, but false for NaN."""
    return a < b or a > b


def inclusive_range(first: int, last: int) -> list[str]:
    """The numbers from first to last, upwards or downwards."""
    step = 1 if int(first) <= int(last) else -1
    return [str(one) for one in range(int(first), int(last) + step, step)]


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
