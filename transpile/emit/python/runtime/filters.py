"""What cut, awk, head, tail and wc do to text. Like `$( )`, they drop its last line ends."""

from __future__ import annotations

import os
import re
import sys

from transpile.emit.python.runtime.arithmetic import skipped
from transpile.emit.python.runtime.files import read_file


def read_input(path: str) -> str:
    """The text of a file; with no name, as for `cat`, that of standard input."""
    return read_file(path) if path or os.isatty(0) else os.fsdecode(sys.stdin.buffer.read())


def split_lines(text: str) -> list[str]:
    """The lines of a text, which end at line feeds only."""
    return re.findall(r"(?m)^(?!\Z).*", text)


def nth_line(text: str, number: int) -> str:
    """A line, counted from 1, or "" if there are fewer."""
    return "".join(text.split("\n")[number - 1 : number])


def first_lines(text: str, count: int) -> str:
    """The start of a text, as `head` gives it."""
    return "\n".join(text.split("\n")[:count]).rstrip("\n")


def last_lines(text: str, count: int) -> str:
    """The end of a text, as `tail` gives it."""
    return "\n".join(split_lines(text)[-count:]).rstrip("\n")


def first_word(text: str) -> str:
    """The first word of the first line. A dry run's `<output of ...>` stays whole."""
    return text if text.startswith("<output of ") else re.split(r"[ \t\n]", text.lstrip(" \t"))[0]


def column(text: str, number: int) -> str:
    """A word of each line, counted from 1. A dry run's `<output of ...>` stays whole."""
    rows = [re.findall(r"[^ \t]+", line)[number - 1 : number] for line in text.split("\n")]
    return text if text.startswith("<output of ") else "\n".join(map("".join, rows)).rstrip("\n")


def cut(text: str, delimiter: str, number: int) -> str:
    """A field of each line, counted from 1; a line without the delimiter stays whole."""
    rows = [line.split(delimiter) for line in text.split("\n")]
    picked = ["".join(row[number - 1 : number] if row[1:] else row) for row in rows]
    return text if text.startswith("<output of ") else "\n".join(picked).rstrip("\n")


def count_lines(text: str) -> int:
    """How many line ends a text has."""
    return skipped(text) or text.count("\n")


def printed_count(text: str) -> int:
    """The number that `wc` printed."""
    return skipped(text) or int(text)
