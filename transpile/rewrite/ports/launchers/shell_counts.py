"""Counts of nodes and ranks as shell text, with the arithmetic between them."""

from __future__ import annotations

import re
from dataclasses import dataclass

_NAME = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")


@dataclass(frozen=True)
class ShellCount:
    """A count as shell text, with its number if no input can change it."""

    text: str
    number: int | None = None

    def __mul__(self, other: ShellCount) -> ShellCount:
        if "1" in (self.text, other.text):
            return other if self.text == "1" else self
        if self.text.isdecimal() and other.text.isdecimal():
            return exactly(int(self.text) * int(other.text))
        number = self.number * other.number if self.number and other.number else None
        return ShellCount(f"$(({_operand(self.text)} * {_operand(other.text)}))", number)

    def __truediv__(self, other: ShellCount) -> ShellCount:
        if other.text == "1":
            return self
        if self.text == other.text:
            return exactly(1)
        if self.text.isdecimal() and other.text.isdecimal() and other.number:
            return exactly(int(self.text) // other.number)
        number = self.number // other.number if self.number and other.number else None
        return ShellCount(f"$(({_operand(self.text)} / {_operand(other.text)}))", number)


def exactly(number: int) -> ShellCount:
    return ShellCount(str(number), number)


def _operand(text: str) -> str:
    """A word as it reads inside `$(( ))`."""
    if name := _NAME.fullmatch(text):
        return name[1] or name[2]
    if text.startswith("$((") and text.endswith("))") and text.count("$((") == 1:
        return text[2:-1]
    return text
