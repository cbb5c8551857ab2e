"""Parses what begins with `$`, a backtick, `<(` or `>(`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from transpile.diagnostics import ScriptError
from transpile.syntax import arithmetic, commands, quoting
from transpile.syntax.nodes import (
    ArithSub,
    BadExpansion,
    Block,
    CommandSub,
    NamesWithPrefix,
    Param,
    Part,
    ProcessSub,
    Word,
)
from transpile.syntax.scanner import JOIN, NAME, LimitError, Scanner, joined

T = TypeVar("T")

_DOLLAR = re.compile(rf"\${JOIN}(?:({NAME}|[0-9@*#?$!-])|([{{(\[]))")
_PARAMETER = rf"{NAME}|[0-9]+|[@*#?!-]|\$(?![({{])"
# ${#-1} is $# with a default, and ${#-} is the length of $-.
_HEAD = re.compile(
    rf"{JOIN}(#(?=\w|[@*#?$!-]\}})|!(?=[\w@*#]|\?\}}))?({_PARAMETER}){JOIN}", re.ASCII
)
_NAMES_WITH_PREFIX = re.compile(rf"!({NAME})([@*])\}}")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|@[QEPAKakUuL](?=\})|:(?!\})")
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_BACKTICK_ESCAPE = re.compile(r"\\[$`\\\n]")
_QUOTED_BACKTICK_ESCAPE = re.compile(r'\\[$`\\\n"]')


def read_dollar(s: Scanner, quoted: bool) -> Part | None:
    """The expansion here, or None, without moving, if this `$` is plain text."""
    start = s.pos
    match = _DOLLAR.match(s.text, start)
    if match is None:
        return None
    s.pos = match.end()
    if match[1]:
        return Param(s.span(start), joined(match[1]))
    s.descend()
    part: Part
    if match[2] == "{":
        part = _read_braced_or_blame(s, start, quoted)
    elif match[2] == "[":
        bracketed = arithmetic.read_bracketed(s, start)
        part = ArithSub(s.span(start), bracketed)
    elif expression := arithmetic.read_double_parenthesised(s, start):
        part = ArithSub(s.span(start), expression)
    else:
        body = _read_substituted(s, start)
        part = CommandSub(s.span(start), body)
    s.ascend()
    return part


def read_process_substitution(s: Scanner) -> ProcessSub:
    start = s.pos
    s.pos += 2
    s.descend()
    body = _read_substituted(s, start)
    s.ascend()
    return ProcessSub(s.span(start), s.text[start], body)


def _read_substituted(s: Scanner, start: int) -> Block:
    # A newline in here does not start the here-documents of the line around it.
    waiting, was_inside = s.heredocs, s.in_substitution
    s.heredocs, s.in_substitution = [], True
    body = commands.read_block(s)
    if not s.take(")"):
        raise s.missing(")", s.text[start] + "(", start)
    s.shared.blocks.append((s.span(start, start + 2), s.span(s.pos - 1)))
    waiting.extend(s.heredocs)
    s.heredocs, s.in_substitution = waiting, was_inside
    return body


def read_backticks(s: Scanner, quoted: bool) -> Part:
    start = s.pos
    match = _BACKTICKS.match(s.text, start)
    if match is None:
        raise s.error("this backtick is never closed")
    s.pos = match.end()
    position, end = match.span(1)
    chunks: list[str] = []
    offsets: list[int] = []
    pattern = _QUOTED_BACKTICK_ESCAPE if quoted else _BACKTICK_ESCAPE
    for escape in pattern.finditer(s.text, position, end):
        kept = escape[0][1].strip("\n")
        chunks += s.text[position : escape.start()], kept
        offsets += s.offsets[position : escape.start() + len(kept)]
        position = escape.end()
    chunks.append(s.text[position:end])
    offsets += s.offsets[position : end + 1]
    s.descend()
    body = read_deferred(s.inner("".join(chunks), offsets), commands.read_program)
    s.ascend()
    return BadExpansion(s.span(start)) if body is None else CommandSub(s.span(start), body, True)


def read_deferred(s: Scanner, read: Callable[[Scanner], T]) -> T | None:
    """Read text that bash parses only when it runs it; None if that would fail."""
    mark, depths = s.mark(), (s.shared.depth, s.shared.subscript_depth)
    try:
        return read(s)
    except LimitError:
        raise
    except ScriptError:
        s.rewind(mark)
        s.shared.depth, s.shared.subscript_depth = depths
        return None


def _read_braced_or_blame(s: Scanner, start: int, quoted: bool) -> Part:
    """With no `}` on its line, it is the cause of any error in the text that it swallows."""
    try:
        return _read_braced(s, start, quoted)
    except LimitError:
        raise
    except ScriptError:
        if "}" in s.text[start:].partition("\n")[0]:
            raise
        error = s.unclosed("${", "}", start)
        s.shared.left_open.append(error.diagnostic)
        raise error from None


def _read_braced(s: Scanner, start: int, quoted: bool) -> Part:
    if match := _NAMES_WITH_PREFIX.match(s.text, s.pos):
        s.pos = match.end()
        return NamesWithPrefix(s.span(start), joined(match[1]), match[2] == "*")
    head = _HEAD.match(s.text, s.pos)
    if head is None:
        return _read_bad(s, start)
    s.pos = head.end()
    assigned = s.in_assignment and not quoted
    prefix, name = head[1] or "", joined(head[2])
    if s.take("}"):
        return Param(s.span(start), name, True, prefix=prefix)
    index = operand = replacement = offset = length = None
    if s.peek() == "[" and name.isidentifier():
        index = arithmetic.read_subscript(s, stops="}")
        if index is None or not index.key.parts:
            return _read_bad(s, start)
    operator = "" if prefix == "#" else s.read(_OPERATOR)
    if not operator and s.peek() == "~":
        raise s.limit("`${name~}`, which swaps upper and lower case, is not supported")
    if operator == ":":
        offset, length = arithmetic.read_slice(s)
    elif operator.startswith("/"):
        operand = _read_search_pattern(s, operator)
        if s.take("/"):
            replacement = quoting.read_word(s, quoting.OPERAND)
    elif quoted and operator.endswith(("-", "=", "+", "?")):
        operand = quoting.read_quoted_operand(s)
    elif operator and operator[0] != "@":
        operand = quoting.read_word(s, quoting.OPERAND, assigned=assigned and operator[-1] in "-+")
    if not s.take("}"):
        return _read_bad(s, start)
    span = s.span(start)
    return Param(span, name, True, index, prefix, operator, operand, replacement, offset, length)


def _read_search_pattern(s: Scanner, operator: str) -> Word:
    if operator != "//" or s.peek() != "/":
        return quoting.read_word(s, quoting.SEARCH_PATTERN)
    slash = quoting.Parts(s)  # in ${x////_} the third slash is the pattern
    slash.text("/", 1)
    rest = quoting.read_word(s, quoting.SEARCH_PATTERN)
    return quoting.make_word(s, slash.finish() + rest.parts)


def _read_bad(s: Scanner, start: int) -> BadExpansion:
    quoting.read_word(s, quoting.OPERAND)
    if not s.take("}"):
        raise s.unclosed("${", "}", start)
    comments = s.shared.comments
    while comments and comments[-1].span.start > s.offsets[start]:
        comments.pop()
    return BadExpansion(s.span(start))
