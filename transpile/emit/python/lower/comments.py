"""The script's comments, each handed out once to the code that it belongs to."""

import re
from bisect import bisect_left

from transpile.emit.python import tree as py
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_SURROGATE = re.compile("[\ud800-\udfff]")
# An accented letter or two beside ASCII letters, which GBK would read as a Chinese character.
_ACCENT = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])|[a-z][\x80-\xff]{2}[a-z]")


class CommentPool:
    def __init__(self, script: n.Script) -> None:
        self._script = script
        self._starts = [comment.span.start for comment in script.comments]
        self.taken: dict[n.Comment, None] = {}  # in order, so that taking can be undone
        others = [one.text for one in script.comments if _SURROGATE.search(one.text)]
        self._encoding = _encoding_of("\n".join(others).encode(errors="surrogateescape"))

    def decoded(self, text: str) -> str:
        """A launcher is UTF-8, so a comment in GBK or Latin-1 cannot keep its bytes."""
        if not _SURROGATE.search(text):
            return text
        return text.encode(errors="surrogateescape").decode(self._encoding, errors="replace")

    def harmless(self, text: str) -> str:
        """A comment with nothing in it that ends the line or that Python's tools would obey."""
        text = re.sub(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]", " ", self.decoded(text))
        return re.sub(r"#\s*(fmt|yapf|ruff|noqa|type)(?=\s*:)", r"# (\1)", text.rstrip())

    def take(self, where: Span, start: int, end: int) -> tuple[py.OwnLineComment, ...]:
        """Those in a range of `where`'s text that have not been placed yet."""
        if where.source is not self._script.source:
            return ()
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        if first >= last:
            return ()
        found = [one for one in self._script.comments[first:last] if one not in self.taken]
        self.taken.update(dict.fromkeys(found))
        return tuple(py.OwnLineComment(self.harmless(one.text), one.span) for one in found)

    def take_inside(self, span: Span) -> tuple[py.OwnLineComment, ...]:
        return self.take(span, span.start, span.end)

    def take_after(self, span: Span, between: str = " \t;") -> str:
        """The comment that ends the line, if only these characters lead up to it."""
        index = bisect_left(self._starts, span.end)
        if index == len(self._starts) or span.source is not self._script.source:
            return ""
        start = self._starts[index]
        if start - span.end > 400 or span.source.text[span.end : start].strip(between):
            return ""
        return "".join(one.text for one in self.take(span, start, start + 1))

    def take_lines(self, where: Span, start: int, end: int, closing: bool = False) -> py.Suite:
        """The comments in a gap between commands, with its blank lines."""
        lines: py.Suite = []
        text = where.source.text
        for comment in self.take(where, start, end):
            assert comment.origin
            lines += [py.BlankLine()] * _has_blank_line(text, start, comment.origin.start)
            lines.append(py.CommentLine(comment.text, origin=comment.origin))
            start = comment.origin.end
        return lines + [py.BlankLine()] * (not closing and _has_blank_line(text, start, end))


def _has_blank_line(text: str, start: int, end: int) -> bool:
    return any(not line.strip() for line in text[max(start, end - 200) : end].split("\n")[1:-1])


def _encoding_of(comments: bytes) -> str:
    high_bytes = sum(byte > 0x7F for byte in comments)
    return "cp1252" if 4 * len(_ACCENT.findall(comments)) > high_bytes else "gb18030"
