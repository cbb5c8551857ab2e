"""Finds the extent of arithmetic and subscripts, and cuts them into tokens."""

from __future__ import annotations

import re

from transpile.syntax import expansions, quoting
from transpile.syntax.nodes import Arith, Literal, Subscript
from transpile.syntax.precedence import Token, build_expression, checked_subscript, word_of
from transpile.syntax.scanner import Scanner

# `a[...]` is read again when no "=" follows, so each level can double the work.
MAX_SUBSCRIPT_NESTING = 8

_TOKEN = re.compile(
    r"[A-Za-z0-9_#@]+|[ \t\n]+|<<=?|>>=?|\*\*|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|[^$`\"'\\]"
)


def _read_tokens(s: Scanner, stops: str, brackets: str = "()", key: bool = False) -> list[Token]:
    """Read up to one of `stops` outside brackets, or to the end of the text."""
    tokens: list[Token] = []
    depth = ternaries = 0
    while char := s.peek():
        if char == ":" and ternaries:
            ternaries -= 1
        elif char in stops and (depth == 0 or char == "}"):
            break
        depth += (char == brackets[0]) - (char == brackets[1])
        ternaries += char == "?"
        if match := _TOKEN.match(s.text, s.pos):
            s.pos = match.end()
            tokens.append(Literal(s.span(match.start()), match[0]))
            continue
        parts = quoting.Parts(s)
        if char == "$" and not key and not s.text.startswith(("$'", '$"'), s.pos):
            parts.add(expansions.read_dollar(s, True))
        elif char == "'" and not key:
            start = s.pos  # arithmetic keeps single quotes, but a `)` in them closes nothing
            quoting.read_special(s, quoting.Parts(s))
            tokens.append(Literal(s.span(start), s.text[start : s.pos]))
        else:
            quoting.read_special(s, parts)
        tokens += parts.finish()
    return tokens


def read_double_parenthesised(s: Scanner, start: int) -> Arith | None:
    """After one "(": the rest of `((...))`, or None, without moving, if these are commands."""
    if s.peek() != "(" or s.offsets[start] in s.shared.not_arithmetic:
        return None
    mark = s.mark()
    s.pos += 1
    opener = s.text[start : s.pos]
    tokens = _read_tokens(s, ")")
    if not s.peek():
        raise s.unclosed(opener, "))", start)
    if not s.text.startswith("))", s.pos):
        s.shared.not_arithmetic.add(s.offsets[start])
        s.rewind(mark)
        return None
    expression = build_expression(s, tokens)
    s.pos += 2
    return expression


def read_bracketed(s: Scanner, start: int) -> Arith:
    """The rest of `$[...]`."""
    expression = build_expression(s, _read_tokens(s, "]", "[]"))
    if not s.take("]"):
        raise s.unclosed("$[", "]", start)
    return expression


def read_slice(s: Scanner) -> tuple[Arith, Arith | None]:
    offset = build_expression(s, _read_tokens(s, ":}"))
    return offset, build_expression(s, _read_tokens(s, "}")) if s.take(":") else None


def read_loop_clause(s: Scanner, closer: str) -> Arith | None:
    """One of the three clauses of `for ((...))`, and what closes it."""
    tokens = _read_tokens(s, ";)")
    blank = all(isinstance(token, Literal) and token.text.isspace() for token in tokens)
    expression = None if blank else build_expression(s, tokens)
    if not s.take(closer):
        raise s.unexpected(f"`{closer}` in `for ((start; condition; step))`")
    return expression


def read_subscript(s: Scanner, stops: str = "") -> Subscript | None:
    """Read `[...]`, brackets included. None if one of `stops` or the end of the text is first."""
    start = s.pos
    s.pos += 1
    s.shared.subscript_depth += 1
    if s.shared.subscript_depth > MAX_SUBSCRIPT_NESTING:
        raise s.limit(f"subscripts nested too deeply (the limit is {MAX_SUBSCRIPT_NESTING})")
    tokens = _read_tokens(s, "]" + stops, "[]", key=True)
    s.shared.subscript_depth -= 1
    if s.peek() != "]":
        return None
    key = word_of(tokens, s.span(s.pos))
    position = None if key.span.text in ("@", "*") else build_expression(s, tokens)
    s.pos += 1
    return checked_subscript(s, Subscript(s.span(start), key, position))
