"""`[ ]`, `[[ ]]` and `case` patterns as Python tests."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typing_extensions import assert_never

from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arguments, arithmetic, variable_reads, word_text
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.tree.builders import (
    OPPOSITES,
    as_number,
    as_str,
    boolean,
    both,
    call,
    compare,
    concat,
    either,
    method,
    negate,
    number,
    status_of,
    string,
)
from transpile.emit.python.tree.expressions import (
    Display,
    Expr,
    Slicing,
    Type,
    program_count,
    uses_helper,
)
from transpile.model.index.mentions import NAME, NUMERIC_TESTS
from transpile.model.ir.option_words import BLANKS, flat_parts, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_FILE_TESTS = {"-e": "exists", "-f": "isfile", "-d": "isdir", "-L": "islink", "-h": "islink"}
_OTHER_FILE_TESTS = frozenset("-b -c -g -k -p -r -s -t -u -w -x -G -N -O -S".split())


@dataclass(frozen=True)
class _Operand:
    """An operand of `[`. Unquoted, it may vanish or fall apart, and `[` then reports an error."""

    value: Expr
    loose: bool


def _operand(t: Translator, word: n.Word) -> _Operand | None:
    found = arguments.arguments(t, [word])
    if len(found) != 1:
        return None
    if not found[0].many:
        return _Operand(found[0].value, loose=False)
    shapes = [
        t.facts.result(part) for part, _ in flat_parts(word) if not isinstance(part, n.Literal)
    ]
    tidy = not any(one.written and not one.written.isdisjoint(BLANKS + "*?") for one in shapes)
    if found[0].splittable is None or not tidy or word_text.GLOB_SYNTAX.search(written_text(word)):
        return None
    padded = any(one.from_output for one in shapes)
    value = as_str(found[0].splittable)
    return _Operand(method(value, "strip") if padded else value, loose=True)


def _operands_of(command: n.Simple) -> tuple[n.Word, ...] | None:
    if command_name(command) == "test":
        return command.words[1:]
    return command.words[1:-1] if literal_text(command.words[-1]) == "]" else None


def bracket_status(t: Translator, command: n.Simple) -> Expr:
    """The exact status of `[ ... ]`, which is 2 for a malformed test."""
    words = _operands_of(command)
    if words is None:
        return call("bracket", *arguments.items(t, command.words[1:]), gives=Type.INT)
    if any(literal_text(word) == "-v" for word in words[:-1]):
        if (test := _bracket(t, words, False)) is None:
            raise Unsupported(command, "-v inside a longer test")
        return status_of(test)
    return call("test", *arguments.items(t, words), gives=Type.INT)


def bracket_test(t: Translator, command: n.Simple) -> Expr:
    words = _operands_of(command)
    assigns = any(mention.writes for mention in t.index.inside(command))
    found = _bracket(t, words, False) if words is not None and not assigns else None
    return found or compare(bracket_status(t, command), "==", number(0))


def _bracket(t: Translator, words: tuple[n.Word, ...], negated: bool) -> Expr | None:
    """The test, if it has a plain form; an error counts as false, negated or not."""
    signs = [literal_text(word) for word in words]
    if len(words) == 3 and (signs[1] in ("=", "==", "!=") or signs[1] in NUMERIC_TESTS):
        left, right = _operand(t, words[0]), _operand(t, words[2])
        return _binary(left, signs[1] or "", right, negated) if left and right else None
    if 1 < len(words) < 5 and signs[0] == "!" and not negated:
        return _bracket(t, words[1:], negated=True)
    if len(words) == 2 and signs[0] == "-v":
        return _sign(variable_is_set(t, words[1]), negated)
    if len(words) in (1, 2):
        operand = _operand(t, words[-1])
        sign = signs[0] if len(words) == 2 else ""
        return _unary(sign, operand, negated) if operand and sign is not None else None
    for joint, combine in (("-o", either), ("-a", both)):
        if joint in signs[1:-1] and not negated:
            cut = signs.index(joint, 1)
            sides = [_bracket(t, side, False) for side in (words[:cut], words[cut + 1 :])]
            operands = [_operand(t, word) for word in words]
            sound = all(one and not one.loose for one in operands)
            if sound and all(side and not uses_helper(side, "number") for side in sides):
                return combine(*sides)  # type: ignore[arg-type]
            return None
    return None


def _sign(test: Expr, negated: bool) -> Expr:
    return negate(test) if negated else test


def _truthy(value: Expr) -> Expr:
    text = value.constant
    return as_str(value).typed(Type.BOOL) if text is None else boolean(bool(text))


def _is_word(value: Expr) -> Expr:
    return call("is_word", value, gives=Type.BOOL)


def _unary(sign: str, operand: _Operand, negated: bool) -> Expr | None:
    value = operand.value
    if sign in ("", "-n", "-z") and not operand.loose:
        return _sign(_truthy(value), negated != (sign == "-z"))
    if sign == "-z":
        return _is_word(value) if negated else negate(_truthy(value))
    if sign == "" and not negated:
        return _is_word(value)
    test = file_test(sign, value)
    if test is None or not operand.loose:
        return test and _sign(test, negated)
    repeatable = not program_count(value)
    return both(_is_word(value), negate(test)) if negated and repeatable else None


def file_test(sign: str, path: Expr) -> Expr | None:
    if sign in _FILE_TESTS:
        return call(f"os.path.{_FILE_TESTS[sign]}", as_str(path), gives=Type.BOOL)
    if sign in _OTHER_FILE_TESTS:
        return call("file_test", string(sign), as_str(path), gives=Type.BOOL)
    return None


def equality(left: Expr, sign: str, right: Expr) -> Expr:
    if Type.INT in (left.type, right.type) and as_number(left).type is as_number(right).type:
        return compare(as_number(left), sign, as_number(right))
    return compare(as_str(left), sign, as_str(right))


def _binary(left: _Operand, sign: str, right: _Operand, negated: bool) -> Expr | None:
    if left.loose and right.loose:
        return None
    operator = NUMERIC_TESTS.get(sign) or ("!=" if sign == "!=" else "==")
    operator = OPPOSITES[operator] if negated else operator
    if sign in NUMERIC_TESTS:
        sides = [as_number(one.value) for one in (left, right)]
        total = all(one.type is Type.INT for one in sides)
        first, second = (one if one.type is Type.INT else call("number", one) for one in sides)
        return compare(first, operator, second, total)
    loose, other = (left, right) if left.loose else (right, left)
    test = equality(left.value, operator, right.value)
    if not loose.loose:
        return test
    fixed = other.value.constant
    if not fixed or fixed.split() != [fixed] or program_count(loose.value) and operator == "!=":
        return None
    return test if operator == "==" else both(_is_word(loose.value), test)


def variable_is_set(t: Translator, word: n.Word) -> Expr:
    text = literal_text(word) or word.span.text.strip("\"'")
    name, bracket, _ = text.partition("[")
    variable = t.variables.at(word, name)
    if NAME.fullmatch(name) and bracket and variable.kind is Kind.MAPPING:
        whole_text = as_str(word_text.text(t, word))
        key: Expr = Slicing(whole_text, len(name) + 1, -1)
        key = key if whole_text.constant is None else string(text[len(name) + 1 : -1])
        return compare(key, "in", variable_reads.whole_value(variable))
    if not NAME.fullmatch(text):
        raise Unsupported(word, "-v of an element, or of a name that is chosen at run time")
    return variable_reads.is_set(t, word, name)


def conditional(t: Translator, test: n.Test) -> Expr:
    """The inside of `[[ ]]`."""
    match test:
        case n.NotTest():
            return negate(conditional(t, test.operand))
        case n.LogicalTest():
            left = conditional(t, test.left)
            with t.within(lazy=True):
                return (both if test.operator == "&&" else either)(left, conditional(t, test.right))
        case n.UnaryTest(operator="-v"):
            return variable_is_set(t, test.operand)
        case n.UnaryTest(operator="-n" | "-z"):
            return _sign(_truthy(word_text.text(t, test.operand)), test.operator == "-z")
        case n.UnaryTest():
            sign = "-e" if test.operator == "-a" else test.operator
            if (found := file_test(sign, word_text.text(t, test.operand))) is None:
                raise Unsupported(test, f"the test {sign}")
            return found
        case n.BinaryTest():
            return _binary_test(t, test)
        case _:
            assert_never(test)


def _binary_test(t: Translator, test: n.BinaryTest) -> Expr:
    if test.operator in NUMERIC_TESTS:
        first, second = _arithmetic_operand(t, test.left), _arithmetic_operand(t, test.right)
        total = first.type is second.type is Type.INT
        return compare(first, NUMERIC_TESTS[test.operator], second, total)
    left = word_text.text(t, test.left)
    if test.operator in ("=", "==", "!="):
        return _sign(matches(t, left, (test.right,)), test.operator == "!=")
    if test.operator == "=~":
        expression = word_text.regular_expression(t, test.right)
        if not t.index.of("BASH_REMATCH") and re.fullmatch(
            r"[\w =/:,-]+", expression.constant or ""
        ):
            return compare(expression, "in", as_str(left))
        return call("regex_match", as_str(left), expression, gives=Type.BOOL)
    right = as_str(word_text.text(t, test.right))
    if test.operator in ("<", ">"):
        return compare(as_str(left), test.operator, right)
    return compare(call("test", as_str(left), string(test.operator), right), "==", number(0))


def _arithmetic_operand(t: Translator, word: n.Word) -> Expr:
    text = literal_text(word)
    if text is not None and NAME.fullmatch(text):
        value = variable_reads.scalar(t, word, text)
    elif not arithmetic.is_plain_number(t, word) and re.search("[A-Za-z_]", written_text(word)):
        raise Unsupported(word, "an expression as the operand of a numeric test")
    else:
        value = as_number(word_text.text(t, word))
    return value if value.type is Type.INT else call("numeric", value)


def constant_patterns(t: Translator, words: tuple[n.Word, ...]) -> list[str] | None:
    """The texts that some patterns match, if those can be listed."""
    found: list[str] = []
    for word in words:
        if literal_text(word) is None:
            return None
        pattern = word_text.pattern(t, word).constant or ""
        if digits := re.fullmatch(r"\[([0-9]+)\]", pattern):
            found += digits[1]
        elif word_text.GLOB_SYNTAX.search(re.sub(r"\\.", "", pattern)):
            return None
        else:
            found.append(literal_text(word) or "")
    return found


def matches(t: Translator, subject: Expr, words: tuple[n.Word, ...]) -> Expr:
    listed = constant_patterns(t, words)
    if listed is not None and len(listed) == 1:
        return equality(subject, "==", string(listed[0]))
    if listed is not None:
        return compare(as_str(subject), "in", Display("()", tuple(map(string, listed))))
    if len(words) == 1 and (found := _without_pattern(t, as_str(subject), words[0])):
        return found
    with t.within(lazy=True):
        patterns = [word_text.pattern(t, word) for word in words]
    return call("matches", as_str(subject), *patterns, gives=Type.BOOL)


def _without_pattern(t: Translator, subject: Expr, word: n.Word) -> Expr | None:
    """Equality, startswith, endswith or `in`, where stars stand only at the ends."""
    parts = flat_parts(word)
    pieces: list[str | Expr] = []
    open_start = open_end = False
    for place, (part, quoted) in enumerate(parts):
        if isinstance(part, n.Literal) and not quoted:
            text = part.text
            if place == 0 and text.startswith("*"):
                open_start, text = True, text[1:]
            if place == len(parts) - 1 and text.endswith("*"):
                open_end, text = True, text[:-1]
            if word_text.GLOB_SYNTAX.search(text) or text.startswith("("):
                return None
            pieces.append(text)
        elif isinstance(part, n.CommandSub):
            return None
        else:
            value = word_text.part_text(t, part)
            shape = arguments.shape_of(t, part, value)
            unknown = (
                shape.from_outside or shape.from_output or arguments.writes_any(shape, "*?[\\(")
            )
            if not quoted and unknown:
                return None
            pieces.append(value)
    middle = as_str(concat(*pieces))
    if open_start and open_end:
        return compare(middle, "in", subject)
    if open_start or open_end:
        return method(subject, "endswith" if open_start else "startswith", middle, gives=Type.BOOL)
    return compare(subject, "==", middle)
