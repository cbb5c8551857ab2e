"""Hydra's grammar for the value of an override."""

import re
from collections.abc import Iterator

_FUNCTIONS = "choice|range|interval|glob|sort|shuffle|tag|int|float|str|bool|json_str|extend_list"
_INTERPOLATION = r"\$\{(?:[^{}]|\{[^{}]*\})*\}"
_PLAIN = rf"{_INTERPOLATION}|\\[\\()\[\]{{}}:=, \t]|[\w/\-\\+.$%*@?|]"
_TOKEN = re.compile(
    r"""(?P<quoted>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
    rf"|(?P<opening>(?:{_FUNCTIONS})[ \t]*\(|[\[{{])"
    rf"|(?P<plain>(?:{_PLAIN})+)"
    r"|(?P<other>[^ \t])",
    re.ASCII | re.DOTALL,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def refused_character(value: str) -> str | None:
    """The first character that Hydra's parser cannot take where it stands.

    A bracket or quote that is left open is not reported, since the shell may have cut the word.
    """
    awaited: list[str] = []
    state = "start"  # of an element; or "key" of a mapping, "text", or "end" after an element
    previous = ""
    for token in _TOKEN.finditer(value):
        kind, last = token.lastgroup, token[0][-1]
        inside = awaited[-1] if awaited else ""
        if kind == "other" and last == inside:
            awaited.pop()
            state = "end"
        elif kind == "other" and last == ",":
            state = "key" if inside == "}" else "start"
        elif kind == "other" and (last, state, inside) in ((":", "key", "}"), ("=", "text", ")")):
            state = "start"
        elif kind == "plain" or last == ":":
            if state == "end":
                return previous
            state = "key" if state == "key" else "text"
        elif state != "start":
            return last
        elif kind == "opening":
            awaited.append(_CLOSING[last])
            state = "key" if last == "{" else "start"
        elif kind == "quoted":
            state = "end"
        else:
            return None if last in "'\"" else last
        previous = last
    return None


def mapping_keys(value: str) -> Iterator[tuple[str, ...]]:
    """The paths in a dictionary: `a` and `a.b` for `{a:{b:1}}`. Lists are not entered."""
    keys: list[str | None] = []  # for each open bracket; None for a list or a call
    is_key = False
    for token in _TOKEN.finditer(value):
        if token.lastgroup == "opening":
            keys.append("" if token[0] == "{" else None)
        elif token[0] in ("]", "}", ")"):
            del keys[-1:]
        elif token.lastgroup == "plain" and is_key and keys and None not in keys:
            keys[-1] = token[0]
            yield tuple(map(str, keys))
        is_key = token[0] in ("{", ",")
