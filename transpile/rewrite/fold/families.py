"""Finds the sets of scripts that are near-copies of each other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from transpile.rewrite.fold.profiles import Profile

LIKENESS = 0.5


class Saving(NamedTuple):
    scripts: int
    launchers: int
    lines_before: int
    lines_after: int


def find_families(profiles: Sequence[Profile]) -> list[list[int]]:
    kinds = defaultdict(list)
    for number in sorted(range(len(profiles)), key=lambda at: profiles[at].path):
        kinds[profiles[number].kind, profiles[number].own_folder].append(number)
    return [
        [numbers[at] for at in family]
        for numbers in kinds.values()
        for family in _clusters([profiles[at] for at in numbers])
    ]


def _clusters(profiles: Sequence[Profile]) -> list[list[int]]:
    sets = [one.traits for one in profiles]
    likeness = {
        at: {
            other: len(own & sets[other]) / len(own | sets[other])
            for other in range(len(sets))
            if other != at
        }
        for at, own in enumerate(sets)
    }
    clusters = {at: [at] for at in likeness}
    done, chain = [], []
    while clusters:
        chain = chain or [min(clusters)]
        own = likeness[chain[-1]]
        nearest = max(own, key=lambda at: (own[at], at in chain[-2:], -at), default=None)
        if nearest is None or own[nearest] < LIKENESS:
            last = chain.pop()
            done.append(sorted(clusters.pop(last)))
            for other in likeness.pop(last):
                del likeness[other][last]
        elif nearest in chain[-2:]:
            first, second = sorted([chain.pop(), chain.pop()])
            a, b = len(clusters[first]), len(clusters[second])
            for other, value in likeness.pop(second).items():
                del likeness[other][second]
                if other != first:
                    likeness[first][other] = likeness[other][first] = (
                        a * likeness[first][other] + b * value
                    ) / (a + b)
            clusters[first] += clusters.pop(second)
        else:
            chain.append(nearest)
    return sorted(done)


def estimate_saving(profiles: Sequence[Profile]) -> Saving:
    families = [[profiles[at] for at in one] for one in find_families(profiles) if one[2:]]
    before = sum(one.lines for family in families for one in family)
    return Saving(sum(map(len, families)), len(families), before, before // 3)
