"""`[ ]`, `[[ ]]` and `case` patterns as Python tests."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typing_extensions import assert_never

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arguments, arithmetic, variable_reads, word_text
from transpile.emit.python.plan.integers import holds_expression
from transpile.emit.python.plan.recipe_fields import tested_name
from transpile.emit.python.plan.variable_plan import Kind
from transpile.model.index.mentions import NAME, NUMERIC_TESTS
from transpile.model.ir.option_words import BLANKS, flat_parts, written_text
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_FILE_TESTS = {"-e": "exists", "-f": "isfile", "-d": "isdir", "-L": "islink", "-h": "islink"}
_OTHER_FILE_TESTS = frozenset("-b -c -g -k -p -t -u -G -N -O -S".split())
_PLAIN_PARTS = (n.Word, n.Literal, n.Quoted, n.DoubleQuoted, n.Param, n.Tilde)
_SHARED_PATTERN = re.compile(r"(?:[^][\\(]|\[!?(?:0-9|1-9|a-z|A-Z|\w)+\])+", re.ASCII)
_ATOM = r"[\w /=:,.-]|\\[./+*]|\[\^?(?:[0-9]-[0-9]|a-z|A-Z|[\w .:/=+,])+-?\]|\)"
_SHARED_REGEX = re.compile(rf"\^?(?:(?:{_ATOM})(?:[*+?]|{{\d+(?:,\d*)?}})?|[(|])+\$?", re.ASCII)


@dataclass(frozen=True)
class _TestOperand:
    """An operand of `[`. Unquoted, it may vanish or fall apart, and `[` then reports an error."""

    value: py.Expr
    loose: bool


def _operand(t: Translator, word: n.Word) -> _TestOperand | None:
    found = arguments.arguments(t, [word])
    if len(found) != 1:
        return None
    if not found[0].many:
        return _TestOperand(found[0].value, loose=False)
    shapes = [
        t.facts.result(part) for part, _ in flat_parts(word) if not isinstance(part, n.Literal)
    ]
    tidy = not any(one.written and not one.written.isdisjoint(BLANKS + "*?") for one in shapes)
    if found[0].splittable is None or not tidy or word_text.GLOB_SYNTAX.search(written_text(word)):
        return None
    padded = any(one.from_output for one in shapes)
    value = py.as_str(found[0].splittable)
    return _TestOperand(py.method(value, "strip") if padded else value, loose=True)


def _operands_of(command: n.Simple) -> tuple[n.Word, ...] | None:
    if command_name(command) == "test":
        return command.words[1:]
    return command.words[1:-1] if literal_text(command.words[-1]) == "]" else None


def bracket_status(t: Translator, command: n.Simple) -> py.Expr:
    """The exact status of `[ ... ]`, which is 2 for a malformed test."""
    words = _operands_of(command)
    if words is None:
        return py.call("bracket", *arguments.items(t, command.words[1:]), gives=py.Type.INT)
    if any(literal_text(word) == "-v" for word in words[:-1]):
        if (test := _bracket(t, words, False)) is None:
            raise Unsupported(command, "-v inside a longer test")
        return py.status_of(test)
    if _is_well_formed(t, words) and (test := _bracket(t, words, False)):
        return py.status_of(test)
    return py.call("test", *arguments.items(t, words), gives=py.Type.INT)


def _is_well_formed(t: Translator, words: tuple[n.Word, ...]) -> bool:
    """Is it one test of texts or files whose operands stay whole, so that it gives 0 or 1?"""
    if len(words) > 4 or any(literal_text(word) in (*NUMERIC_TESTS, "-t") for word in words):
        return False
    if not all(isinstance(one, _PLAIN_PARTS) for word in words for one in walk(word)):
        return False
    if any(mention.writes for word in words for mention in t.index.inside(word)):
        return False
    return all(arguments.single(t, word) is not None for word in words)


def bracket_test(t: Translator, command: n.Simple) -> py.Expr:
    words = _operands_of(command)
    assigns = any(mention.writes for mention in t.index.inside(command))
    found = _bracket(t, words, False) if words is not None and not assigns else None
    return found or py.compare(bracket_status(t, command), "==", py.number(0))


def _bracket(t: Translator, words: tuple[n.Word, ...], negated: bool) -> py.Expr | None:
    """The test, if it has a plain form; an error counts as false, negated or not."""
    signs = [literal_text(word) for word in words]
    if len(words) == 3 and (signs[1] in ("=", "==", "!=") or signs[1] in NUMERIC_TESTS):
        left, right = _operand(t, words[0]), _operand(t, words[2])
        return _binary(left, signs[1] or "", right, negated) if left and right else None
    if 1 < len(words) < 5 and signs[0] == "!" and not negated:
        return _bracket(t, words[1:], negated=True)
    if len(words) == 2 and signs[0] == "-v":
        return _sign(variable_is_set(t, words[1]), negated)
    if len(words) == 2 and signs[0] in ("-n", "-z") and (tested := tested_name(words[1])):
        if presence := variable_reads.presence(t, tested):
            return _sign(presence, negated != (signs[0] == "-z"))
    if len(words) in (1, 2):
        operand = _operand(t, words[-1])
        sign = signs[0] if len(words) == 2 else ""
        return _unary(sign, operand, negated) if operand and sign is not None else None
    for joint, combine in (("-o", py.either), ("-a", py.both)):
        if joint in signs[1:-1] and not negated:
            cut = signs.index(joint, 1)
            sides = [_bracket(t, side, False) for side in (words[:cut], words[cut + 1 :])]
            operands = [_operand(t, word) for word in words]
            sound = all(one and not one.loose for one in operands)
            # A malformed number makes the whole test false, which only `and` can match.
            is_numeric = any(side and py.uses_helper(side, "number") for side in sides)
            if sound and all(sides) and not (is_numeric and joint == "-o"):
                return combine(*sides)  # type: ignore[arg-type]
            return None
    return None


def _sign(test: py.Expr, negated: bool) -> py.Expr:
    return py.negate(test) if negated else test


def _truthy(value: py.Expr) -> py.Expr:
    text = value.constant
    return py.as_str(value).typed(py.Type.BOOL) if text is None else py.boolean(bool(text))


def _is_word(value: py.Expr) -> py.Expr:
    return py.compare(py.call("len", py.call("words", value)), "==", py.number(1))


def _unary(sign: str, operand: _TestOperand, negated: bool) -> py.Expr | None:
    value = operand.value
    if sign in ("", "-n", "-z") and not operand.loose:
        return _sign(_truthy(value), negated != (sign == "-z"))
    if sign == "-z":
        return _is_word(value) if negated else py.negate(_truthy(value))
    if sign == "" and not negated:
        return _is_word(value)
    if sign == "-n" and not negated:  # `[ -n ]` is true
        return py.compare(py.call("len", py.call("words", value)), "<", py.number(2))
    test = file_test(sign, value)
    if test is None or not operand.loose:
        return test and _sign(test, negated)
    if py.program_count(value):
        return None
    found = py.both(_is_word(value), _sign(test, negated))
    # With no operand left, the operator is a text that is not empty.
    return found if negated else py.either(py.negate(py.call("words", value)), found)


def file_test(sign: str, path: py.Expr) -> py.Expr | None:
    if sign in _FILE_TESTS:
        return py.call(f"os.path.{_FILE_TESTS[sign]}", py.as_str(path), gives=py.Type.BOOL)
    if sign in ("-r", "-w", "-x"):
        mode = py.global_name(f"os.{sign[1].upper()}_OK")
        return py.call("os.access", py.as_str(path), mode, gives=py.Type.BOOL)
    if sign == "-s":
        return py.call("has_content", py.as_str(path), gives=py.Type.BOOL)
    if sign in _OTHER_FILE_TESTS:
        return py.call("file_test", py.string(sign), py.as_str(path), gives=py.Type.BOOL)
    return None


def equality(left: py.Expr, sign: str, right: py.Expr) -> py.Expr:
    if (
        py.Type.INT in (left.type, right.type)
        and py.as_number(left).type is py.as_number(right).type
    ):
        return py.compare(py.as_number(left), sign, py.as_number(right))
    return py.compare(py.as_str(left), sign, py.as_str(right))


def _decimal(operand: _TestOperand) -> py.Expr:
    value = py.as_number(operand.value)
    return value if value.type is py.Type.INT else py.call("number", value)


def _compared(first: py.Expr, operator: str, second: py.Expr) -> py.Expr:
    """An operand that is no `int` may be NaN, which must make the test false."""
    total = first.type is second.type is py.Type.INT
    if operator == "!=" and not total:
        return py.call("differ", first, second, gives=py.Type.BOOL)
    return py.compare(first, operator, second, total)


def _binary(left: _TestOperand, sign: str, right: _TestOperand, negated: bool) -> py.Expr | None:
    if left.loose and right.loose:
        return None if negated else _both_loose(left, sign, right)
    operator = NUMERIC_TESTS.get(sign) or ("!=" if sign == "!=" else "==")
    operator = py.OPPOSITES[operator] if negated else operator
    if sign in NUMERIC_TESTS:
        return _compared(_decimal(left), operator, _decimal(right))
    loose, other = (left, right) if left.loose else (right, left)
    test = equality(left.value, operator, right.value)
    if not loose.loose:
        return test
    fixed = other.value.constant
    if not fixed or fixed.split() != [fixed] or py.program_count(loose.value) and operator == "!=":
        return None
    return test if operator == "==" else py.both(_is_word(loose.value), test)


def _both_loose(left: _TestOperand, sign: str, right: _TestOperand) -> py.Expr | None:
    """If both operands vanish, the operator is a text that is not empty."""
    if sign not in NUMERIC_TESTS:
        given = left.value, py.string(sign), right.value
        return py.call("compare_words", *given, gives=py.Type.BOOL)
    if py.program_count(left.value) or py.program_count(right.value):
        return None
    compared = _compared(_decimal(left), NUMERIC_TESTS[sign], _decimal(right))
    return py.either(py.negate(py.either(left.value, right.value)), compared)


def variable_is_set(t: Translator, word: n.Word) -> py.Expr:
    text = literal_text(word) or word.span.text.strip("\"'")
    name, bracket, _ = text.partition("[")
    variable = t.variables.at(word, name)
    if NAME.fullmatch(name) and bracket and variable.kind is Kind.MAPPING:
        whole_text = py.as_str(word_text.text(t, word))
        key: py.Expr = py.Slicing(whole_text, len(name) + 1, -1)
        key = key if whole_text.constant is None else py.string(text[len(name) + 1 : -1])
        return py.compare(key, "in", variable_reads.whole_value(variable))
    if not NAME.fullmatch(text):
        raise Unsupported(word, "-v of an element, or of a name that is chosen at run time")
    return variable_reads.is_set(t, word, name)


def conditional(t: Translator, test: n.Test) -> py.Expr:
    """The inside of `[[ ]]`."""
    match test:
        case n.NotTest():
            return py.negate(conditional(t, test.operand))
        case n.LogicalTest():
            left = conditional(t, test.left)
            with t.within(lazy=True):
                return (py.both if test.operator == "&&" else py.either)(
                    left, conditional(t, test.right)
                )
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


def _binary_test(t: Translator, test: n.BinaryTest) -> py.Expr:
    if test.operator in NUMERIC_TESTS:
        first, second = _arithmetic_operand(t, test.left), _arithmetic_operand(t, test.right)
        return _compared(first, NUMERIC_TESTS[test.operator], second)
    left = word_text.text(t, test.left)
    if test.operator in ("=", "==", "!="):
        return _sign(matches(t, left, (test.right,)), test.operator == "!=")
    if test.operator == "=~":
        if not t.index.of("BASH_REMATCH") and _is_plain_text(test.right):
            return py.compare(py.as_str(word_text.text(t, test.right)), "in", py.as_str(left))
        expression = word_text.regular_expression(t, test.right)
        if not t.index.of("BASH_REMATCH") and (search := _searched(left, expression.constant)):
            return search
        return py.call("regex_match", py.as_str(left), expression, gives=py.Type.BOOL)
    right = py.as_str(word_text.text(t, test.right))
    if test.operator in ("<", ">"):
        return py.compare(py.as_str(left), test.operator, right)
    return py.compare(
        py.call("test", py.as_str(left), py.string(test.operator), right), "==", py.number(0)
    )


def _is_plain_text(expression: n.Word) -> bool:
    return all(
        quoted or isinstance(part, n.Literal) and re.fullmatch(r"[\w =/:,-]+", part.text)
        for part, quoted in flat_parts(expression)
    )


def _searched(subject: py.Expr, expression: str | None) -> py.Expr | None:
    """`=~` as a call of `re`, for an expression that Python reads the same way."""
    if not expression or not _SHARED_REGEX.fullmatch(expression) or "[:" in expression:
        return None
    try:
        re.compile(expression)
    except re.error:
        return None
    function = "re.search"
    outside_groups = re.sub(r"\([^()]*\)", "", expression)
    if expression[0] + expression[-1] == "^$" and "|" not in outside_groups:
        function, expression = "re.fullmatch", expression[1:-1]
    elif expression.endswith("$"):  # which in Python allows a line end after it
        expression = expression[:-1] + r"\Z"
    has_dot = "." in re.sub(r"\\.|\[.*?\]", "", expression)
    given = [py.string(expression), py.as_str(subject), *[py.global_name("re.DOTALL")] * has_dot]
    return py.call(function, *given, gives=py.Type.BOOL)


def _arithmetic_operand(t: Translator, word: n.Word) -> py.Expr:
    text = literal_text(word)
    if is_name := text is not None and NAME.fullmatch(text):
        value = variable_reads.scalar(t, word, text or "")
    elif not arithmetic.is_plain_number(t, word) and re.search("[A-Za-z_]", written_text(word)):
        raise Unsupported(word, "an expression as the operand of a numeric test")
    else:
        value = py.as_number(word_text.text(t, word))
    if value.type is py.Type.INT:
        return value
    if holds_expression(t.facts.read(word) if is_name else arithmetic.word_shape(t, word)):
        return py.call("calculated_number", value)
    return py.call("numeric", value, py.string(arithmetic.input_name(word)))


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


def matches(t: Translator, subject: py.Expr, words: tuple[n.Word, ...]) -> py.Expr:
    listed = constant_patterns(t, words)
    if listed is not None and len(listed) == 1:
        return equality(subject, "==", py.string(listed[0]))
    if listed is not None:
        return py.compare(py.as_str(subject), "in", py.tuple_of(map(py.string, listed)))
    if len(words) == 1 and (found := _without_pattern(t, py.as_str(subject), words[0])):
        return found
    with t.within(lazy=True):
        patterns = [word_text.pattern(t, word) for word in words]
    if found := _by_ends(py.as_str(subject), [one.constant or "" for one in patterns]):
        return found
    if len(patterns) == 1 and _SHARED_PATTERN.fullmatch(patterns[0].constant or ""):
        return py.call("fnmatch.fnmatchcase", py.as_str(subject), *patterns, gives=py.Type.BOOL)
    return py.call("matches", py.as_str(subject), *patterns, gives=py.Type.BOOL)


def _by_ends(subject: py.Expr, patterns: list[str]) -> py.Expr | None:
    """Patterns that all name a beginning, or all an ending."""
    for method, form in ("startswith", r"[^*?[\\(]+\*"), ("endswith", r"\*[^*?[\\(]+"):
        if all(re.fullmatch(form, one) for one in patterns):
            texts = [*dict.fromkeys(one.strip("*") for one in patterns)]
            covers = getattr(str, method)  # `-*` says all that `--*` does
            kept = [py.string(a) for a in texts if not any(a != b and covers(a, b) for b in texts)]
            ends = py.tuple_of(kept) if kept[1:] else kept[0]
            return py.method(subject, method, ends, gives=py.Type.BOOL)
    return None


def _without_pattern(t: Translator, subject: py.Expr, word: n.Word) -> py.Expr | None:
    """Equality, startswith, endswith or `in`, where stars stand only at the ends."""
    parts = flat_parts(word)
    pieces: list[str | py.Expr] = []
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
    middle = py.as_str(py.concat(*pieces))
    if open_start and open_end:
        return py.compare(middle, "in", subject)
    if open_start or open_end:
        return py.method(
            subject, "endswith" if open_start else "startswith", middle, gives=py.Type.BOOL
        )
    return py.compare(subject, "==", middle)
