"""Sets of names and patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

_WILDCARDS = re.compile(r"\[.*\]|[*?[]", re.DOTALL)
_PREFIX = re.compile(r"[^*?[]*\*")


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
        """The longest plain part of each other pattern, which is much quicker to look for."""
        parts = (max(_WILDCARDS.split(glob), key=len) for glob in self._others)
        return re.compile("|".join(map(re.escape, parts)))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._others)))

    def __contains__(self, name: str) -> bool:
        if name in self._names or name.startswith(self._prefixes):
            return True
        return bool(self._others and self._clues.search(name) and self._pattern.match(name))
