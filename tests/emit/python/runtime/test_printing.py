import random
import re

from tests.emit.python.runtime.bash_table import assert_like_bash, random_text, shell
from transpile.emit.python.runtime.printing import date, echo_text, precise_date, printf

ESCAPES = [*"a1%é\\", r"\n", r"\\", r"\033", r"\0101", r"\101", r"\x4", r"\xe4\xb8\xad", r"\u4e2d"]
ESCAPES += [r"\c", r"\e", r"\"", r"\q", r"\8", r"\xz"]


def assert_same_printf(tables):
    assert_like_bash((f"printf -- {shell(*args)}", printf(*args)) for args in tables)


def test_echo():
    generator = random.Random(1)
    tables = [
        [*options.split(), random_text(generator, ESCAPES, 4), "z"]
        for options in ["", "-n", "-e", "-ne", "-e -E", "-Ee", "-x", "-- -n", "-"] * 30
    ]
    assert_like_bash((f"echo {shell(*args)}", echo_text(*args)) for args in [*tables, [], ["-n"]])


def test_printf_escapes():
    generator = random.Random(2)
    texts = [random_text(generator, ESCAPES, 4) for _ in range(200)]
    assert_same_printf(
        [("%b|%s", text, "z") for text in texts] + [(text.replace("%", "%%"),) for text in texts]
    )


def test_printf_numbers():
    wholes = ["0", "42", "-7", "010", "08", "0x1f", "'a", "", "3.7", "x", " 5", "9" * 20]
    reals = ["0", "2.25", "0.15", "0.35", "2.675", "-.5", "1e-4", "1e-5", "999999.5", "1e22", "010"]
    reals += ["", "x", "1.5x", "0x10", "-0"]
    styles = ["", "7", "-7", "07", "+", " ", ".0", ".1", ".2", "08.3", "#", "#.0"]
    assert_same_printf(
        (f"%{style}{kind}|", *values)
        for kinds, values in [("diuoxX", wholes), ("feEgG", reals)]
        for kind in kinds
        for style in styles
        if (style, kind.lower()) != ("#", "g")  # glibc drops zeros when 999999.5 rounds up
    )


def test_printf_formats():
    assert_same_printf(
        [
            ("%s=%d;", "a", 1, "b"),
            ("plain", "unused"),
            ("%s|%d|%f",),
            ("%-6s|%6s|%.2s|%05s", "é", "é", "abc", "a"),
            ("%*d|%-*s|%.*f|%*s|", 4, 1, 3, "a", 1, 2.25, -3, "b"),
            ("%c%c|%q %q", "abc", "", "a b", ""),
            ("%(%Y-%m)T %ld %.1f", 86400 * 400, 5, "inf"),
            ("a%yb", 1),
            ("100%",),
            ("=%.0s", 1, 2, 3),
        ]
    )


def test_date(monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 1709600645_012345678)
    formats = ["%F_%T", "%y%m%d-%H%M%S", "%s.%N", "%3N", "%-d %_m %e %^b", "%z %:z %Z", "%%N 年%q"]
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "CST-8")
        cases = [(f"{shell('+' + text)}", precise_date(text)) for text in formats]
        assert_like_bash((f"date -d @1709600645.012345678 {a}", f"{b}\n") for a, b in cases)
    assert re.fullmatch(r"\d{4}", date("%Y"))  # which also restores the time zone
