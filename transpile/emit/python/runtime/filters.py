"""What cut, awk and wc do to lines of text."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from transpile.emit.python.runtime.arithmetic import skipped
from transpile.emit.python.runtime.files import read_file
from transpile.emit.python.runtime.jobs import capture, capture_all, capture_status
from transpile.emit.python.runtime.options import OPTIONS, checked


def read_input(path: str) -> str:
    """The text of a file; with no name, as for `cat`, that of standard input."""
    return read_file(path) if path or os.isatty(0) else os.fsdecode(sys.stdin.buffer.read())


def lines(text: str) -> list[str]:
    """The lines of a text, without their ends."""
    return re.findall(r"(?m)^(?!\Z).*", text)


def cut(line: str, delimiter: str, number: int) -> str:
    """A field, counted from 1; a line without the delimiter stays whole."""
    fields = line.split(delimiter)
    return line if len(fields) == 1 else "".join(fields[number - 1 : number])


def column(line: str, number: int) -> str:
    """A word of a line, counted from 1."""
    if line.startswith("<output of "):
        return line
    return "".join(re.findall(r"[^ \t]+", line)[number - 1 : number])


def text_of(given: list[str]) -> str:
    """Lines as one text, with no line end after the last."""
    return "\n".join(given).rstrip("\n")


def piped_text(*commands: Any, check: bool = False, **settings: Any) -> str:
    """What a pipeline prints, for Python to filter; its failure counts under pipefail."""
    if OPTIONS.dry_run:
        return capture(*commands)
    text = capture_all(commands, **settings)
    if OPTIONS.pipefail and check:
        checked(capture_status())
    return text


def count_lines(text: str) -> int:
    """How many line ends a text has."""
    return skipped(text) or text.count("\n")
