"""Hands out a script's comments, each once."""

import re
from bisect import bisect_left

from transpile.model.job import Job
from transpile.rewrite.fold.outline import Remarks
from transpile.syntax.source import Span

_SHEBANG = re.compile(r"#! ?/")


class CommentSupply:
    def __init__(self, job: Job) -> None:
        headers = {one.span for one in job.directives if one.effective}
        self._left = [
            one
            for one in job.script.comments
            if one.span not in headers and not _SHEBANG.match(one.text)
        ]

    def take(self, start: int, end: int) -> tuple[str, ...]:
        first, last = self._place(start), self._place(end)
        taken = self._left[first:last]
        del self._left[first:last]
        return tuple(one.text.rstrip() for one in taken)

    def around(self, span: Span, start: int) -> Remarks:
        """Those from `start` to the span's end, and one that follows it on its last line."""
        above = self.take(start, span.end)
        place = self._place(span.end)
        following = self._left[place].span if place < len(self._left) else None
        if following and not span.source.text[span.end : following.start].strip(" \t;\"'"):
            return Remarks(above, self.take(span.end, following.end)[0])
        return Remarks(above)

    def _place(self, offset: int) -> int:
        return bisect_left(self._left, offset, key=lambda one: one.span.start)
