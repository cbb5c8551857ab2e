"""Regular expressions that are compiled when first used. Most scripts need few of them."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self.pattern), name)
        return found


def regex(pattern: str) -> re.Pattern[str]:
    """Has a compiled pattern's methods, but cannot be handed to the functions of `re`."""
    return cast("re.Pattern[str]", _Deferred(pattern))
