"""What a program's input and output can be joined to."""

from __future__ import annotations

import os
import re
import tempfile
from typing import IO, Any

from transpile.emit.python.runtime.state import STATE

STDERR = 2


class File:
    """A file that is opened when its command starts, and never written in a dry run."""

    def __init__(self, path: Any, mode: str = "w") -> None:
        self.path, self.mode = path, mode


def text_input(text: object) -> IO[bytes]:
    """An open file from which a program reads the text."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(os.fsencode(str(text)))
    file.seek(0)
    return file


def close_substitutions(*used: object) -> None:
    """Close the <( ) and >( ) pipes that a command named, so that their readers see the end."""
    for number in map(int, re.findall(r"/dev/fd/(\d+)", repr(used))):
        if number in STATE.substitutions:
            STATE.substitutions.remove(number)
            os.close(number)
