"""Sets of names and patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate


class NameSet:
    """Names and glob patterns, with a quick test for membership."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._names = frozenset(patterns)
        globs = [name for name in self._names if "*" in name or "[" in name or "?" in name]
        self._globs = re.compile("|".join(map(translate, globs)) or "(?!)")

    def __contains__(self, name: str) -> bool:
        return name in self._names or self._globs.match(name) is not None
