"""Reads a script's file, and turns the bytes as people save them into text with LF line ends."""

import errno
import json
import os
import re
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.syntax.languages import other_language
from transpile.syntax.source import Source

MAX_BYTES = 5 * 1024 * 1024

_CAUSES = {
    errno.ENOENT: "no such file",
    errno.ENOTDIR: "no such file",
    errno.EACCES: "cannot read the file: permission denied",
    errno.ELOOP: "symbolic links lead in a loop",
}
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")


def read_source(path: Path, name: str | None = None) -> Source:
    name = str(path) if name is None else name
    return decode(read_data(path, name), name, path)


def read_data(path: Path, name: str) -> bytes:
    """At most one byte past the limit. Raises ScriptError, with the cause."""
    try:
        if os.path.isdir(path):
            raise file_refusal(name, "this is a folder, not a script")
        # Opening a named pipe that nobody writes to would wait for ever.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            os.set_blocking(file.fileno(), True)
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"cannot read the file: {error.strerror}")
        if error.errno == errno.ENOENT and os.path.islink(path):
            cause = "the symbolic link points to a missing file"
        raise file_refusal(name, cause) from None
    except ValueError:
        raise file_refusal(name, "not a valid file name") from None


def decode(data: bytes, name: str, path: Path | None = None) -> Source:
    if len(data) > MAX_BYTES:
        raise file_refusal(name, f"the file is too large (the limit is {MAX_BYTES // 2**20} MB)")
    encoding = json.detect_encoding(data)
    try:
        # Bytes that are not UTF-8, as in GBK or Latin-1 text, pass through as lone surrogates.
        text = data.decode(encoding, "surrogateescape" if "utf-8" in encoding else "strict")
    except UnicodeDecodeError:
        raise file_refusal(name, f"the file is binary or damaged {encoding.upper()}") from None
    many_controls = len(_CONTROL.findall(text, 0, 4096)) > max(4, min(len(text), 4096) // 20)
    if "\0" in text or many_controls or _CONTROL.match(text):
        raise file_refusal(name, "the file is binary, not a shell script")
    if not text.strip():
        raise file_refusal(name, "the file is empty")
    if "\r" in text.rstrip() and "\n" not in text:
        # To bash this is one line, and after a shebang one comment.
        raise file_refusal(name, "the lines end in CR alone; save the file with LF or CRLF")
    if 2 * text.count("\r\r\n") > text.count("\n"):
        raise file_refusal(name, "lines end in two CRs and an LF; save the file with LF or CRLF")
    if text.startswith("\ufeff"):
        raise file_refusal(name, "the file begins with two byte order marks; save it without them")
    lines = text.split("\n")[:-1] if "\r" in text else []
    crlf_lines = frozenset(index for index, line in enumerate(lines) if line.endswith("\r"))
    last_cr = bool(crlf_lines) and text.endswith("\r") and not text.endswith("\n\r")
    text = (text[:-1] if last_cr else text).replace("\r\n", "\n")
    if language := other_language(text, name):
        raise file_refusal(name, f"the file is {language}, not a shell script")
    bom = data[: len("".encode(encoding))]  # an encoding with a mark writes it even for no text
    return Source(name, text, path, encoding, bom, crlf_lines, last_cr)


def file_refusal(name: str, cause: str) -> ScriptError:
    return ScriptError(Diagnostic("error", cause, name))
