"""Messages about a script, each tied to a place in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from transpile.syntax.source import Span

Level = Literal["note", "warning", "error"]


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
