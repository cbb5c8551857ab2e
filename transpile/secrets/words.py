"""Takes apart the word behind a sign: what it spells out, and which variables it reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from transpile.secrets.signs import Sign
from transpile.secrets.values import can_be_secret, is_path

_PART = re.compile(
    r"""\$\{(?P<braced>\w+)(?:\[[^]]*\])?(?::?[-=](?P<default>(?:[^{}]|\{[^{}]*\})*))?\}
    |\$\((?:echo|printf)(?:\ -n|\ ["']?%\w["']?)?\ (?P<echoed>[^\s|)]+)[^)]*\)
    |\$(?P<bare>\w+)
    |\$\{(?:[^{}]|\{[^{}]*\})*\}|\$\((?:[^()]|\([^()]*\))*\)?|`[^`]*`|\$[@*#?]
    |(?P<literal>(?:\\.|\$(?![\w{(@*\#?])|[^$`\\])+)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r"""(?:\$?\\?["'])*(?P<text>.*?)(?:\\?["'])*""", re.DOTALL)
# Inside a longer string, single quotes do not stop an expansion.
_SINGLE_QUOTED = re.compile(r"""'(?!"?\$(?:[{(]|[A-Z_]+"?'))[^']*'""")


class Spelled(NamedTuple):
    """A range of text that is a secret."""

    start: int
    end: int


def parts_of(text: str, sign: Sign) -> Iterator[Spelled | str]:
    """The secrets that its word spells out, and the names of the variables that supply others."""
    start, end = _without_quotes(text, sign.start, sign.end)
    if is_path(text[start:end]):
        return
    if _SINGLE_QUOTED.fullmatch(text, sign.start, sign.end):
        if can_be_secret(text[start:end], sign.doubt):
            yield Spelled(start, end)
        return
    for part in _PART.finditer(text, start, end):
        if name := part["braced"] or part["bare"]:
            yield name
        if inner := next((one for one in ("default", "echoed") if part[one]), None):
            yield from parts_of(text, Sign(*part.span(inner), sign.doubt))
        elif part["literal"]:
            low, high = _without_quotes(text, *part.span())
            if can_be_secret(text[low:high], sign.doubt):
                yield Spelled(low, high)


def _without_quotes(text: str, start: int, end: int) -> tuple[int, int]:
    found = _IN_QUOTES.fullmatch(text, start, end)
    return found.span("text") if found else (start, end)
