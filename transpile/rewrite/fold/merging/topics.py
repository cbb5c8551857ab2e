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


def by_topic(options: Sequence[Lineup]) -> list[list[Lineup]]:
    """Options that the same scripts have, in sets that share a group or a word. Others are left."""
    groups = defaultdict(list)
    for one in options:
        groups[_group_topic(one)].append(one)
    found = [own for topic, own in groups.items() if topic and len(own) >= _FEWEST]
    rest = [one for one in options if not any(one is other for own in found for other in own)]
    while (word := _commonest_word(rest)) and sum(word in _words(one) for one in rest) > 1:
        # A word that many of them have speaks for all.
        own = [one for one in rest if word in _words(one)]
        own = rest if 4 * len(own) >= len(rest) else own
        if len(own) < _FEWEST:
            break
        found.append(own)
        rest = [one for one in rest if not any(one is other for other in own)]
    return found


def topics_of(options: Sequence[Lineup], others: Sequence[Lineup]) -> Iterator[str]:
    """Names for a set, the best first. The `others` stand in the same list."""
    word, groups = _commonest_word(options), set(map(_group_topic, options))
    first = next((one for one in options if word in _words(one)), options[0])
    by_option = "_".join(_words(first)) or "more"
    taken = set(map(_group_topic, others))
    yield from (one for one in groups - taken if one and len(groups) == 1)
    if word and (word not in taken or len(word) <= len("lora")):
        yield word
    yield by_option
    yield from (f"{by_option}_{number}" for number in count(2))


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
