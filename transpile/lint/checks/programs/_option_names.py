"""Which declared option was meant by one that is not declared."""

import re
from collections.abc import Collection
from functools import cache

from transpile.lint.similar_names import nearest, unmatched_letters

_SHORTEST_WORD = 4  # shorter words that differ in a letter, as `min` and `max`, are other words


def near_miss(flag: str, names: Collection[str]) -> str | None:
    """The name that differs only by separators, by case, or by a slip in one word.

    A name with a word more or another word is no near miss: forks add many such options.
    """
    words = _words(flag)
    for name in names:
        if "".join(_words(name)) == "".join(words) and len(flag) > 2:
            return name
    vocabulary = {word for name in names for word in _words(name)}
    for name in names:
        theirs = _words(name)
        if len(theirs) != len(words):
            continue
        differing = [pair for pair in zip(words, theirs, strict=True) if pair[0] != pair[1]]
        if len(differing) == 1 and _is_slip(*differing[0], vocabulary):
            return name
    return None


def glued_name(flag: str, names: Collection[str]) -> str | None:
    """The name in a flag that has run together with a path or another flag."""
    starts = [name for name in names if name.startswith("--") and flag.startswith(name)]
    name = max(starts, key=len, default="")
    rest = flag.removeprefix(name)
    return name if name and ("/" in rest or rest.startswith("--")) else None


def nearest_name(flag: str, names: Collection[str]) -> str | None:
    """The best guess, where the flag is known to be wrong."""
    if found := near_miss(flag, names):
        return found
    words = set(_words(flag))
    related = [name for name in names if words & set(_words(name))]
    reordered = next((name for name in related if set(_words(name)) == words), None)
    return reordered or nearest(flag, related, 0.65) or nearest(flag, names, 0.8)


@cache
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^-_.]+", name.lower()))


def _is_slip(written: str, meant: str, vocabulary: Collection[str]) -> bool:
    if written + "s" == meant or meant + "s" == written:
        return True
    if written in vocabulary or not (written + meant).isalpha() or len(meant) < _SHORTEST_WORD:
        return False
    if len(written) == len(meant) and sorted(written) == sorted(meant):
        return sum(a != b for a, b in zip(written, meant, strict=True)) == 2
    return unmatched_letters(written, meant) <= 1
