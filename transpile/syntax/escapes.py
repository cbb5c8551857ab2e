"""The backslash escapes of `$'...'`."""

import re

_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8})"
    rb"|c(\\\\|.)|([abeEfnrtv\\'\"?]))",
    re.DOTALL,
)
_LETTERS = bytes.maketrans(b"abeEfnrtv", b"\a\b\x1b\x1b\f\n\r\t\v")


def ansi_c_value(body: str) -> str:
    """The value of `$'body'` in a UTF-8 locale. A NUL ends it."""
    data = _ESCAPE.sub(_resolve, body.encode("utf-8", "surrogateescape"))
    return data.partition(b"\0")[0].decode("utf-8", "surrogateescape")


def _resolve(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_point, control, letter = match.groups()
    if octal:
        return bytes([int(octal, 8) & 0xFF])
    if hexadecimal:
        return bytes([int(hexadecimal, 16)])
    if code_point:
        number = int(code_point[1:], 16)
        return chr(number).encode("utf-8", "surrogatepass") if number <= 0x10FFFF else match[0]
    if control:
        return b"\x7f" if control == b"?" else bytes([control[0] & 0x1F])
    return letter.translate(_LETTERS)
