"""What cut, awk and wc do to lines of text."""

from __future__ import annotations

import re
from typing import Any

from transpile.runtime.arithmetic import integer
from transpile.runtime.jobs import capture, capture_all
from transpile.runtime.options import OPTIONS


def lines(text: str) -> list[str]:
    """The lines of a text, without their ends."""
    return re.findall(r"(?m)^(?!\Z).*", text)


def cut(line: str, delimiter: str, number: int) -> str:
    """A field, counted from 1; a line without the delimiter stays whole."""
    fields = line.split(delimiter)
    return line if len(fields) == 1 else "".join(fields[number - 1 : number])


def column(line: str, number: int) -> str:
    """A word of a line, counted from 1."""
    if line.startswith("<output of "):  # with: capture
        return line
    return "".join(re.findall(r"[^ \t]+", line)[number - 1 : number])


def count_lines(*commands: Any, **settings: Any) -> int:
    """How many lines a command or pipeline prints."""
    if OPTIONS.dry_run:
        return integer(capture(*commands, ["wc", "-l"]))
    return capture_all(commands, **settings).count("\n")
