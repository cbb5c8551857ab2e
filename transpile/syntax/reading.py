"""The one place that reads input: bytes as people save them to clean text."""

from __future__ import annotations

import codecs
import errno
import os
import re
import stat
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.syntax.languages import other_language
from transpile.syntax.source import Source

MAX_BYTES = 5 * 1024 * 1024

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # begins like UTF-16's, so it comes first
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CAUSES = {
    errno.ENOENT: "no such file",
    errno.ENOTDIR: "no such file",
    errno.EACCES: "cannot read the file: permission denied",
    errno.ELOOP: "symbolic links lead in a loop",
}
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")


def read_source(path: Path, name: str | None = None) -> Source:
    name = str(path) if name is None else name
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise _refusal(name, "this is a folder, not a script")
        # Opening a named pipe that nobody writes to would wait for ever.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            os.set_blocking(file.fileno(), True)
            # A buffer for the largest file takes longer to make than a usual one to read.
            data = file.read(min(status.st_size, MAX_BYTES) + 1)
            if len(data) > status.st_size:
                data += file.read(MAX_BYTES + 1 - len(data))
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"cannot read the file: {error.strerror}")
        if error.errno == errno.ENOENT and os.path.islink(path):
            cause = "the symbolic link points to a missing file"
        raise _refusal(name, cause) from None
    except ValueError:
        raise _refusal(name, "not a valid file name") from None
    return decode(data, name, path)


def decode(data: bytes, name: str, path: Path | None = None) -> Source:
    if len(data) > MAX_BYTES:
        raise _refusal(name, f"the file is too large (the limit is {MAX_BYTES // 2**20} MB)")
    bom, encoding = next((m for m in _MARKS if data.startswith(m[0])), (b"", _unmarked(data)))
    try:
        text = data[len(bom) :].decode(
            encoding, "surrogateescape" if encoding == "utf-8" else "strict"
        )
    except UnicodeDecodeError:
        raise _refusal(name, f"the file is binary or damaged {encoding.upper()}") from None
    if "\0" in text or len(_CONTROL.findall(text, 0, 4096)) > max(4, min(len(text), 4096) // 20):
        raise _refusal(name, "the file is binary, not a shell script")
    if not text.strip():
        raise _refusal(name, "the file is empty")
    if "\r" in text.rstrip() and "\n" not in text:
        # To bash this is one line, and after a shebang one comment.
        raise _refusal(name, "the lines end in CR alone; save the file with LF or CRLF")
    if 2 * text.count("\r\r\n") > text.count("\n"):
        raise _refusal(name, "lines end in two CRs and an LF; save the file with LF or CRLF")
    if text.startswith("\ufeff"):
        raise _refusal(name, "the file begins with two byte order marks; save it without them")
    crlf_lines: frozenset[int] = frozenset()
    if "\r\n" in text:
        lines = text.split("\n")[:-1]
        crlf_lines = frozenset(index for index, line in enumerate(lines) if line.endswith("\r"))
    last_cr = bool(crlf_lines) and text.endswith("\r") and not text.endswith("\n\r")
    text = (text[:-1] if last_cr else text).replace("\r\n", "\n")
    if language := other_language(text, name):
        raise _refusal(name, f"the file is {language}, not a shell script")
    return Source(name, text, path, encoding, bom, crlf_lines, last_cr)


def _unmarked(data: bytes) -> str:
    """UTF-16 without a mark shows as ASCII characters that alternate with NULs."""
    start = data[:4096]
    found = re.search(rb"(?:[\t\n\r -~]\0){4}", start) if b"\0" in start else None
    if found is None:
        return "utf-8"
    return "utf-16-be" if found.start() % 2 else "utf-16-le"


def _refusal(name: str, cause: str) -> ScriptError:
    return ScriptError(Diagnostic("error", cause, name))
