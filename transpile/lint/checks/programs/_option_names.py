"""Which declared option was meant by one that is not declared."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache

from transpile.lint.similar_names import (
    is_acronym,
    is_generic,
    is_same_word,
    nearest,
    unmatched_letters,
)

_SHORTEST_WORD = 4  # shorter words that differ in a letter, as `min` and `max`, are other words
_FILLERS = ("use", "enable", "with", "do", "to", "of", "for", "num")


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


def may_be_mistyped(flag: str, names: tuple[str, ...]) -> bool:
    """False if it is no near miss and no glued name, among any part of a long list of names."""
    alike = (name for shape in _shapes(flag) for name in _by_shape(names).get(shape, ()))
    return "/" in flag or "--" in flag[1:] or any(near_miss(flag, [name]) for name in alike)


@lru_cache(32)
def _by_shape(names: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in names:
        for shape in _shapes(name):
            found[shape].append(name)
    return found


def _shapes(name: str) -> list[str]:
    """`--seq-len` has `seqlen`, `* len` and `seq *`. A near miss shares one."""
    words = _words(name)
    gapped = ((*words[:at], "*", *words[at + 1 :]) for at in range(len(words)))
    return ["".join(words), *map(" ".join, gapped)]


def glued_name(flag: str, names: Collection[str]) -> str | None:
    """The name in a flag that has run together with a path or another flag."""
    starts = [name for name in names if name.startswith("--") and flag.startswith(name)]
    name = max(starts, key=len, default="")
    rest = flag.removeprefix(name)
    return name if name and ("/" in rest or rest.startswith("--")) else None


def nearest_name(flag: str, names: Collection[str]) -> str | None:
    """The best guess, where the flag is known to be wrong. An unrelated name is worse than none."""
    if found := near_miss(flag, names):
        return found
    related = [name for name in names if _say_the_same(_telling(flag), _telling(name))]
    if related:
        return nearest(flag, related, 0)
    # The only option on its subject, as `--overlap-comm` is for `--overlap-alltoall`.
    words = _words(flag)
    longest = max((len(_words(name)) for name in names), default=0)
    for length in range(min(len(words), longest), 0, -1):
        if kin := [name for name in names if _words(name)[:length] == words[:length]]:
            endings = {_words(name)[length:] for name in kin}
            is_alone = [len(ending) for ending in endings] == [1]
            return kin[0] if is_alone and not is_generic(words[length - 1]) else None
    return None


def _telling(name: str) -> list[str]:
    """`--nouse_amp` gives the words of `--noamp`."""
    words = _words(re.sub(r"^--no(?!de|rm|ise|n)", "--no-", name))
    return [word for word in words if word not in _FILLERS]


def _say_the_same(ours: list[str], theirs: list[str]) -> bool:
    """Whether one has all the words of the other, be they reordered or cut short."""
    short, long = sorted((ours, theirs), key=len)
    if not short or len(long) > 2 * len(short) - 1 or ("no" in ours) != ("no" in theirs):
        return is_acronym("_".join(ours), "_".join(theirs))
    return all(any(is_same_word(word, other) for other in long) for word in short)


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
