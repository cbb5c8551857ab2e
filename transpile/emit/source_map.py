"""Which lines of an output came from which part of the script."""

from collections.abc import Callable
from typing import NamedTuple

from transpile.syntax.source import Span


class MappedLines(NamedTuple):
    origin: Span
    first: int
    last: int


class CodeMap(NamedTuple):
    lines: list[MappedLines]
    own_length: int | None = None  # the lines ahead of the copied helpers, if there are any


# It is given the finished file, since layout and the header move lines.
SourceMap = Callable[[str], CodeMap]
