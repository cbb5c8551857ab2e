"""Lines up several sequences, so that what corresponds stands in one slot."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

Item = TypeVar("Item")
Key = Callable[[Item], Hashable]


def align(
    sequences: Mapping[int, Sequence[Item]],
    role: Key[Item],
    spelling: Key[Item],
    conflict: Callable[[Item, Item], bool] = lambda first, second: True,
) -> list[dict[int, Item]]:
    """Each slot holds items of one role, by the number of their sequence.

    Items that are spelled alike are paired first. A sequence keeps its order, but for items that
    do not conflict.
    """
    slots: list[dict[int, Item]] = []
    for number, items in sequences.items():
        known = [next(iter(slot.values())) for slot in slots]
        merged: list[dict[int, Item]] = []
        next_slot = next_item = 0
        for at_slot, at_item in [*_pairs(known, items, (spelling, role)), (len(slots), len(items))]:
            merged += slots[next_slot:at_slot]
            merged += [{number: item} for item in items[next_item:at_item]]
            if at_slot < len(slots):
                merged.append({**slots[at_slot], number: items[at_item]})
            next_slot, next_item = at_slot + 1, at_item + 1
        slots = merged
        while _move_strays(slots, number, role, conflict):
            slots = [slot for slot in slots if slot]
    return slots


def _pairs(
    left: Sequence[Item], right: Sequence[Item], keys: Sequence[Key[Item]]
) -> Iterator[tuple[int, int]]:
    key, *coarser = keys
    matcher = SequenceMatcher(None, [*map(key, left)], [*map(key, right)], autojunk=False)
    for tag, start, end, other_start, other_end in matcher.get_opcodes():
        if tag == "equal":
            yield from zip(range(start, end), range(other_start, other_end), strict=True)
        elif tag == "replace" and coarser:
            for one, other in _pairs(left[start:end], right[other_start:other_end], coarser):
                yield start + one, other_start + other


def _move_strays(
    slots: list[dict[int, Item]],
    number: int,
    role: Key[Item],
    conflict: Callable[[Item, Item], bool],
) -> bool:
    """Move each unpaired item to a slot of its role, if it conflicts with none that it passes."""
    vacant = defaultdict(list)
    for place, slot in enumerate(slots):
        if number not in slot:
            vacant[role(next(iter(slot.values())))].append(place)
    has_moved = False
    for place, slot in enumerate(slots):
        if list(slot) != [number]:
            continue
        item = slot[number]
        for target in vacant[role(item)]:
            between = slots[min(place, target) + 1 : max(place, target)]
            if not any(number in one and conflict(item, one[number]) for one in between):
                slots[target][number] = slot.pop(number)
                vacant[role(item)].remove(target)
                has_moved = True
                break
    return has_moved


def variants(rows: Mapping[int, Item], shape: Key[Item]) -> list[dict[int, Item]]:
    """The rows by shape, the commonest last."""
    found: dict[Hashable, dict[int, Item]] = defaultdict(dict)
    for number, item in rows.items():
        found[shape(item)][number] = item
    return sorted(found.values(), key=len)
