"""Finds the sets of scripts that are near-copies of each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from transpile.rewrite.fold.profiles import Profile

_LEAST_LIKENESS = 0.45  # the share of their traits that two scripts of a family have, on average
# The steps that only some scripts of a family may have: one for so many lines, within bounds.
_LINES_FOR_A_STEP, _FEWEST_STEPS, _MOST_STEPS = 8, 6, 12
_NEIGHBOUR_BONUS = 0.1
_MOST_COMPARED = 1000  # scripts with each other, so that the cost stays in step with their number


def find_families(profiles: Sequence[Profile]) -> list[list[int]]:
    """Each script is in one family, which may have no other. The order given does not count."""
    kinds = defaultdict(list)
    for number in sorted(range(len(profiles)), key=lambda at: profiles[at].path):
        kinds[profiles[number].kind].append(number)
    families = []
    for numbers in kinds.values():
        for start in range(0, len(numbers), _MOST_COMPARED):
            batch = numbers[start : start + _MOST_COMPARED]
            found = sorted(_Clustering([profiles[at] for at in batch]).families())
            families += [[batch[at] for at in family] for family in found]
    return families


def _allowance(profile: Profile) -> int:
    return min(max(profile.lines // _LINES_FOR_A_STEP, _FEWEST_STEPS), _MOST_STEPS)


@dataclass
class _Cluster:
    scripts: list[int]
    shared_steps: frozenset[int]
    all_steps: frozenset[int]
    allowance: int
    likeness: dict[int, float]  # to the other clusters

    def can_join(self, other: "_Cluster") -> bool:
        shared = self.shared_steps & other.shared_steps
        return len(self.all_steps | other.all_steps) - len(shared) <= min(
            self.allowance, other.allowance
        )


class _Clustering:
    """Average linkage, by a chain of nearest neighbours. Its first script numbers a cluster."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._clusters = {
            number: _Cluster([number], one.steps, one.steps, _allowance(one), {})
            for number, one in enumerate(profiles)
        }
        # As bits of an integer, since every pair is compared.
        places = {trait: at for at, trait in enumerate({t for one in profiles for t in one.traits})}
        masks = [sum(1 << places[trait] for trait in one.traits) for one in profiles]
        folders = [str(one.path.parent) for one in profiles]
        for first, mask in enumerate(masks):
            for second in range(first):
                shared = (mask & masks[second]).bit_count() / (mask | masks[second]).bit_count()
                likeness = shared + _NEIGHBOUR_BONUS * (folders[first] == folders[second])
                self._clusters[first].likeness[second] = likeness
                self._clusters[second].likeness[first] = likeness

    def families(self) -> Iterator[list[int]]:
        chain: list[int] = []
        while self._clusters:
            chain = chain or [min(self._clusters)]
            nearest = self._nearest(chain)
            if nearest is None:
                yield sorted(self._remove(chain.pop()).scripts)
            elif nearest in chain:
                self._join(*sorted((chain.pop(), nearest)))
                del chain[chain.index(nearest) :]
            else:
                chain.append(nearest)

    def _nearest(self, chain: Sequence[int]) -> int | None:
        cluster = self._clusters[chain[-1]]
        likeness = cluster.likeness
        close = [number for number in likeness if likeness[number] >= _LEAST_LIKENESS]
        close.sort(key=lambda number: (-likeness[number], number))
        return next((one for one in close if cluster.can_join(self._clusters[one])), None)

    def _remove(self, number: int) -> _Cluster:
        cluster = self._clusters.pop(number)
        for other in cluster.likeness:
            del self._clusters[other].likeness[number]
        return cluster

    def _join(self, first: int, second: int) -> None:
        kept, added = self._clusters[first], self._remove(second)
        share = len(added.scripts) / (len(kept.scripts) + len(added.scripts))
        for other, likeness in kept.likeness.items():
            mean = likeness + share * (added.likeness[other] - likeness)
            kept.likeness[other] = self._clusters[other].likeness[first] = mean
        kept.allowance = max(kept.allowance, added.allowance)
        kept.scripts += added.scripts
        kept.shared_steps &= added.shared_steps
        kept.all_steps |= added.all_steps
