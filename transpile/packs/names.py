"""Sets of names and patterns."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

_PREFIX = re.compile(r"[^*?[]*\*")


class NameSet:
    """Names and glob patterns, for testing whether a name is among them."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._names = frozenset(patterns)
        globs = [name for name in self._names if "*" in name or "[" in name or "?" in name]
        # Most patterns are a prefix, which needs no regular expression.
        self._prefixes = tuple(glob[:-1] for glob in globs if _PREFIX.fullmatch(glob))
        self._others = [glob for glob in globs if not _PREFIX.fullmatch(glob)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._others)))

    def __contains__(self, name: str) -> bool:
        if name in self._names or name.startswith(self._prefixes):
            return True
        return bool(self._others and self._pattern.match(name))
