"""Parses simple commands: assignments, words and redirections."""

from __future__ import annotations

import re

from transpile.syntax import arithmetic, quoting, redirects
from transpile.syntax.nodes import (
    ArrayLiteral,
    Assignment,
    Declaration,
    Element,
    Node,
    Redirect,
    Simple,
    Subscript,
    Word,
)
from transpile.syntax.scanner import JOIN, NAME, WORD_END, Scanner, across, joined
from transpile.syntax.source import Span
from transpile.syntax.words import plain_text

_DECLARING = frozenset({"export", "local", "declare", "typeset", "readonly"})
_TAKING_ARRAYS = frozenset({"eval", "let", "alias"})
_TARGET = re.compile(rf"({NAME}){JOIN}(?=\[|\+?=)")
_EQUALS = re.compile(r"\+?=")
_OPEN_ARRAY = re.compile(rf"{JOIN}\(")
_WORD_END = re.compile(WORD_END)
_REDIRECT_START = frozenset("<>&{0123456789")


def read_simple(s: Scanner) -> Simple | Declaration:
    assignments: list[Assignment] = []
    words: list[Word] = []
    items: list[Word | Assignment] = []
    redirections: list[Redirect] = []
    nodes: list[Node] = []
    builtin, context = "", quoting.ARGUMENT
    while (char := s.skip_blanks()) not in ("", "\n", ";", "|", ")"):
        if char in _REDIRECT_START and (redirect := redirects.read_redirect(s)):
            redirections.append(redirect)
            nodes.append(redirect)
        elif (builtin or not words) and (assignment := _read_assignment(s, bool(builtin))):
            (items if builtin else assignments).append(assignment)
            nodes.append(assignment)
        else:
            word = quoting.read_word(s, context)
            if not word.parts:
                break
            nodes.append(word)
            (items if builtin else words).append(word)
            if words[0] is word:
                name = plain_text(word)
                if name in _DECLARING:
                    builtin = name
                elif name in _TAKING_ARRAYS:
                    context = quoting.EVAL_ARGUMENT
    if not nodes:
        raise s.unexpected("a command")
    span = across(nodes[0], nodes[-1])
    if builtin:
        return Declaration(span, builtin, tuple(items), tuple(assignments), tuple(redirections))
    return Simple(span, tuple(assignments), tuple(words), tuple(redirections))


def _read_assignment(s: Scanner, is_argument: bool) -> Assignment | None:
    start = s.pos
    target = _TARGET.match(s.text, start)
    if target is None:
        return None
    mark = s.mark()
    s.pos = target.end()
    index = None
    if s.peek() == "[":
        index = arithmetic.read_subscript(s, " \t\n;&|()<>" if is_argument else "")
        if index is None and not is_argument:
            raise s.unclosed("[", "]", target.end())
    operator = s.read(_EQUALS)
    if not operator:
        s.rewind(mark)
        return None
    value = _read_array(s) if s.read(_OPEN_ARRAY) else quoting.read_word(s, assigned=True)
    span = Span(s.source, s.offsets[start], value.span.end)
    return Assignment(span, joined(target[1]), value, operator == "+=", index)


def _read_array(s: Scanner) -> ArrayLiteral:
    start = s.pos - 1
    elements: list[Element] = []
    while redirects.skip_lines(s) != ")":
        first = s.offsets[s.pos]
        index = _read_element_index(s)
        value = quoting.read_word(s, assigned=index is not None, element=True)
        if index is None and not value.parts:
            raise s.missing(")", "(", start)
        elements.append(Element(Span(s.source, first, value.span.end), value, index))
    s.pos += 1
    if not _WORD_END.match(s.text, s.pos):
        raise s.unexpected("a blank after the array's `)`")
    return ArrayLiteral(s.span(start), tuple(elements))


def _read_element_index(s: Scanner) -> Subscript | None:
    if s.peek() != "[":
        return None
    start, mark = s.pos, s.mark()
    index = arithmetic.read_subscript(s)
    if index is None:
        raise s.unclosed("[", "]", start)
    if s.take("="):
        return index
    if s.take("+="):
        raise s.limit("`[key]+=value` inside an array is not supported")
    s.rewind(mark)
    return None
