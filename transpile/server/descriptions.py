"""What is said of the thing under the cursor, and the Markdown that it is said in."""

import re
from typing import NamedTuple


class Declared(NamedTuple):
    file: str  # as the model names it
    line: int
    column: int | None = None  # None stands for the line's first word


class Description(NamedTuple):
    markdown: str  # masked
    places: list[Declared]


def code(text: str) -> str:
    """Any text as one line of code, so that nothing in it is taken for markup."""
    text = re.sub(r"\s*\n\s*", " ", text).strip()
    ticks = _more_ticks_than(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def code_block(text: str, language: str) -> str:
    fence = f"``{_more_ticks_than(text)}"
    return f"{fence}{language}\n{text}\n{fence}"


def _more_ticks_than(text: str) -> str:
    return max(re.findall("`+", text), default="", key=len) + "`"
