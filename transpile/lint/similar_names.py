"""Says how alike two names are."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Each of these tells a setting from its counterpart.
_CONTRASTS = frozenset(
    "min max src tgt source target train valid val eval test dev in out input output load save "
    "old new global local micro mini start end first last actor critic ref reward enc dec".split()
)
_GENERIC = frozenset("args opts option options path dir file name size num use version".split())
_MOST_KEPT = 1 << 14  # answers, since the scripts of a repository use the same few names


def nearest(name: str, names: Iterable[str], cutoff: float) -> str | None:
    """The most similar of the names, if difflib's ratio for it reaches `cutoff`."""
    return next(iter(get_close_matches(name, names, 1, cutoff)), None)


def unmatched_letters(first: str, second: str) -> int:
    """How many letters of the longer word the other lacks."""
    blocks = SequenceMatcher(None, first, second).get_matching_blocks()
    return max(len(first), len(second)) - sum(block.size for block in blocks)


@lru_cache(_MOST_KEPT)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(_MOST_KEPT)
def is_misspelling(first: str, second: str) -> bool:
    """Do they differ only by case, underscores, a plural, the order of words or a slip?"""
    ours, theirs = words_of(first), words_of(second)
    if _joined(ours) == _joined(theirs) or sorted(ours) == sorted(theirs):
        return True
    changed = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    return len(ours) == len(theirs) and len(changed) == 1 and _is_slip(*changed[0])


def _joined(words: Iterable[str]) -> str:
    """NNODES is NUM_NODES."""
    return "".join("n" if word == "num" else word for word in words)


def _is_slip(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if not (first + second).isalpha() or {first, second} <= _CONTRASTS:
        return False
    if len(shorter) > 1 and longer in (shorter + "s", shorter + "es"):
        return True
    if len(longer) < 4:  # most such words are a letter from another, so only a swap counts
        return len(first) == 3 and second == first[0] + first[2] + first[1]
    most = 1 + (len(longer) > 8)
    return len(longer) - len(shorter) <= most and unmatched_letters(first, second) <= most


@lru_cache(_MOST_KEPT)
def likeness(first: str, second: str) -> float:
    """The share of their words that they have in common, in full or abbreviated."""
    ours, theirs = words_of(first), words_of(second)
    shared = sum(any(is_same_word(one, other) for other in theirs) for one in ours)
    return min(shared, len(theirs)) / max(len(ours), len(theirs), 1)


def are_counterparts(first: str, second: str) -> bool:
    """As MIN_LR is to LR, and STAGE1 to STAGE2."""
    different = set(words_of(first)) ^ set(words_of(second))
    return any(word in _CONTRASTS or word.isdigit() for word in different)


def is_generic(word: str) -> bool:
    """Whether names that have nothing to do with each other commonly share it."""
    return word in _GENERIC or word in _CONTRASTS or word in ("no", "enable", "disable", "model")


def is_acronym(first: str, second: str) -> bool:
    """As LR is of LEARNING_RATE, in either order."""
    short, long = sorted((words_of(first), words_of(second)), key=len)
    return len(long) > 1 and short == ("".join(word[0] for word in long),)


def share_a_subject(first: str, second: str) -> bool:
    """Do they begin with the same word, or does one of them only add words to the other?"""
    short, long = sorted((words_of(first), words_of(second)), key=len)
    if set(short) <= set(long):
        return True
    begin_alike = is_same_word(short[0], long[0]) and short[0] not in _GENERIC
    return begin_alike or (short[-1] == long[-1] and short[-1] not in _GENERIC)


@lru_cache(_MOST_KEPT)
def is_same_word(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    letters = iter(longer)
    abbreviates = (
        len(shorter) > 2 and shorter[0] == longer[0] and all(c in letters for c in shorter)
    )
    return first == second or abbreviates or _is_slip(first, second)
