"""Sets of names and patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

_WILDCARDS = re.compile(r"\[.*\]|[*?[]", re.DOTALL)
_PREFIX = re.compile(r"[^*?[]*\*")


def _clue(pattern: str) -> str:
    """Its longest plain part, which is much quicker to look for."""
    return max(_WILDCARDS.split(pattern), key=len)


class NameSet:
    """Names and glob patterns, with a quick test for membership."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._names = frozenset(patterns)
        globs = [name for name in self._names if "*" in name or "[" in name or "?" in name]
        # Most patterns are a prefix, which needs no regular expression.
        self._prefixes = tuple(glob[:-1] for glob in globs if _PREFIX.fullmatch(glob))
        self._others = [glob for glob in globs if not _PREFIX.fullmatch(glob)]

    @cached_property
    def _clues(self) -> re.Pattern[str]:
        return re.compile("|".join(re.escape(_clue(glob)) for glob in self._others))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._others)))

    def may_occur_in(self, text: str) -> bool:
        """False only if no part of the text is one of these."""
        return any([clue in text for clue in self._all_clues])

    @cached_property
    def _all_clues(self) -> frozenset[str]:
        return frozenset(map(_clue, self._names))

    def __contains__(self, name: str) -> bool:
        if name in self._names or name.startswith(self._prefixes):
            return True
        return bool(self._others and self._clues.search(name) and self._pattern.match(name))
