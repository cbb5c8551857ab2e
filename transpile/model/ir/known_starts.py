"""What the known start of a value settles, as that of `--data=$DIR` does in an option loop."""

import re

from transpile.emit.python.runtime import patterns
from transpile.model.ir import values as ir
from transpile.model.ir.shapes import cut

_PLAIN = r"[^*?[\\(+@!]*"
_PLAIN_START = re.compile(_PLAIN)
_WITH_STARS = re.compile(rf"(\*?)({_PLAIN})(\*?)")


def _known_start(value: ir.Value) -> str:
    text = ""
    for piece in value:
        if not isinstance(piece, ir.Text):
            break
        text += piece.text
    return text


def exclude(one: str, other: str) -> bool:
    """Do two patterns begin with different text, so that nothing matches both?"""
    return _differ(_plain_start(one), _plain_start(other))


def _plain_start(pattern: str) -> str:
    found = _PLAIN_START.match(pattern)
    return found[0] if found else ""


def _differ(start: str, other: str) -> bool:
    return not (start.startswith(other) or other.startswith(start))


def answer(operator: str, operands: tuple[ir.Value, ...]) -> bool | None:
    """The answer to a comparison with known text, if the subject's start gives it."""
    if operator not in ("=", "match") or not (start := _known_start(operands[0])):
        return None
    if (other := ir.constant(operands[1])) is None:
        return None
    if operator == "=":
        return None if other.startswith(start) else False
    if other.endswith("*") and _WITH_STARS.fullmatch(other) and patterns.matches(start, other):
        return True
    return False if _differ(start, _plain_start(other)) else None


def trimmed(operator: str, operands: tuple[ir.Value, ...]) -> ir.Value | None:
    """`${word#*=}`, `${word#--data=}` or `${word%%=*}`, if the cut falls in the known start."""
    if operator not in ("#", "%%") or ir.constant(operands[0]) is not None:
        return None
    found = _WITH_STARS.fullmatch(ir.constant(operands[1]) or "")
    start = _known_start(operands[0])
    if not found or not found[2] or (at := start.find(found[2])) < 0:
        return None
    if operator == "%%":
        return (ir.Text(start[:at]),) if found[3] and not found[1] else None
    return _after(operands[0], at + len(found[2])) if found[1] or not at else None


def _after(value: ir.Value, count: int) -> ir.Value:
    for index, piece in enumerate(value):
        if not count or not isinstance(piece, ir.Text):
            return value[index:]
        if count < len(piece.text):
            return cut(piece, count, len(piece.text)), *value[index + 1 :]
        count -= len(piece.text)
    return ()
