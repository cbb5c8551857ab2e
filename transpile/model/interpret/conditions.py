"""Turns `test`, `[ ]` and `[[ ]]` into conditions."""

from dataclasses import replace

from typing_extensions import assert_never

from transpile.model.interpret import arrays, variable_access
from transpile.model.interpret.expansion import arithmetic, pattern_of, value_of
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import maybe
from transpile.model.ir import operations
from transpile.model.ir import values as ir
from transpile.model.ir.fields import Fields, unsplit
from transpile.model.ir.operations import NUMERIC_TESTS, unknown
from transpile.model.ir.shapes import shape_of
from transpile.syntax import nodes
from transpile.syntax.source import Span

_BINARY = frozenset(("=", "==", "!=", "<", ">", "-nt", "-ot", "-ef", *NUMERIC_TESTS))
_UNARY = frozenset(f"-{letter}" for letter in "abcdefghknoprstuvwxzGLNORS")
_MAX_OPTIONAL_WORDS = 3


def matching(shell: Shell, subject: ir.Value, pattern: ir.Value, span: Span) -> ir.Condition:
    text = ir.constant(pattern)
    if text == "*":
        return ir.ALWAYS
    if text is not None and (only := operations.pattern_text(text)) is not None:
        return shell.ask("=", (subject, (ir.Text(only),)), span)
    return shell.ask("match" if text is not None else "=", (subject, pattern), span)


def conditional(shell: Shell, test: nodes.Test) -> ir.Condition:
    """The inside of `[[ ]]`."""
    match test:
        case nodes.NotTest():
            return ir.negate(conditional(shell, test.operand))
        case nodes.LogicalTest():
            left = conditional(shell, test.left)
            needed = left if test.operator == "&&" else ir.negate(left)
            right = shell.only_if(needed, lambda: conditional(shell, test.right))
            return ir.all_of((left, right)) if test.operator == "&&" else ir.any_of((left, right))
        case nodes.UnaryTest():
            operand = ir.Field(value_of(shell, test.operand), word=test.operand)
            return _unary(shell, test.operator, operand, test.span)
        case nodes.BinaryTest():
            return _binary(shell, test)
        case _:
            assert_never(test)


def _binary(shell: Shell, test: nodes.BinaryTest) -> ir.Condition:
    subject = value_of(shell, test.left)
    if test.operator in ("=", "==", "!="):
        matches = matching(shell, subject, pattern_of(shell, test.right), test.span)
        return ir.negate(matches) if test.operator == "!=" else matches
    if test.operator == "=~":
        return shell.ask("=~", (subject, pattern_of(shell, test.right, regex=True)), test.span)
    operands = subject, value_of(shell, test.right)
    if test.operator in NUMERIC_TESTS:
        number = arithmetic(shell).number
        operands = number(operands[0], test.left.span), number(operands[1], test.right.span)
    return shell.ask(test.operator, operands, test.span)


def _unary(shell: Shell, operator: str, operand: ir.Field, span: Span) -> ir.Condition:
    value = unsplit(operand.value)
    if operator in ("-z", "-n"):
        empty = shell.ask("=", (value, ()), span)
        return empty if operator == "-z" else ir.negate(empty)
    if operator != "-v":
        return shell.ask("-e" if operator == "-a" else operator, (value,), span)
    name, _, key = (operand.text or "").removesuffix("]").partition("[")
    if not name.isidentifier() or operand.word is None:
        return _opaque(shell, span)
    variable = variable_access.lookup(shell, name)
    if key and ("A" in variable.attributes or key.isdigit()) and key not in "@*":
        value, unset = arrays.subscripted(shell, name, variable, (ir.Text(key),))
    elif key:
        return _opaque(shell, span)
    else:
        value, unset = arrays.scalar(shell, name, variable)
    variable_access.note_read(shell, name, operand.word, variable, value, unset, defaulted=True)
    return ir.negate(unset)


def _opaque(shell: Shell, span: Span) -> ir.Condition:
    text = " ".join(span.text.split())
    return unknown(f"{text} is true", f"{text} is false", shell.locate(span))


def bracket_test(shell: Shell, words: Fields, span: Span) -> ir.Condition:
    """The arguments of `test`, whose meaning depends on how many there are."""
    if shell.proving:
        for index, word in enumerate(words[:-1]):
            if word.text == "-v":
                _unary(shell, "-v", words[index + 1], span)
        return maybe()
    optional = [index for index, word in enumerate(words) if _presence(word, span) is not ir.ALWAYS]
    if any([word.many for word in words]):
        return _opaque(shell, span)
    if not optional or len(optional) > _MAX_OPTIONAL_WORDS:
        return _by_count(shell, words, span)
    index = optional[0]
    word, present = words[index], _presence(words[index], span)
    kept = replace(word, value=(*word.value, ir.Text("")), when=ir.ALWAYS)
    with_it = bracket_test(shell, (*words[:index], kept, *words[index + 1 :]), span)
    tested = len(shell.tests)
    without = bracket_test(shell, words[:index] + words[index + 1 :], span)
    del shell.tests[tested:]
    if word.when is ir.ALWAYS and len(words) in (2, 3):
        # Where an empty word would give the same answer, its vanishing changes nothing.
        empty = (*words[:index], ir.Field((ir.Text(""),)), *words[index + 1 :])
        same = _by_count(shell, empty, span) is without
        del shell.tests[tested:]
        if same:
            return with_it
    return ir.either(present, with_it, without)


def _presence(word: ir.Field, span: Span) -> ir.Condition:
    """When an unquoted word does not vanish."""
    if ir.Text in map(type, word.value) or not shape_of(word.value).may_be_empty:
        return word.when
    return ir.all_of((word.when, ir.negate(operations.ask("=", (unsplit(word.value), ()), span))))


def _by_count(shell: Shell, words: Fields, span: Span) -> ir.Condition:
    """A malformed test is false."""
    return _parsed(shell, words, span) or ir.NEVER


def _parsed(shell: Shell, words: Fields, span: Span) -> ir.Condition | None:
    texts = [word.text for word in words]
    if len(words) < 2:
        return _unary(shell, "-n", words[0], span) if words else ir.NEVER
    if len(words) == 3 and texts[1] in _BINARY:
        operator = "=" if texts[1] in ("==", "!=") else texts[1] or ""
        operands = unsplit(words[0].value), unsplit(words[2].value)
        answer = shell.ask(operator, operands, span)
        return ir.negate(answer) if texts[1] == "!=" else answer
    if len(words) == 2 and texts[0] in _UNARY:
        return _unary(shell, texts[0] or "", words[1], span)
    if "(" in texts:
        return _opaque(shell, span)
    for joiner, combine in (("-o", ir.any_of), ("-a", ir.all_of)):
        if joiner in texts[1:-1]:
            at = texts.index(joiner, 1)
            left, right = _parsed(shell, words[:at], span), _parsed(shell, words[at + 1 :], span)
            return combine((left, right)) if left and right else None
    if texts[0] == "!":
        inner = _parsed(shell, words[1:], span)
        return ir.negate(inner) if inner else None
    operator_unknown = texts[len(words) - 2] is None and len(words) <= 3
    return _opaque(shell, span) if operator_unknown else None
