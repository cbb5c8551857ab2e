"""Shell text that a script builds and then runs, with `eval` or `bash -c`."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from transpile.model.index.eval_text import FIRST_HOLE, HOLE
from transpile.model.ir.shapes import cut
from transpile.model.ir.values import Piece, Text, Value
from transpile.syntax.source import Source, Span


class BuiltText:
    """A value as text to parse. Each piece that is not known takes one character's place."""

    def __init__(self, value: Value, place: Span) -> None:
        self._place = place
        self._pieces = [piece for piece in value if not isinstance(piece, Text) or piece.text]
        self._holes: dict[str, Piece] = {}
        self._starts: list[int] = []
        chunks, length = [], 0
        for piece in self._pieces:
            text = piece.text if isinstance(piece, Text) else chr(FIRST_HOLE + len(self._holes))
            if not isinstance(piece, Text):
                self._holes[text] = piece
            self._starts.append(length)
            chunks.append(text)
            length += len(text)
        self.source = Source(place.source.name, "".join(chunks))

    def value(self, text: Text) -> Value:
        """The pieces that some literal text of the parsed tree was made from."""
        span = text.span
        if span is not None and span.end - span.start == len(text.text):
            return tuple(self._between(span.start, span.end))
        place = self.locate(span) if span else None
        return tuple(
            self._holes.get(chunk) or Text(chunk, place)
            for chunk in re.split(f"({HOLE.pattern})", text.text)
            if chunk
        )

    def _between(self, start: int, end: int) -> Iterator[Piece]:
        index = max(bisect_right(self._starts, start) - 1, 0)
        while index < len(self._pieces) and (offset := self._starts[index]) < end:
            piece = self._pieces[index]
            if isinstance(piece, Text):
                piece = cut(piece, max(start - offset, 0), min(end - offset, len(piece.text)))
            yield piece
            index += 1

    def locate(self, span: Span) -> Span:
        """Where the user wrote the beginning of a stretch of this text."""
        first = next(self._between(span.start, span.end), None)
        if first is None:
            return self._place
        if isinstance(first, Text):
            return first.span or self._place
        return first.via[-1].span if first.via else self._place
