"""Finds and names the options that belong together, such as those for LoRA."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from transpile.rewrite.fold.merging.gaps import Lineup

_FEWEST = 3  # options that are worth one switch
_COMMON_WORDS = frozenset(
    """use no num size enable disable type args options opts max min per steps train training
    path dir in dim gpt model other others misc""".split()
)


def by_topic(options: Sequence[Lineup], script_word: str) -> list[list[Lineup]]:
    """Options that the same scripts have, in sets for which there is a name. Others are left.

    The name is that of their group, a word in their own names, or one in their scripts'.
    """
    by_group = defaultdict(list)
    for one in options:
        by_group[_group_topic(one)].append(one)
    found = [own for topic, own in by_group.items() if topic and len(own) >= _FEWEST]
    rest = [one for one in options if not any(one in own for own in found)]
    while len(by_word := _with_commonest_word(rest)) >= _FEWEST:
        found.append(by_word)
        rest = [one for one in rest if one not in by_word]
    if script_word and len(options) >= _FEWEST and (len(rest) >= _FEWEST or found[1:]):
        return [list(options)]
    return found


def topics_of(
    options: Sequence[Lineup], others: Sequence[Lineup], script_word: str
) -> Iterator[str]:
    """Names for a set, the best first. The `others` stand in the same list."""
    word, groups = _commonest_word(options), set(map(_group_topic, options))
    taken = set(map(_group_topic, others))
    yield from (one for one in groups - taken if one and len(groups) == 1)
    is_about_word = word and all(word in _words(one) for one in options)
    if is_about_word and (word not in taken or len(word) <= len("lora")):
        yield word
    yield from filter(None, [script_word])
    first = next((one for one in options if word in _words(one)), options[0])
    by_option = "_".join(_words(first)) or "more"
    yield by_option
    yield from (f"{by_option}_{number}" for number in count(2))


def _with_commonest_word(options: Sequence[Lineup]) -> list[Lineup]:
    word = _commonest_word(options)
    return [one for one in options if word in _words(one)]


def _words(option: Lineup) -> list[str]:
    words = re.findall(r"[a-z][a-z\d]*", option.first.spelling.lower())
    return [one for one in words if one not in ("use", "enable")]


def _commonest_word(options: Sequence[Lineup]) -> str:
    counts = Counter(word for one in options for word in dict.fromkeys(_words(one)))
    telling = (word for word, times in counts.most_common() if times > 1)
    return next((word for word in telling if word not in _COMMON_WORDS), "")


def _group_topic(option: Lineup) -> str:
    """The `moe` of MOE_ARGS."""
    return "_".join(one for one in option.group.lower().split("_") if one not in _COMMON_WORDS)
