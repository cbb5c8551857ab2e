"""Parses words into parts: literal text, quotes and tildes. Expansions have their own module."""

from __future__ import annotations

import re
from dataclasses import dataclass

from transpile.syntax import expansions
from transpile.syntax.escapes import ansi_c_value
from transpile.syntax.nodes import DoubleQuoted, Literal, Part, Placeholder, Quoted, Tilde, Word
from transpile.syntax.scanner import JOIN, NAME, Scanner, across


@dataclass(frozen=True, slots=True)
class WordContext:
    """Where unquoted text stands, which decides what ends it."""

    plain: re.Pattern[str]  # a run of characters with no meaning
    tilde: re.Pattern[str]
    group_after: str | None  # a "(" after one of these opens a group; None: after anything


def _context(stops: str, group_after: str | None = "") -> WordContext:
    plain = re.compile(rf"[^{stops}\\'\"$`~<>]+")
    return WordContext(plain, re.compile(rf"~([\w.@+-]*)(?={JOIN}(?:[/:{stops}]|\Z))"), group_after)


_METACHARACTERS = r" \t\n;&|()<>"
ARGUMENT = _context(_METACHARACTERS, "?*+@!")
EVAL_ARGUMENT = _context(_METACHARACTERS, "?*+@!=")  # eval a=(1 2)
REGEX = _context(r" \t\n;&()<>", None)
OPERAND = _context("}")
SEARCH_PATTERN = _context("}/")

_MAY_CONTINUE_WORD = tuple("\\'\"$`~<>(")
_IN_GROUP = re.compile(r"[^()\\'\"$`]+")
_ASSIGNMENT_SHAPE = re.compile(rf"{NAME}(?:\[[^]\s]*\])?\+?=")
_ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_IN_QUOTED_OPERAND = re.compile(r"[^}'\"\\$`]+")


class Parts:
    """Collects parts, and merges neighbouring text into one Literal."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.parts: list[Part] = []
        self.chunks: list[str] = []
        self.start = self.end = 0

    def text(self, text: str, width: int) -> None:
        """Add text that the next `width` characters stand for, and move past them."""
        if not self.chunks:
            self.start = self.scanner.pos
        self.chunks.append(text)
        self.end = self.scanner.pos = self.scanner.pos + width

    def add(self, part: Part | None) -> None:
        """Add a part; None stands for a `$` that expands nothing."""
        if part is None:
            self.text("$", 1)
        else:
            self._flush()
            self.parts.append(part)

    def last_character(self) -> str:
        return self.chunks[-1][-1] if self.chunks else ""

    def finish(self) -> tuple[Part, ...]:
        self._flush()
        return tuple(self.parts)

    def _flush(self) -> None:
        if self.chunks:
            span = self.scanner.span(self.start, self.end)
            self.parts.append(Literal(span, "".join(self.chunks)))
            self.chunks = []


def make_word(s: Scanner, parts: tuple[Part, ...]) -> Word:
    if not parts:
        return Word(s.span(s.pos), ())
    return Word(across(parts[0], parts[-1]), parts)


def require_word(s: Scanner, wanted: str, context: WordContext = ARGUMENT) -> Word:
    s.skip_blanks()
    word = read_word(s, context)
    if not word.parts:
        raise s.unexpected(wanted)
    return word


def read_word(
    s: Scanner, context: WordContext = ARGUMENT, *, assigned: bool = False, element: bool = False
) -> Word:
    """Read unquoted text, which may be empty.

    `assigned` marks an assignment's value and `element` an array's; tildes differ in both.
    """
    text, start = s.text, s.pos
    plain = context.plain.match(text, start)
    is_plain = plain and not text.startswith(_MAY_CONTINUE_WORD, plain.end())  # as most words are
    if plain and is_plain and "{" not in plain[0]:
        s.pos = plain.end()
        span = s.span(start)
        return Word(span, (Literal(span, plain[0]),))
    parts = Parts(s)
    groups: list[int] = []
    shape = None if element or context is not ARGUMENT else _ASSIGNMENT_SHAPE.match(text, start)
    value_start = shape.end() if shape and not assigned else -1
    while True:
        if match := (_IN_GROUP if groups else context.plain).match(text, s.pos):
            run = match[0].partition("{")[0]  # a placeholder may begin there
            if run:
                parts.text(run, len(run))
        char = text[s.pos : s.pos + 1]
        if not char:
            break
        if context is ARGUMENT and (placeholder := s.placeholder()):
            s.pos += len(placeholder)
            parts.add(Placeholder(s.span(s.pos - len(placeholder))))
        elif char == "{":
            parts.text(char, 1)
        elif char in "$\"'\\`":
            s.in_assignment = assigned
            read_special(s, parts)
        elif char == "~":
            expands = s.pos == value_start or not (parts.parts or parts.chunks)
            expands |= parts.last_character() == ":" and (assigned or shape is not None)
            if expands and (match := context.tilde.match(text, s.pos)):
                s.pos = match.end()
                parts.add(Tilde(s.span(match.start()), match[1]))
            else:
                parts.text(char, 1)
        elif char in "<>" and text.startswith("(", s.pos + 1):
            parts.add(expansions.read_process_substitution(s))
        elif char in "<>" and context in (OPERAND, SEARCH_PATTERN):
            parts.text(char, 1)
        elif char == "(" and (groups or _opens_group(context, parts.last_character())):
            groups.append(s.pos)
            parts.text(char, 1)
        elif char == ")" and groups:
            groups.pop()
            parts.text(char, 1)
        else:
            break
    if groups:
        raise s.unclosed("(", ")", groups[0])
    return make_word(s, parts.finish())


def _opens_group(context: WordContext, previous: str) -> bool:
    return context.group_after is None or (previous != "" and previous in context.group_after)


def read_special(s: Scanner, parts: Parts) -> None:
    """Read the quote, escape or expansion that starts here, outside double quotes."""
    start = s.pos
    char, following = s.text[start], s.text[start + 1 : start + 2]
    if char == '"' or (char == "$" and following == '"'):
        parts.add(read_double_quoted(s))
    elif char == "$":
        parts.add(_read_ansi_c(s) if following == "'" else expansions.read_dollar(s, False))
    elif char == "`":
        parts.add(expansions.read_backticks(s, False))
    elif char == "'":
        end = s.text.find("'", start + 1)
        if end < 0:
            raise s.error("this single quote is never closed")
        s.pos = end + 1
        s.note_quote(start)
        parts.add(Quoted(s.span(start), s.text[start + 1 : end], "'"))
    else:
        s.pos += 1 + len(following)
        if following not in ("\n", ""):
            parts.add(Quoted(s.span(start), following, "\\"))


def _read_ansi_c(s: Scanner) -> Quoted:
    match = _ANSI_C.match(s.text, s.pos)
    if match is None:
        raise s.error("this `$'` quote is never closed")
    s.pos = match.end()
    return Quoted(s.span(match.start()), ansi_c_value(match[1]), "$'")


def read_double_quoted(s: Scanner, escapable: str | None = '$`"\\') -> DoubleQuoted:
    start = s.pos
    s.pos += 2 if s.text[start] == "$" else 1
    parts = Parts(s)
    _read_quoted_text(s, parts, _IN_QUOTES, escapable)
    if not s.take('"'):
        raise s.error("this double quote is never closed", start)
    s.note_quote(start)
    return DoubleQuoted(s.span(start), parts.finish())


def read_heredoc_text(s: Scanner) -> tuple[Part, ...]:
    parts = Parts(s)
    _read_quoted_text(s, parts, _IN_HEREDOC, "$`\\")
    return parts.finish()


def read_quoted_operand(s: Scanner) -> Word:
    """The default in "${name:-default}". Single quotes are text there, yet they hide a brace."""
    parts = Parts(s)
    in_single_quotes = False
    while True:
        _read_quoted_text(s, parts, _IN_QUOTED_OPERAND, '$`"\\}', not in_single_quotes)
        char = s.peek()
        if not char or (char == "}" and not in_single_quotes):
            return make_word(s, parts.finish())
        if char == '"' and in_single_quotes:
            parts.add(Quoted(s.span(s.pos, s.pos + 1), "", "\\"))  # bash drops it
            s.pos += 1
        elif char == '"':
            parts.add(read_double_quoted(s, None))
        else:
            in_single_quotes ^= char == "'"
            parts.text(char, 1)


def _read_quoted_text(
    s: Scanner,
    parts: Parts,
    plain: re.Pattern[str],
    escapable: str | None,
    dollar_quotes: bool = False,
) -> None:
    """Read by the rules of double quotes.

    With `escapable` None, a backslash escapes anything. `dollar_quotes` allows $'...' and $"...".
    """
    text = s.text
    while True:
        if match := plain.match(text, s.pos):
            parts.text(match[0], match.end() - s.pos)
        char, following = text[s.pos : s.pos + 1], text[s.pos + 1 : s.pos + 2]
        if char == "$":
            if dollar_quotes and following in ("'", '"'):
                read_special(s, parts)
            else:
                parts.add(expansions.read_dollar(s, True))
        elif char == "`":
            parts.add(expansions.read_backticks(s, plain is _IN_QUOTES))
        elif char != "\\":
            return
        elif following == "\n":
            s.pos += 2
        elif following and (escapable is None or following in escapable):
            parts.text(following, 2)
        else:
            parts.text(char + following, 1 + len(following))
