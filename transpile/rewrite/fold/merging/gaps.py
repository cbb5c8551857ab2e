"""Lines up the argument lists of a family.

Fixed arguments are aligned in their order. An option may stand in any gap between them that does
not take it past a fixed argument of its own script.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from transpile.rewrite.fold.merging.alignment import align
from transpile.rewrite.fold.outline import Argument, Placing


@dataclass(eq=False)
class Lineup:
    """One argument of the merged list, in the scripts that have it."""

    rows: Mapping[int, Argument]
    gap: int | None = None  # None if it is fixed
    place: int = 0  # in the merged list; the forms of one argument share it
    for_all: bool = False  # the recipes that lack it say so in their options

    @property
    def first(self) -> Argument:
        return next(iter(self.rows.values()))

    @property
    def occurrence(self) -> int:
        return int(self.first.name.partition(" ")[2].strip("()") or 1)

    @property
    def group(self) -> str:
        return Counter(one.group for one in self.rows.values()).most_common(1)[0][0]


class _Movable(NamedTuple):
    number: int
    argument: Argument
    gaps: range
    rank: float  # where it stands in its list, from 0 to 1


def line_up(lists: Mapping[int, Sequence[Argument]]) -> list[Lineup]:
    lists = _with_same_fixed_words(lists)
    fixed = {number: [*filter(_is_fixed, arguments)] for number, arguments in lists.items()}
    slots = align(fixed, _role, _spelling)
    movables = [one for number in lists for one in _movables(number, lists[number], slots)]
    gaps = _into_gaps([one for one in movables if not _joins_fixed(one, slots)], slots)
    found = []
    for gap in range(len(slots) + 1):
        found += _in_order(gaps[gap], gap)
        found += [Lineup(dict(sorted(slot.items()))) for slot in slots[gap : gap + 1]]
    return [replace(one, place=place) for place, one in enumerate(found)]


def _with_same_fixed_words(
    lists: Mapping[int, Sequence[Argument]],
) -> dict[int, list[Argument]]:
    """What looks like a value in `--debug fit` is none, if another script has that word alone."""
    arguments = [one for own in lists.values() for one in own]
    words = {
        one.values[0].text for one in arguments if not one.name and one.placing is Placing.FIXED
    }

    def fixed_if_so(argument: Argument) -> Argument:
        last = "".join(one.text or "" for one in argument.values[-1:]).rpartition(" ")[2]
        is_word = argument.placing is Placing.OPTION and last.isidentifier() and last in words
        return replace(argument, placing=Placing.FIXED) if is_word else argument

    return {number: [*map(fixed_if_so, own)] for number, own in lists.items()}


def _is_fixed(argument: Argument) -> bool:
    return argument.placing in (Placing.FIXED, Placing.PROGRAM)


def _role(argument: Argument) -> Hashable:
    if argument.placing is Placing.PROGRAM:
        return Placing.PROGRAM
    return argument.name or argument.variable or argument.shape


def _spelling(argument: Argument) -> Hashable:
    return _role(argument), () if argument.name else tuple(one.text for one in argument.values)


def _movables(
    number: int, arguments: Sequence[Argument], slots: Sequence[Mapping[int, Argument]]
) -> list[_Movable]:
    own = [place for place, slot in enumerate(slots) if number in slot]
    starts, ends = [0, *(place + 1 for place in own)], [*own, len(slots)]
    found, passed = [], 0
    for place, argument in enumerate(arguments):
        if _is_fixed(argument):
            passed += 1
        else:
            gaps = range(starts[passed], ends[passed] + 1)
            found.append(_Movable(number, argument, gaps, place / len(arguments)))
    return found


def _joins_fixed(movable: _Movable, slots: Sequence[dict[int, Argument]]) -> bool:
    """Put an option where other scripts have it fixed."""
    for slot in slots[movable.gaps.start : movable.gaps.stop - 1]:
        if movable.number not in slot and _role(next(iter(slot.values()))) == _role(
            movable.argument
        ):
            slot[movable.number] = movable.argument
            return True
    return False


def _into_gaps(
    movables: Sequence[_Movable], slots: Sequence[Mapping[int, Argument]]
) -> dict[int, list[list[_Movable]]]:
    """Each option goes to the gap that suits most of its scripts, and the rest to another."""
    by_name = defaultdict(list)
    for one in movables:
        by_name[_role(one.argument)].append(one)
    # Other things being equal, behind the last option that is fixed: recipes add theirs there.
    named = [
        place + 1 for place, slot in enumerate(slots) if any(one.name for one in slot.values())
    ]
    room = Counter(gap for one in movables for gap in one.gaps)
    gaps: dict[int, list[list[_Movable]]] = defaultdict(list)
    for waiting in by_name.values():
        while waiting:
            counts = Counter(gap for one in waiting for gap in one.gaps)
            best = max(
                counts, key=lambda gap: (counts[gap], gap >= max(named, default=0), room[gap], -gap)
            )
            placed = {one.number: one for one in reversed(waiting) if best in one.gaps}
            gaps[best].append([placed[number] for number in sorted(placed)])
            waiting = [one for one in waiting if placed.get(one.number) is not one]
    return gaps


def _in_order(options: Sequence[Sequence[_Movable]], gap: int) -> list[Lineup]:
    """As most scripts have them, with each group in one piece, and repeats behind the rest."""
    ranked = sorted(options, key=lambda movables: fmean(one.rank for one in movables))
    lineups = [Lineup({one.number: one.argument for one in movables}, gap) for movables in ranked]
    places = defaultdict(list)
    for place, one in enumerate(lineups):
        places[one.group].append(place)
    middles = {group: fmean(own) for group, own in places.items()}
    return sorted(lineups, key=lambda one: (one.occurrence, middles[one.group], one.group))
