"""Phrases for the comments of a port."""

from collections.abc import Iterable


def series(items: Iterable[str], joint: str = "and") -> str:
    """Such as "a, b and c", with each item once."""
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} {joint} {last}" if others else last
