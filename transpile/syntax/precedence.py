"""Builds the tree of an arithmetic expression from its tokens."""

import re
import string
from collections.abc import Sequence
from itertools import groupby, islice

from transpile.syntax.nodes import (
    Arith,
    ArithAssign,
    ArithName,
    ArithText,
    ArithWord,
    Binary,
    DoubleQuoted,
    Increment,
    Literal,
    Number,
    Part,
    Quoted,
    Subscript,
    Ternary,
    Unary,
    Word,
)
from transpile.syntax.scanner import Scanner, across
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

MAX_SUBSCRIPT_NODES = 2000

Token = Part  # a Literal holds one operator, one run of blanks or one run of letters and digits

_LEVELS = [",", "= += -= *= /= %= <<= >>= &= ^= |=", "?", "||", "&&", "|", "^", "&", "== !="]
_LEVELS += ["< > <= >=", "<< >>", "+ -", "* / %", "**"]
_PRECEDENCE = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_ASSIGNMENT, _TERNARY = _PRECEDENCE["="], _PRECEDENCE["?"]
_OPERAND_TEXT = re.compile(r"[A-Za-z0-9_#@]+")
_DIGITS = string.digits + string.ascii_letters + "@_"


class _NoTree(Exception):
    """The expression has a meaning, if any, only once it is expanded."""


def build_expression(s: Scanner, tokens: Sequence[Token]) -> Arith:
    """The tree of tokens that end at the scanner's position. An empty expression is 0."""
    builder = _Builder(s, tokens)
    if builder.peek() is None:
        return Number(s.span(s.pos), 0)
    depth = s.shared.depth
    try:
        expression = builder.expression()
        if builder.peek() is None:
            return expression
    except _NoTree:
        s.shared.depth = depth
    word = word_of(tokens, s.span(s.pos))
    return ArithText(word.span, word)


def word_of(tokens: Sequence[Token], empty: Span) -> Word:
    parts: list[Part] = []
    for is_text, group in groupby(tokens, lambda token: isinstance(token, Literal)):
        run = list(group)
        if is_text:
            text = "".join(token.text for token in run if isinstance(token, Literal))
            parts.append(Literal(across(run[0], run[-1]), text))
        else:
            parts += run
    return Word(across(parts[0], parts[-1]) if parts else empty, tuple(parts))


def checked_subscript(s: Scanner, subscript: Subscript) -> Subscript:
    """Key and position share their expansions, so each level of nesting doubles a walk."""
    if next(islice(walk(subscript), MAX_SUBSCRIPT_NODES, None), None):
        raise s.limit(f"this subscript is too complex (the limit is {MAX_SUBSCRIPT_NODES} parts)")
    return subscript


def number_value(text: str) -> int | None:
    """A constant in any of bash's bases, wrapped to 64 bits; None if it is malformed."""
    base, digits = 10, text
    if "#" in text:
        written, _, digits = text.partition("#")
        if not re.fullmatch("[1-9][0-9]?", written) or not digits:
            return None
        base = int(written)
    elif text[:2] in ("0x", "0X"):
        base, digits = 16, text[2:]
    elif text.startswith("0"):
        base = 8
    if not 2 <= base <= 64:
        return None
    value = 0
    for char in digits.lower() if base <= 36 else digits:
        digit = _DIGITS.find(char)
        if not 0 <= digit < base:
            return None
        value = (value * base + digit) % 2**64
    return value - 2**64 if value >= 2**63 else value


def _in_operand(token: Token) -> bool:
    if isinstance(token, Literal):
        return _OPERAND_TEXT.fullmatch(token.text) is not None
    if isinstance(token, DoubleQuoted):
        return bool(token.parts) and all(map(_in_operand, token.parts))
    return not isinstance(token, Quoted)


class _Builder:
    """Precedence climbing. A node's span takes in the parentheses around its operands."""

    def __init__(self, scanner: Scanner, tokens: Sequence[Token]) -> None:
        self.scanner = scanner
        self.tokens = tokens
        self.index = 0
        self.end = 0  # of the last token taken
        self.half: Literal | None = None  # the second sign of a "--" or "++" that was split

    def peek(self) -> Token | None:
        if self.half:
            return self.half
        while self.index < len(self.tokens):
            token = self.tokens[self.index]
            if not (isinstance(token, Literal) and token.text[0] in " \t\n"):
                return token
            self.index += 1
        return None

    def operator(self) -> str:
        token = self.peek()
        return token.text if isinstance(token, Literal) else ""

    def take(self) -> Token:
        token = self.peek()
        if token is None:
            raise _NoTree
        if self.half:
            self.half = None
        else:
            self.index += 1
        self.end = token.span.end
        return token

    def expect(self, operator: str) -> None:
        if self.operator() != operator:
            raise _NoTree
        self.take()

    def start(self) -> int:
        token = self.peek()
        if token is None:
            raise _NoTree
        return token.span.start

    def span(self, start: int) -> Span:
        return Span(self.scanner.source, start, self.end)

    def split_signs(self, sign: str) -> None:
        """Take one sign of "--" or "++", which is two operators unless a name follows."""
        span = self.take().span
        following = self.peek()
        if not isinstance(following, Literal) or following.text.isidentifier():
            raise _NoTree
        self.half = Literal(Span(span.source, span.start + 1, span.end), sign)

    def expression(self, lowest: int = 0) -> Arith:
        self.scanner.descend()
        start = self.start()
        bare = self.operator() != "("
        left = self.unary()
        length = 0
        while True:
            written = self.operator()
            operator = written[0] if written in ("++", "--") else written
            level = _PRECEDENCE.get(operator, -1)
            if level < lowest:
                break
            length += 1
            self.scanner.check_chain(length)
            if operator == written:
                self.take()
            elif isinstance(left, ArithWord):
                raise _NoTree
            else:
                self.split_signs(operator)
            if level == _ASSIGNMENT:
                if not (bare and isinstance(left, ArithName)):
                    raise _NoTree
                value = self.expression(level)
                left = ArithAssign(self.span(start), operator, left, value)
            elif level == _TERNARY:
                then = self.expression()
                self.expect(":")
                otherwise = self.expression(level)
                left = Ternary(self.span(start), left, then, otherwise)
            else:
                right = self.expression(level if operator == "**" else level + 1)
                left = Binary(self.span(start), operator, left, right)
        self.scanner.ascend()
        return left

    def unary(self) -> Arith:
        start, operator = self.start(), self.operator()
        if operator == "(":
            self.take()
            inner = self.expression()
            self.expect(")")
            return inner
        if operator in ("++", "--"):
            index = self.index
            self.take()
            if self.operator().isidentifier():
                target = self.operand()
                if not isinstance(target, ArithName):
                    raise _NoTree
                return Increment(self.span(start), operator, target, False)
            self.index, operator = index, operator[0]
            self.split_signs(operator)
        elif operator in ("+", "-", "!", "~"):
            self.take()
        else:
            operand = self.operand()
            operator = self.operator()
            if isinstance(operand, ArithName) and operator in ("++", "--"):
                self.take()
                return Increment(self.span(start), operator, operand, True)
            return operand
        self.scanner.descend()
        operand = self.unary()
        self.scanner.ascend()
        return Unary(self.span(start), operator, operand)

    def operand(self) -> Arith:
        first = self.index
        while self.index < len(self.tokens) and _in_operand(self.tokens[self.index]):
            self.take()
        if first == self.index:
            raise _NoTree
        word = word_of(self.tokens[first : self.index], self.span(self.end))
        part = word.parts[0]
        if len(word.parts) > 1 or not isinstance(part, Literal):
            return ArithWord(word.span, word)
        if part.text.isidentifier():
            index = self.subscript()
            return ArithName(self.span(word.span.start), part.text, index)
        value = number_value(part.text)
        if value is None:
            raise _NoTree
        return Number(word.span, value)

    def subscript(self) -> Subscript | None:
        first = self.index
        if self.operator() != "[" or self.index != first:
            return None
        start = self.take().span.start
        position = self.expression()
        self.expect("]")
        key = word_of(self.tokens[first + 1 : self.index - 1], position.span)
        return checked_subscript(self.scanner, Subscript(self.span(start), key, position))
