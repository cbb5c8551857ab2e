"""Text from a script as it is safe to show, and its width in a terminal."""

import unicodedata


def printable(text: str) -> str:
    """Spell out control characters and stray bytes, so that a script cannot steer a terminal."""
    return "".join(char if _is_shown(char) else ascii(char)[1:-1] for char in text)


def _is_shown(char: str) -> bool:
    return char.isprintable() or char == "\t" or unicodedata.category(char) == "Zs"


def display_width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
