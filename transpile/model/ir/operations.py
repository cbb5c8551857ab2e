"""Computes with values: folds what is known, and says what can be known of the rest."""

import operator as python
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from math import prod

from transpile.emit.python.runtime import patterns
from transpile.model.ir import known_starts, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.shapes import blurred, join_all, shape_of, size_of, text_shape
from transpile.syntax.source import Span

NUMERIC_TESTS: dict[str, Callable[[int, int], bool]] = {
    "-eq": python.eq,
    "-ne": python.ne,
    "-lt": python.lt,
    "-le": python.le,
    "-gt": python.gt,
    "-ge": python.ge,
}
COMPARISONS = {"==": "-eq", "!=": "-ne", "<": "-lt", "<=": "-le", ">": "-gt", ">=": "-ge"}
_WRAPPING: dict[str, Callable[[int, int], int]] = {
    "+": python.add,
    "-": python.sub,
    "*": python.mul,
    "&": python.and_,
    "|": python.or_,
    "^": python.xor,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "&&": lambda a, b: int(bool(a and b)),
    "||": lambda a, b: int(bool(a or b)),
}
_NUMBER = re.compile(r"\s*([-+]?)(?:10#([0-9]+)|0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]*))\s*")
_DECIMAL = re.compile(r"\s*[-+]?[0-9]{1,18}\s*")
_MAX_SUBJECT = 4096  # longer text is not matched against patterns
_MAX_WILDCARDS = 4  # matching takes time that is exponential in their number


def number(text: str) -> int | None:
    """The integer that arithmetic reads in some text, if it is just a number."""
    found = _NUMBER.fullmatch(text) if len(text) < 40 else None
    if found is None:
        return None if text.strip() else 0
    digits = found[2] or found[3] or found[4] or found[5]
    value = int(digits, 16 if found[3] else 8 if found[4] else 10)
    return _wrapped(-value if found[1] == "-" else value)


def decimal(text: str) -> int | None:
    return int(text) if _DECIMAL.fullmatch(text) else None


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def _arithmetic(operator: str, numbers: list[int]) -> int | None:
    if len(numbers) == 1:
        (a,) = numbers
        return {"-": -a, "!": int(not a), "~": ~a}.get(operator, a)
    a, b = numbers
    if operator in COMPARISONS:
        return int(NUMERIC_TESTS[COMPARISONS[operator]](a, b))
    if operator == "**":
        return pow(a, b, 2**64) if b >= 0 else None
    if operator in ("/", "%"):
        if b == 0:
            return None
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return quotient if operator == "/" else a - quotient * b
    return _WRAPPING[operator](a, b)


def _affordable(text: str, pattern: str) -> bool:
    wildcards = pattern.count("*") + 2 * pattern.count("(")
    return len(text) <= _MAX_SUBJECT and (wildcards <= 2 or len(text) < 200 >> (wildcards // 2))


def fold(operator: str, texts: Sequence[str]) -> str | None:
    """The result of an operation on known operands; None if it fails or is not worked out."""
    if operator.startswith("arith"):
        numbers = [value for text in texts if (value := number(text)) is not None]
        result = _arithmetic(operator[5:], numbers) if len(numbers) == len(texts) else None
        return None if result is None else str(_wrapped(result))
    text = texts[0]
    if operator == "dirname":
        parent = posixpath.dirname(text.rstrip("/") or text[:1])
        return parent.rstrip("/") or parent[:1] or "."
    if operator == "basename":
        name = posixpath.basename(text.rstrip("/")) or text[:1]
        return name.removesuffix(texts[1]) or name if len(texts) > 1 else name
    if operator == "abspath":
        return posixpath.normpath(text) if re.match("/(?!/)", text) else None
    if not text.isascii() and operator not in ("#", "##", "%", "%%"):
        return None  # the locale decides
    if operator == "length":
        return str(len(text))
    if operator == "slice":
        offset, *length = map(int, texts[1:])
        if length and -length[0] > len(text[offset:]):
            return None
        return patterns.substring(text, offset, *length)
    return _fold_pattern(operator, text, texts[1:])


def _fold_pattern(operator: str, text: str, operands: Sequence[str]) -> str | None:
    pattern = operands[0] if operands else ""
    if not _affordable(text, pattern):
        return None
    if operator[0] == "#":
        return patterns.trim_start(text, pattern, operator == "##")
    if operator[0] == "%":
        return patterns.trim_end(text, pattern, operator == "%%")
    if operator[0] == "/":
        replacement = operands[1] if len(operands) > 1 else ""
        if "&" in replacement or "\\" in replacement or len(replacement) > _MAX_SUBJECT:
            return None  # the version of bash decides
        anchor = operator[1:].strip("/")
        return patterns.substitute(text, pattern, replacement, operator == "//", anchor)
    if operator[0] in "^," and not pattern:
        end = len(text) if len(operator) == 2 else 1
        return (text[:end].upper() if operator[0] == "^" else text[:end].lower()) + text[end:]
    return None


def _combinations(operands: Sequence[Shape]) -> list[tuple[str, ...]] | None:
    sets = []
    for shape in operands:
        if shape.constants is None:
            return None
        sets.append(shape.constants)
    return list(product(*sets)) if prod(map(len, sets)) <= shapes.MAX_CONSTANTS else None


def apply(operator: str, operands: tuple[ir.Value, ...], span: Span | None = None) -> ir.Value:
    """An operation's result, which is plain text if its operands are."""
    inputs = [shape_of(operand) for operand in operands]
    results = [fold(operator, texts) for texts in _combinations(inputs) or ()]
    if results and None not in results:
        if all(ir.constant(operand) is not None for operand in operands):
            via = {read: None for value in operands for p in ir.pieces(value) for read in p.via}
            return (ir.Text(results[0] or "", span, tuple(via)[-shapes.MAX_HISTORY :]),)
        shape = join_all(text_shape(result or "") for result in results)
    else:
        shape = _result_shape(operator, inputs)
    size = sum(map(size_of, operands)) + 1
    depth = max(map(shapes.depth_of, operands)) + 2  # resolving one takes twice the stack
    if size > shapes.MAX_SIZE or depth > shapes.MAX_DEPTH:
        return (shapes.fresh("...", shape, span),)
    return (ir.Operation(operator, operands, shape, span, size, depth=depth),)


def _result_shape(operator: str, inputs: list[Shape]) -> Shape:
    if operator == "length":
        return shapes.COUNT
    if operator.startswith("arith"):
        sign = operator[5:]
        if sign in COMPARISONS or sign in ("!", "&&", "||"):
            return shapes.COUNT
        natural = inputs[0].non_negative and (sign == "%" or inputs[-1].non_negative)
        keeps = sign in ("", "+", "*", "/", "%", "&", "|", "^", ">>", "**")
        return shapes.COUNT if natural and keeps else shapes.INTEGER
    if operator == "dirname":
        return blurred(shapes.join(inputs[0], text_shape(".")), may_be_empty=False)
    if operator == "abspath":
        return blurred(shapes.join(inputs[0], shapes.PATH))
    if operator[0] == "@":
        return shapes.ANYTHING
    shape = blurred(join_all(inputs[::2]) if operator[0] == "/" else inputs[0])
    if operator[0] in "^," and shape.written is not None:
        written = shape.written | frozenset("".join(shape.written).swapcase())
        return replace(shape, written=written, may_be_empty=inputs[0].may_be_empty)
    return shape


def decide(operator: str, texts: Sequence[str]) -> bool | None:
    """The answer to a test of known operands; None if the machine decides, or it is too costly."""
    if operator == "=":
        return texts[0] == texts[1]
    if operator == "match":
        return patterns.matches(*texts) if _affordable(*texts) else None
    if operator in NUMERIC_TESTS:
        a, b = map(decimal, texts)
        return a is not None and b is not None and NUMERIC_TESTS[operator](a, b)
    if operator == "=~":
        # A repeated group, or many repeats, can take for ever.
        repeats = len(re.findall(r"[*+{]", texts[1]))
        risky = re.search(r"\)[*+{]", texts[1]) or repeats > _MAX_WILDCARDS
        return None if risky or len(texts[0]) > 200 else patterns.regex_match(*texts)
    if operator == "unset":
        return False if texts[0] else None
    return False if len(texts) == 1 and not texts[0] and operator != "?" else None


def ask(
    operator: str, operands: tuple[ir.Value, ...], span: Span | None, default: bool = False
) -> ir.Condition:
    """A test, or its answer if the operands' shapes already give it."""
    inputs = [shape_of(operand) for operand in operands]
    answers = {decide(operator, texts) for texts in _combinations(inputs) or ()}
    if not answers and operator in NUMERIC_TESTS and ir.constant(operands[1]) == "0":
        answers = {NUMERIC_TESTS[operator](1, 0)} if _is_positive(operands[0]) else set()
    if not answers and (settled := known_starts.answer(operator, operands)) is not None:
        answers = {settled}
    if answers == {True}:
        return ir.ALWAYS
    never_empty = operator == "=" and not inputs[0].may_be_empty
    if answers == {False} or (never_empty and inputs[1] == shapes.EMPTY):
        return ir.NEVER
    return ir.Test(operator, operands, span, default)


def _is_positive(value: ir.Value) -> bool:
    """For a sum of counts, such as `$#` with some arguments known."""
    piece = ir.only_piece(value)
    if isinstance(piece, ir.Operation) and piece.operator == "arith+" and piece.shape.non_negative:
        return any(map(_is_positive, piece.operands))
    return isinstance(piece, ir.Text) and (decimal(piece.text) or 0) > 0


def unknown(holds: str, fails: str, span: Span | None, default: bool = False) -> ir.Test:
    """A test that the analysis cannot look into."""
    return ir.Test("?", (), span, default, (holds, fails))


@lru_cache(maxsize=1024)
def pattern_text(pattern: str) -> str | None:
    """The one text that a pattern matches, if there is just one."""
    pattern = re.sub(r"(?<!\\)\[(\w)]", r"\1", pattern)
    if re.search(r"[*?[(]", re.sub(r"(?s)\\.", "", pattern)):
        return None
    return re.sub(r"(?s)\\(.)", r"\1", pattern)
