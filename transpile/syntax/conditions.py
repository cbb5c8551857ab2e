"""Parses the inside of `[[ ]]`."""

from __future__ import annotations

import re

from transpile.syntax import quoting, redirects
from transpile.syntax.nodes import BinaryTest, LogicalTest, NotTest, Test, UnaryTest, Word
from transpile.syntax.scanner import WORD_END, Scanner, across
from transpile.syntax.source import Span

_CLOSE = re.compile(rf"\]\]{WORD_END}")
_NOT = re.compile(rf"!{WORD_END}")
_UNARY = re.compile(rf"-[abcdefghknoprstuvwxzGLNORS]{WORD_END}")
_BINARY = re.compile(rf"(?:=[=~]?|!=|-(?:eq|ne|lt|le|gt|ge|nt|ot|ef)){WORD_END}|[<>](?![<>&|(])")


def read_test(s: Scanner, start: int) -> Test:
    """Read from after `[[` to after `]]`."""
    test, _ = _read_chain(s, "||")
    if not s.read(_CLOSE):
        raise s.missing("]]", "[[", start)
    return test


def _read_chain(s: Scanner, operator: str) -> tuple[Test, Span]:
    """A test, and its span with any parentheses around it."""
    left, span = _read_chain(s, "&&") if operator == "||" else _read_term(s)
    length = 0
    while s.take(operator):
        length += 1
        s.check_chain(length)
        right, last = _read_chain(s, "&&") if operator == "||" else _read_term(s)
        span = Span(s.source, span.start, last.end)
        left = LogicalTest(span, operator, left, right)
    return left, span


def _read_term(s: Scanner) -> tuple[Test, Span]:
    redirects.skip_lines(s)
    s.descend()
    start = s.pos
    test: Test
    if s.take("("):
        test, _ = _read_chain(s, "||")
        if not s.take(")"):
            raise s.missing(")", "(", start)
        span = s.span(start)
    elif s.read(_NOT):
        negated, last = _read_term(s)
        span = Span(s.source, s.offsets[start], last.end)
        test = NotTest(span, negated)
    elif operator := s.read(_UNARY):
        operand = _read_operand(s, f"a word after `{operator}`")
        span = Span(s.source, s.offsets[start], operand.span.end)
        test = UnaryTest(span, operator, operand)
    else:
        test = _read_comparison(s)
        span = test.span
    s.ascend()
    redirects.skip_lines(s)
    return test, span


def _read_comparison(s: Scanner) -> Test:
    left = _read_operand(s, "a test")
    s.skip_blanks()
    if operator := s.read(_BINARY):
        context = quoting.REGEX if operator == "=~" else quoting.ARGUMENT
        right = _read_operand(s, f"a word after `{operator}`", context)
        return BinaryTest(across(left, right), operator, left, right)
    if not (s.look(_CLOSE) or s.text.startswith(("&&", "||", ")"), s.pos)):
        raise s.unexpected("a comparison operator or `]]`")
    return UnaryTest(left.span, "-n", left)


def _read_operand(s: Scanner, wanted: str, context: quoting.WordContext | None = None) -> Word:
    s.skip_blanks()
    if s.look(_CLOSE):
        raise s.unexpected(wanted)
    return quoting.require_word(s, wanted, context or quoting.ARGUMENT)
