"""Messages about a script, each tied to a place in it."""

from __future__ import annotations

from dataclasses import dataclass
from os.path import commonprefix
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from transpile.syntax.source import Span

Level = Literal["note", "warning", "error"]
_REACH = 100  # characters kept before, within and after the marked text


@dataclass(frozen=True)
class Diagnostic:
    """Plain data, so that it can cross processes. Line 0 stands for the whole file."""

    level: Level
    message: str
    path: str
    line: int = 0
    column: int = 0
    excerpt: str = ""  # the source line

    @classmethod
    def at(cls, level: Level, span: Span, message: str) -> Diagnostic:
        line, column = span.source.position(span.start)
        return cls(level, message, span.source.name, line, column, span.source.line_text(line))

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}:{self.column}" if self.line else self.path
        return f"{place}: {self.level}: {self.message}"


class ScriptError(Exception):
    """A script cannot be read, parsed or converted."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def cut_excerpt(written: str, shown: str, start: int, end: int) -> tuple[str, str, str]:
    """A masked line before, within and after a mark, whose offsets are in the line as written."""
    start = _moved(start, written, shown, is_end=False)
    end = max(start, _moved(end, written, shown, is_end=True))
    before, within, after = shown[:start], shown[start:end], shown[end:]
    if len(before) > _REACH:
        before = "..." + before[-_REACH:]
    if len(within) > _REACH:
        within, after = within[:_REACH], "..."
    if len(after) > _REACH:
        after = after[:_REACH] + "..."
    return before, within, after


def same_ends(written: str, shown: str) -> tuple[int, int]:
    """How many characters masking left alone, at the start and at the end."""
    head = len(commonprefix([written, shown]))
    return head, len(commonprefix([written[head:][::-1], shown[head:][::-1]]))


def _moved(offset: int, written: str, shown: str, is_end: bool) -> int:
    """Where an offset lands after masking. One inside a secret goes to the mask's edge."""
    head, tail = same_ends(written, shown)
    if offset <= head:
        return offset
    if offset >= len(written) - tail:
        return len(shown) - (len(written) - offset)
    return len(shown) - tail if is_end else head
