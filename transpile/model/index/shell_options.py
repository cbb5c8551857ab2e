"""The options that `set` and `shopt` name."""

import re

from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

LETTERS = {
    "e": "errexit",
    "u": "nounset",
    "x": "xtrace",
    "f": "noglob",
    "a": "allexport",
    "E": "errtrace",
    "v": "verbose",
    "C": "noclobber",
    "h": "hashall",
    "m": "monitor",
    "H": "histexpand",
}
GLOBBING = frozenset({"nullglob", "dotglob", "globstar", "extglob"})
# These change the words that an unquoted expansion or `eval` gives.
EXPANSION = frozenset({"noglob", "nullglob", "failglob", "extglob", "expand_aliases"})


def set_changes(texts: list[str | None]) -> tuple[dict[str, bool], int]:
    """The options that `set` turns on or off, and how many of its words those take."""
    found: dict[str, bool] = {}
    used = 0
    while used < len(texts) and re.fullmatch(r"[-+][A-Za-z]+", text := texts[used] or ""):
        used += 1
        for letter in text[1:]:
            name = LETTERS.get(letter, letter)
            if letter == "o" and used < len(texts):
                name, used = texts[used] or "", used + 1
            found[name] = text[0] == "-"
    return found, used


def option_changes(command: n.Simple) -> dict[str, bool]:
    """What a `set` or `shopt` turns on or off."""
    texts = [literal_text(word) for word in command.words[1:]]
    if command_name(command) == "set":
        return set_changes(texts)[0]
    flags = "".join(text for text in texts if text and text.startswith("-"))
    names = [text for text in texts if text and not text.startswith("-")]
    return dict.fromkeys(names, "s" in flags) if {"s", "u"} & set(flags) else {}
