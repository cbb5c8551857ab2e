"""Parses redirections, and the here-documents that follow the end of a line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from transpile.diagnostics import Diagnostic
from transpile.syntax import expansions, quoting
from transpile.syntax.nodes import (
    BadExpansion,
    DoubleQuoted,
    Heredoc,
    Literal,
    Part,
    Quoted,
    Redirect,
)
from transpile.syntax.scanner import JOIN, NAME, Scanner, joined, one_of
from transpile.syntax.source import Span

_OPERATORS = one_of("<", ">", ">>", ">|", "<>", "<&", ">&", "<<", "<<-", "<<<", "&>", "&>>")
_REDIRECT = re.compile(rf"(?:([0-9]{{1,9}}|\{{{NAME}\}}){JOIN}(?!&))?(?![<>]\()({_OPERATORS})")
_LINE = re.compile(r"[^\n]*")
_DESCRIPTOR = re.compile(r"[0-9]{1,9}[<>](?!\()")


def read_redirect(s: Scanner) -> Redirect | None:
    start = s.pos
    match = _REDIRECT.match(s.text, start)
    if match is None or s.placeholder():
        return None
    s.pos = match.end()
    operator = joined(match[2])
    wanted = f"a word after `{operator}`"
    if s.skip_blanks().isdigit() and not operator.endswith("&") and s.look(_DESCRIPTOR):
        raise s.unexpected(wanted)
    target = quoting.require_word(s, wanted)
    span = Span(s.source, s.offsets[start], target.span.end)
    redirect = Redirect(span, operator, target, joined(match[1] or ""))
    if operator in ("<<", "<<-"):
        s.heredocs.append(redirect)
    return redirect


def skip_lines(s: Scanner) -> str:
    """Move past blanks, comments, newlines and here-documents; return the next character."""
    while (char := s.skip_blanks()) == "\n":
        s.pos += 1
        if s.heredocs:
            read_heredocs(s)
    return char


def read_heredocs(s: Scanner) -> None:
    waiting, s.heredocs = s.heredocs, []
    for redirect in waiting:
        redirect.heredoc = _read_heredoc(s, redirect)


def _delimiter(parts: Iterable[Part]) -> str:
    return "".join(
        part.text
        if isinstance(part, Literal | Quoted)
        else _delimiter(part.parts)
        if isinstance(part, DoubleQuoted)
        else part.span.text
        for part in parts
    )


def _read_line(s: Scanner, join: bool) -> tuple[str, list[int]]:
    """A line without its newline, and the source offsets of its characters and of its end."""
    chunks: list[str] = []
    offsets: list[int] = []
    while True:
        start = s.pos
        line = s.read(_LINE)
        if not (join and (len(line) - len(line.rstrip("\\"))) % 2 and s.take("\n")):
            return "".join(chunks) + line, [*offsets, *s.offsets[start : s.pos + 1]]
        chunks.append(line[:-1])
        offsets += s.offsets[start : s.pos - 2]


def _read_heredoc(s: Scanner, redirect: Redirect) -> Heredoc:
    delimiter = _delimiter(redirect.target.parts)
    quoted = any(isinstance(part, Quoted | DoubleQuoted) for part in redirect.target.parts)
    start = end = body_end = s.pos
    lines: list[str] = []
    offsets: list[int] = []
    closed = True
    while s.peek():
        line, line_offsets = _read_line(s, join=not quoted)
        if redirect.operator == "<<-" and line != delimiter:
            line = line.lstrip("\t")
        if s.in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
            end = s.pos = s.pos - len(line) + len(delimiter)  # bash lets `EOF)` close both
            break
        end = s.pos
        s.take("\n")
        if line == delimiter:
            break
        lines.append(line + "\n")
        offsets += line_offsets[-len(line) - 1 :]
        end = body_end = s.pos
    else:
        closed = False
        message = "this here-document is never closed"
        s.shared.left_open.append(Diagnostic.at("error", redirect.span, message))
    body = s.inner("".join(lines), [*offsets, s.offsets[body_end]])
    whole = body.span(0, len(body.text))
    parts: tuple[Part, ...] | None
    if quoted:
        parts = (Literal(whole, body.text),) if lines else ()
    else:
        parts = expansions.read_deferred(body, quoting.read_heredoc_text)
    parts = (BadExpansion(whole),) if parts is None else parts
    return Heredoc(s.span(start, end), parts, quoted, closed)
