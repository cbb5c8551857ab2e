"""Messages about a script, each tied to a place in it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from transpile.secrets import Secrets, secrets_in
from transpile.secrets.masking import masked_line, split_masked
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
    caret: int = field(default=0, repr=False)  # the column's offset in it, which masking moves

    @classmethod
    def at(cls, level: Level, span: Span, message: str) -> Diagnostic:
        """With the secrets masked that the file's text gives away."""
        source, secrets = span.source, secrets_in(span.source.text)
        before, within, after = masked_line(span, secrets)
        place = source.name, *source.position(span.start)
        return cls(level, secrets.mask(message), *place, before + within + after, len(before))

    def masked(self, secrets: Secrets) -> Diagnostic:
        """With those masked too that only the job's model knows."""
        line, caret = self.excerpt, self.caret
        before, _, after = split_masked(line, secrets.ranges_in(line), (0, caret, caret, len(line)))
        message = secrets.mask(self.message)
        return replace(self, message=message, excerpt=before + after, caret=len(before))

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}:{self.column}" if self.line else self.path
        return f"{place}: {self.level}: {self.message}"


class ScriptError(Exception):
    """A script cannot be read, parsed or converted."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def cut_excerpt(before: str, within: str, after: str) -> tuple[str, str, str]:
    """A line before, within and after a mark, shortened around it. Mask it first."""
    if len(before) > _REACH:
        before = "..." + before[-_REACH:]
    if len(within) > _REACH:
        within, after = within[:_REACH], "..."
    if len(after) > _REACH:
        after = after[:_REACH] + "..."
    return before, within, after
