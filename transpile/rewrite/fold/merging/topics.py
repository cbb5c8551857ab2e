"""Finds and names the options that belong together, such as those for LoRA."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from transpile.rewrite.fold.merging.gaps import Lineup

_FEWEST = 3  # options that are worth one switch
_COMMON_WORDS = frozenset(
    """use no num size enable disable type args options opts max min per steps train training
    path dir in dim layer layers gpt model other others misc""".split()
)


class OptionBlock(NamedTuple):
    topic: str
    options: list[Lineup]


def blocks_in(options: Sequence[Lineup], others: Sequence[Lineup]) -> list[OptionBlock]:
    """Of options that the same scripts have, the sets that one name truly stands for.

    `others` are the rest of their list.
    """
    by_group = defaultdict(list)
    for one in options:
        by_group[one.group].append(one)
    whole = [name for name in by_group if all(one.group != name for one in others)]
    found = [OptionBlock(_group_topic(name), by_group[name]) for name in whole]
    found = [one for one in found if one.topic and len(one.options) >= _FEWEST]
    rest = [one for one in options if not any(one in block.options for block in found)]
    while True:
        word = _commonest_word(rest)
        sharing = [one for one in rest if word in _words(one)]
        if len(sharing) < _FEWEST:
            return found
        found.append(OptionBlock(_shared_words(sharing, word), sharing))
        rest = [one for one in rest if one not in sharing]


def _words(option: Lineup) -> list[str]:
    return re.findall(r"[a-z][a-z\d]*", option.first.spelling.lower())


def _commonest_word(options: Sequence[Lineup]) -> str:
    counts = Counter(word for one in options for word in dict.fromkeys(_words(one)))
    telling = (word for word, times in counts.most_common() if times > 1)
    return next((word for word in telling if word not in _COMMON_WORDS), "")


def _shared_words(options: Sequence[Lineup], commonest: str) -> str:
    """`rope_scaling` says more than `rope`. The name of a whole group would say too much."""
    words = [word for word in _words(options[0]) if word not in _COMMON_WORDS]
    shared = [word for word in words if all(word in _words(one) for one in options)]
    is_group = shared == [commonest] and _group_topic(options[0].group) == commonest
    return "_".join(words if is_group and len(commonest) > len("lora") else shared)


def _group_topic(group: str) -> str:
    """The `moe` of MOE_ARGS."""
    return "_".join(word for word in group.lower().split("_") if word not in _COMMON_WORDS)
