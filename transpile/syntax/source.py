"""A script's text, and places in it."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

# Python's "utf-16" and "utf-32" read either byte order, but write only the machine's own.
_ENCODING_AFTER_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
}


@dataclass(frozen=True, eq=False)
class Source:
    """Decoded text. Bytes that are not valid in the encoding are kept as lone surrogates."""

    name: str  # as shown in messages
    text: str
    path: Path | None = None  # where it was read, for finding the files beside it
    # How the file was saved. None of this shows in the text.
    encoding: str = "utf-8"
    bom: bytes = b""
    crlf_lines: frozenset[int] = frozenset()  # counted from 0
    last_cr: bool = False  # a CRLF file ends in the CR of a line that had no newline

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]])]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1]

    def line_text(self, line: int) -> str:
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start:] if end < 0 else self.text[start:end]

    def encode(self, text: str) -> bytes:
        """This text or an edited one, saved as the file was."""
        if self.crlf_lines:
            text = self._with_line_ends(text) + "\r" * (self.last_cr and not text.endswith("\n"))
        encoding = _ENCODING_AFTER_BOM.get(self.bom, self.encoding)
        errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
        return self.bom + text.encode(encoding, errors)

    def _with_line_ends(self, text: str) -> str:
        """A line that the file had keeps its own end; a new line gets the commoner one."""
        old_lines = self.text.split("\n")[:-1]
        commoner = "\r\n" if 2 * len(self.crlf_lines) >= len(old_lines) else "\n"
        ends: dict[str, list[str]] = {}
        for index, line in reversed(list(enumerate(old_lines))):
            ends.setdefault(line, []).append("\r\n" if index in self.crlf_lines else "\n")
        *lines, rest = text.split("\n")
        ended = [line + (ends[line].pop() if ends.get(line) else commoner) for line in lines]
        return "".join(ended) + rest

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


class Span(NamedTuple):
    """Characters start to end (exclusive) of one source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    @property
    def last_line(self) -> int:
        return self.source.position(max(self.start, self.end - 1))[0]

    @property
    def margin(self) -> str:
        """The indentation of the line on which it starts."""
        line = self.source.line_text(self.line)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def head(self, length: int) -> Span:
        return Span(self.source, self.start, self.start + length)

    def contains(self, other: Span) -> bool:
        return self.source is other.source and self.start <= other.start and other.end <= self.end
