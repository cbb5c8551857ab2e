"""The builtins `read`, `mapfile` and `getopts`, and help for option loops."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from transpile.emit.python.runtime.splitting import _split
from transpile.emit.python.runtime.state import complain


def read_fields(
    text: object, count: int | None, ifs: str | None = None, raw: bool = False
) -> list[str]:
    """The first line of the text, split as `read` does."""
    line = re.findall(r"[^\n]*" if raw else r"(?s)(?:\\.|[^\\\n])*", f"{text}\n")[0]
    if not raw and len(line) > len(str(text)):  # the text ends in a backslash
        line = str(text)
    return split_line(line, count, ifs, raw)


def split_line(
    line: object, count: int | None, ifs: str | None = None, raw: bool = False
) -> list[str]:
    """Exactly count values, the last with the rest; None is every field, and 0 the whole line."""
    text = mask = str(line)
    if not raw:  # an escaped character separates nothing
        mask = re.sub(r"\\\n|\\(.?)", lambda found: "\uffff" if found[1] else "", text)
        text = re.sub(r"\\\n|\\(.?)", r"\1", text)
    if count == 0:
        return [text]
    spans = [field.span(1) for field in _split(mask, ifs)]
    if count is not None and len(spans) > count:
        blanks = " \t\n" if ifs is None else re.sub(r"[^ \t\n]", "", ifs)
        spans[count - 1 :] = [(spans[count - 1][0], len(text.rstrip(blanks)))]
    values = [text[start:end] for start, end in spans]
    return values + [""] * ((count or 0) - len(values))


def read_line(
    delimiter: str = "\n", raw: bool = False, descriptor: int = 0, prompt: str = ""
) -> tuple[str, int]:
    """One line and the status of `read`, leaving the rest of the input for other programs."""
    if prompt and os.isatty(descriptor):
        os.write(2, os.fsencode(prompt))
    end, line = os.fsencode(delimiter)[:1] or b"\0", bytearray()
    try:
        while (byte := os.read(descriptor, 1)) not in (end, b""):
            if byte == b"\\" and not raw:
                byte += os.read(descriptor, 1)
            if byte not in (b"\\\n", b"\0"):
                line += byte
    except OSError as error:
        complain(f"read: {descriptor}: {error.strerror}")
        byte = b""
    return os.fsdecode(bytes(line)), 0 if byte else 1


def read_lines(keep_ends: bool = False) -> list[str]:
    """All lines of standard input, as `mapfile` reads them."""
    with open(0, "rb", closefd=False) as stream:
        return [os.fsdecode(line if keep_ends else line.rstrip(b"\n")) for line in stream]


class Getopts:
    """Reads one option at a time, as `getopts` does."""

    def __init__(self) -> None:
        self.option = self.argument = ""
        self.index = 1

    @property
    def index(self) -> int:
        """OPTIND: the number of the next argument."""
        return self._index

    @index.setter
    def index(self, value: int) -> None:
        self._index, self._letter = max(int(value), 1), 1

    def next(self, spec: str, args: Sequence[object]) -> bool:
        """Set option and argument; false when the options have ended."""
        word, *rest = [str(arg) for arg in args[self.index - 1 :]] or [""]
        self.option, self.argument = "?", ""
        if word == "--" or not word.startswith("-") or len(word) <= self._letter:
            self.index = min(self.index + (word == "--"), len(args) + 1)
            return False
        letter, attached = word[self._letter], word[self._letter + 1 :]
        known = letter != ":" and letter in spec
        wants_value = known and f"{letter}:" in spec
        self._letter += 1
        if wants_value or not attached:
            self.index += 2 if wants_value and not attached and rest else 1
        if known and (not wants_value or attached or rest):
            self.option, self.argument = letter, (attached or rest[0]) if wants_value else ""
        elif spec.startswith(":"):
            self.option, self.argument = ":" if known else "?", letter
        else:
            complain(f"{'option requires an argument' if known else 'illegal option'} -- {letter}")
        return True


def leading_option(word: str, names: Iterable[str], ending: str = "") -> str:
    """The first of the options that the word starts with, or else the empty string."""
    return next((name for name in names if word.startswith(name + ending)), "")
