"""Short cuts for what most of a script is made of: plain text, `$NAME` and `${NAME:-text}`.

Each gives the tree that the general parser would, or else nothing, and then does not move.
"""

from __future__ import annotations

import re

from transpile.syntax.nodes import Assignment, DoubleQuoted, Literal, Param, Part, Simple, Word
from transpile.syntax.scanner import Scanner
from transpile.syntax.source import new_span

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_DEFAULT = r":-[\w./=,+-]+"
_VARIABLE = rf"\$(?:\{{{_NAME}(?:{_DEFAULT})?\}}|{_NAME}(?![A-Za-z0-9_\\]))"
_PLAIN = r"[^ \t\n;&|()<>\\'\"$`~]"
_END = r"(?=[ \t\n;&|)]|\Z)"
_IN_QUOTES = rf'"[^"\\$`]*(?:{_VARIABLE}[^"\\$`]*)*"'
# The groups: text alone, text with variables, and either in quotes.
_WORD = rf"(?:({_PLAIN}+)|((?:{_PLAIN}*{_VARIABLE})+{_PLAIN}*)|({_IN_QUOTES})){_END}"

_ONE_WORD = re.compile(_WORD)
_NEXT_WORD = re.compile(rf"[ \t]+(?:\\\n[ \t]*)*(?![#\[]){_WORD}")
_NEXT_ELEMENT = re.compile(rf"[ \t\n]+(?![#\[]){_WORD}")
_QUOTED = re.compile(_IN_QUOTES)
_SETTING = re.compile(rf"[ \t\n]*({_NAME})=")
_ONE_VARIABLE = re.compile(_VARIABLE)


def read_word(s: Scanner) -> Word | None:
    found = _ONE_WORD.match(s.text, s.pos)
    return _word(s, found) if found else None


def read_words(s: Scanner, *, elements: bool = False) -> list[Word]:
    """The further arguments of a command, or elements of an array, up to an unusual one."""
    words = []
    match = (_NEXT_ELEMENT if elements and not s.heredocs else _NEXT_WORD).match
    while found := match(s.text, s.pos):
        words.append(_word(s, found))
    return words


def read_settings(s: Scanner) -> list[Simple]:
    """Lines that each assign to one variable, up to the end of the last."""
    lines = []
    while not s.heredocs and (found := _SETTING.match(s.text, s.pos)):
        word = _ONE_WORD.match(s.text, found.end())
        if word is None or not s.text.startswith("\n", word.end()):
            break
        value = _word(s, word)
        span = s.span(found.start(1))
        lines.append(Simple(span, (Assignment(span, found[1], value),), ()))
    return lines


def read_double_quoted(s: Scanner) -> DoubleQuoted | None:
    found = _QUOTED.match(s.text, s.pos)
    if found is None:
        return None
    start, s.pos = found.span()
    return DoubleQuoted(s.span(start), _parts(s, start + 1, s.pos - 1))


def read_variable(s: Scanner) -> Param | None:
    found = _ONE_VARIABLE.match(s.text, s.pos)
    if found is None:
        return None
    s.pos = found.end()
    return _variable(s, found)


def _word(s: Scanner, found: re.Match[str]) -> Word:
    kind = found.lastindex or 0
    start, end = found.span(kind)
    s.pos = end
    span = new_span((s.source, s.offsets[start], s.offsets[end]))
    if kind == 1:
        return Word(span, (Literal(span, found[1]),))
    if kind == 2:
        return Word(span, _parts(s, start, end))
    return Word(span, (DoubleQuoted(span, _parts(s, start + 1, end - 1)),))


def _parts(s: Scanner, start: int, end: int) -> tuple[Part, ...]:
    parts: list[Part] = []
    for found in _ONE_VARIABLE.finditer(s.text, start, end):
        if (at := found.start()) > start:
            parts.append(Literal(s.span(start, at), s.text[start:at]))
        parts.append(_variable(s, found))
        start = found.end()
    if end > start:
        parts.append(Literal(s.span(start, end), s.text[start:end]))
    return tuple(parts)


def _variable(s: Scanner, found: re.Match[str]) -> Param:
    text, span = found[0], s.span(*found.span())
    if text[1] != "{":
        return Param(span, text[1:])
    name, operator, default = text[2:-1].partition(":-")
    if not default:
        return Param(span, name, True)
    place = s.span(found.end() - 1 - len(default), found.end() - 1)
    return Param(span, name, True, None, "", operator, Word(place, (Literal(place, default),)))
