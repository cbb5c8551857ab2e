"""The text that `echo`, `printf` and `date` print."""

from __future__ import annotations

import decimal
import os
import re
import time
from fractions import Fraction

from transpile.emit.python.runtime.patterns import quoted
from transpile.emit.python.runtime.state import complain


def echo_text(*args: object) -> str:
    """What `echo` prints, given that its first arguments may be -n, -e or -E."""
    texts, options = [str(arg) for arg in args], ""
    while texts and re.fullmatch("-[neE]+", texts[0]):
        options += texts.pop(0)
    text, end = " ".join(texts), "" if "n" in options else "\n"
    return unescape(text + end) if options.rfind("e") > options.rfind("E") else text + end


def unescape(text: object) -> str:
    """The text with its backslash escapes read as `echo -e` does."""
    return _escapes(_before_stop(str(text)), "0[0-7]{0,3}")


def _before_stop(text: str) -> str:
    r"""The text up to the first \c."""
    return re.sub(r"(?s)(\\[^c])|\\c.*", r"\1", text)


def _escapes(text: str, more: str) -> str:
    """Replace the usual backslash escapes, and those that `more` matches."""

    def meaning(found: re.Match[bytes]) -> bytes:
        code = found[1].decode()
        if code[0] in "uU":
            return chr(min(int(code[1:], 16), 0x10FFFF)).encode(errors="surrogatepass")
        if code[0] in "x01234567":
            return bytes([int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256])
        return code.translate(str.maketrans("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v")).encode()

    digit = "[0-9a-fA-F]"
    escape = rf"\\([abeEfnrtv\\]|x{digit}{{1,2}}|u{digit}{{1,4}}|U{digit}{{1,8}}|{more})"
    return os.fsdecode(re.sub(escape.encode(), meaning, os.fsencode(text)))


def printf(format: object, *args: object) -> str:
    """What `printf` prints; the format is used again while arguments are left."""
    pending, output = [str(arg) for arg in args], ""
    piece = r"([^%]+)|%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?[hjlLtz]*(\([^)]*\)T|.?)"
    while True:
        before = len(pending)
        for found in re.finditer(piece, str(format)):
            text, style, width, precision, kind = found.groups()
            if text or found[0] == "%%":
                output += _escapes(text or "%", "[0-7]{1,3}|[\"'?]")
                continue
            if not re.fullmatch(r"[diouxXeEfFgGcsbq]|\(.*T", kind):
                complain(f"printf: `{found[0]}': invalid format")
                return output
            if width == "*":
                width = str(_printf_integer(pending.pop(0) if pending else ""))
            if precision == "*":
                precision = str(_printf_integer(pending.pop(0) if pending else ""))
            limit = None if precision is None or "-" in precision else int(precision or 0)
            value = pending.pop(0) if pending else "-1" if kind[0] == "(" else ""
            style += "-" if "-" in width else ""
            output += _printf_field(kind, value, style, abs(int(width or 0)), limit)
            if kind == "b" and _before_stop(value) != value:
                return output
        if len(pending) in (0, before):
            return output


def _printf_field(kind: str, value: str, style: str, width: int, limit: int | None) -> str:
    """One conversion, padded to its width in bytes."""
    if kind in "diouxXeEfFgG":
        convert = _printf_whole if kind in "diouxX" else _printf_real
        sign, text = convert(kind, value, "#" in style, limit)
        if kind not in "ouxX":
            sign = sign or ("+" if "+" in style else " " if " " in style else "")
        if "0" in style and "-" not in style and (limit is None or kind in "eEfFgG"):
            text = text.rjust(width - len(sign), "0")
        data = (sign + text).encode()
    elif kind == "c":
        data = os.fsencode(value)[:1] or b"\0"
    else:
        if kind == "b":
            value = _escapes(_before_stop(value), "0[0-7]{0,3}|[1-7][0-7]{0,2}")
        elif kind == "q":
            value = quoted(value)
        elif kind != "s":
            seconds = _printf_integer(value)
            time.tzset()
            moment = time.localtime(None if seconds in (-1, -2) else seconds)
            value = time.strftime(kind[1:-2] or "%X", moment)
        data = os.fsencode(value)[:limit]
    return os.fsdecode(data.ljust(width) if "-" in style else data.rjust(width))


def _printf_integer(value: str) -> int:
    """The integer that a value begins with, or the code of a character after a quote."""
    if value.startswith(("'", '"')):
        return ord(value[1:2] or "\0")
    found = re.match(r"\s*[-+]?(?:0[xX][0-9a-fA-F]+|(0[0-7]*)|[0-9]+)", value)
    if value != (found[0] if found else ""):
        complain(f"printf: {value}: invalid number")
    return int(found[0], 8 if found[1] else 0) if found else 0


def _printf_whole(kind: str, value: str, marked: bool, limit: int | None) -> tuple[str, str]:
    """The sign or prefix, and the digits, of an integer conversion."""
    whole = _printf_integer(value)
    whole = max(-(2**63), min(whole, 2**63 - 1)) if kind in "di" else min(whole, 2**64 - 1) % 2**64
    digits = f"{abs(whole):{kind if kind in 'oxX' else 'd'}}".lstrip("0")
    digits = ("0" + digits if marked and kind == "o" else digits).zfill(
        1 if limit is None else limit
    )
    return "-" if whole < 0 else f"0{kind}" if marked and whole and kind in "xX" else "", digits


def _printf_real(kind: str, value: str, marked: bool, limit: int | None) -> tuple[str, str]:
    """The sign and the digits of a floating-point conversion."""
    if special := re.fullmatch(r"(?i)\s*(?:\+|(-))?(inf|nan)(?:inity)?", value):
        return special[1] or "", special[2].upper() if kind.isupper() else special[2].lower()
    found = re.match(r"\s*[-+]?(?!0[xX])(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value)
    if found and found[0] != value:
        complain(f"printf: {value}: invalid number")
    spelling = found[0] if found else str(_printf_integer(value))
    real, places = _long_double(abs(Fraction(spelling))), 6 if limit is None else limit
    form = kind.lower()
    if form == "g":
        places = max(places - 1, 0)
        power = int(f"{real:.{places}e}".partition("e")[2]) if real else 0
        form, places = ("f", places - power) if -4 <= power <= places else ("e", places)
    digits, _, exponent = f"{real or 0.0:.{places}{form}}".partition("e")
    if marked and "." not in digits:
        digits += "."
    elif not marked and kind in "gG" and "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    digits += f"e{int(exponent):+03}" if exponent else ""
    return "-" * spelling.strip().startswith("-"), digits.upper() if kind.isupper() else digits


def _long_double(exact: Fraction) -> decimal.Decimal:
    """Round to the 64 bits that bash computes with, which decide how 0.15 is printed."""
    unit = Fraction(2) ** (exact.numerator.bit_length() - exact.denominator.bit_length() - 64)
    unit *= 2 if exact >= unit * 2**64 else 1
    rounded = round(exact / unit) * unit
    return decimal.Context(prec=20000).divide(rounded.numerator, rounded.denominator)


def date(format: str) -> str:
    """The time now, in the zone that TZ names now."""
    time.tzset()
    return time.strftime(format)


def precise_date(format: str) -> str:
    """The time now, with the fields that only `date` has: %N, %:z and %q."""
    time.tzset()
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    now = time.localtime(seconds)

    def field(found: re.Match[str]) -> str:
        if found[2] == "N":
            return f"{nanoseconds:09}"[: int(found[1] or 9)]
        if found[2] == ":z":
            return re.sub("(..)$", r":\1", time.strftime("%z", now))
        return str((now.tm_mon + 2) // 3) if found[2] == "q" else time.strftime(found[0], now)

    return re.sub(r"%[-_0^#]*(\d*)[EO]?(:z|.)", field, format)
