"""Sets of names and patterns."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

_SIMPLE = re.compile(r"\*?[^*?[]*\*")


class NameSet:
    """Names and glob patterns, for testing whether a name is among them."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._names = frozenset(patterns)
        globs = [name for name in self._names if "*" in name or "[" in name or "?" in name]
        # Most patterns are `text*` or `*text*`, which need no regular expression.
        simple = set(filter(_SIMPLE.fullmatch, globs))
        self._prefixes = tuple(glob[:-1] for glob in simple if glob[0] != "*")
        self._infixes = [glob[1:-1] for glob in simple if glob[0] == "*"]
        self._others = [glob for glob in globs if glob not in simple]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._others)))

    def __contains__(self, name: str) -> bool:
        if name in self._names or name.startswith(self._prefixes):
            return True
        if any(map(name.__contains__, self._infixes)):
            return True
        return bool(self._others and self._pattern.match(name))
