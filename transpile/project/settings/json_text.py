"""Reads JSON, and the Hjson that DeepSpeed takes, in which parts may be unknown.

The `json` module would do for a verdict, but it gives no places for keys and knows no holes.
"""

import json
import re

from transpile.project.settings.documents import (
    DEEPEST_SETTINGS,
    HOLE,
    Container,
    SettingsDocument,
    SettingsEntry,
    SettingsProblem,
    SettingsValue,
)

_BLANKS = re.compile(r"[ \t\r\n]*")
_COMMENT = re.compile(r"(?:#|//).*|/\*(?s:.*?)\*/")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_BARE_KEY = re.compile(r"""[^\s{}\[\],:"']+""")
_BARE_VALUE = re.compile(r"(?:[^\s{}\[\],#/]|/(?![/*]))+")
_LITERAL = re.compile(r"true|false|null|NaN|-?Infinity|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d+)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_PYTHON_WORDS = ("True", "False", "None")


class _StopReading(Exception):
    """Without a problem, the text is merely beyond us."""

    def __init__(self, problem: SettingsProblem | None = None) -> None:
        self.problem = problem


def parse_json(text: str, *, strict: bool) -> SettingsDocument:
    """An object. Without `strict`, comments, loose commas and missing quotes are no problem."""
    reader = _JsonReader(text, strict)
    try:
        reader.read()
    except _StopReading as stop:
        return SettingsDocument(reader.entries, False, reader.problem or stop.problem)
    return SettingsDocument(reader.entries, reader.complete, reader.problem, tuple(reader.repeated))


class _JsonReader:
    def __init__(self, text: str, strict: bool) -> None:
        self.text, self.strict, self.at = text, strict, 0
        self.entries: dict[tuple[str, ...], SettingsEntry] = {}
        self.repeated: list[tuple[str, ...]] = []
        self.problem: SettingsProblem | None = None
        self.complete = True

    def read(self) -> None:
        if self.text.startswith("\ufeff"):
            self._not_json("a byte order mark stands at its start")
            self.at = 1
        if self._peek() != "{":
            # Hjson may leave out the outer braces.
            raise self._stop("it does not begin with `{`") if self.strict else _StopReading()
        self._value((), 0)
        if self._peek():
            raise self._stop("text follows the closing `}`")

    def _value(self, keys: tuple[str, ...] | None, depth: int) -> SettingsValue:
        """`keys` is None inside a list."""
        first = self._peek()
        if depth > DEEPEST_SETTINGS or self.text.startswith("'''", self.at):
            raise _StopReading
        if first in ("{", "["):
            self._items(keys if first == "{" else None, depth)
            return Container.SECTION if first == "{" else Container.LIST
        if first in ('"', "'"):
            return self._string()
        if first in ("", ",", ":", "}", "]"):
            raise self._stop("a value is missing")
        start, word = self.at, self._take(_BARE_VALUE)
        if HOLE in word:
            return word
        if _LITERAL.fullmatch(word) and word.isascii():
            literal: SettingsValue = json.loads(word)
            return literal
        self.at = start
        advice = "write true, false or null" if word in _PYTHON_WORDS else "text needs quotes"
        self._not_json(f"a value is not JSON ({advice})")
        # Hjson takes the rest of the line as text, which may swallow what was meant to end it.
        line = self._take(_REST_OF_LINE).rstrip()
        if line.endswith(",") and not self.problem:
            self.problem = SettingsProblem(
                start, f"a value is read as text with its comma ({advice})"
            )
        return line

    def _items(self, keys: tuple[str, ...] | None, depth: int) -> None:
        opened, closer = self.at, "}" if self.text[self.at] == "{" else "]"
        self.at += 1
        while (following := self._peek()) != closer:
            if following in ("", "}", "]"):
                raise self._stop(f"`{self.text[opened]}` is not closed", opened)
            if closer == "}":
                self._member(keys, depth)
            else:
                self._value(None, depth + 1)
            end = self.at
            if self._peek() == ",":
                comma, self.at = self.at, self.at + 1
                if self._peek() == closer:
                    self._not_json(f"a comma stands before `{closer}`", comma)
            elif (
                self._peek() not in ("", "}", "]") and HOLE not in self.text[end - 1 : self.at + 1]
            ):
                self._not_json("a comma is missing", end - 1)
        self.at += 1

    def _member(self, keys: tuple[str, ...] | None, depth: int) -> None:
        key_at = self.at
        if self.text[key_at] in "\"'":
            key = self._string()
        elif self.text[key_at] == HOLE:
            raise _StopReading  # it may hold any number of entries
        elif key := self._take(_BARE_KEY):
            self._not_json("a key has no quotes", key_at)
        else:
            raise self._stop("a key is missing")
        if self._peek() != ":":
            raise self._stop("`:` is missing after a key", key_at)
        self.at += 1
        self._peek()
        start = self.at
        self.complete &= HOLE not in key
        own = None if keys is None or HOLE in key else (*keys, key)
        value = self._value(own, depth + 1)
        if own:
            if own in self.entries:
                self.repeated.append(own)
            self.entries[own] = SettingsEntry(value, key_at, start, self.at)

    def _string(self) -> str:
        start = self.at
        if not (written := self._take(_STRING)):
            raise self._stop("a string is not closed on its line")
        if written[0] == "'":
            self._not_json("a string is in single quotes", start)
            return written[1:-1]
        try:
            return str(json.loads(written))
        except ValueError:
            self._not_json("a string holds a tab or an unknown escape", start)
            return written[1:-1]

    def _peek(self) -> str:
        """Moves to the next character that counts, and gives it."""
        self._take(_BLANKS)
        while comment := self._take(_COMMENT):
            self._not_json("JSON has no comments", self.at - len(comment))
            self._take(_BLANKS)
        if self.text.startswith("/*", self.at):
            raise self._stop("a comment is not closed")
        return self.text[self.at : self.at + 1]

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def _not_json(self, problem: str, at: int | None = None) -> None:
        if self.strict and not self.problem:
            self.problem = SettingsProblem(self.at if at is None else at, problem)

    def _stop(self, problem: str, at: int | None = None) -> _StopReading:
        """A hole beside the place may hold what is missing."""
        if HOLE in (self.text[: self.at].rstrip()[-1:], self.text[self.at : self.at + 1]):
            return _StopReading()
        return _StopReading(SettingsProblem(self.at if at is None else at, problem))
