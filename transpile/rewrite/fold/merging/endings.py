"""Keeps the status that each script ends with, though a branch that is not taken gives 0."""

from collections.abc import Mapping, Sequence

from transpile.rewrite.fold.merging.table import FamilyTable, Slot
from transpile.rewrite.fold.outline import Body


def changed_endings(last: Slot, bodies: Mapping[int, Body]) -> list[int]:
    """The scripts whose status the merged body would not give."""
    changed = []
    for number, body in bodies.items():
        ends = (*body.statements[-1:], *([last[number]] if number in last else []))
        is_same_end = len(ends) == 2 and ends[0] is ends[1]
        if not (is_same_end or all(one.succeeds for one in ends)):
            changed.append(number)
    return changed


def has_epilogue(slots: Sequence[Slot], bodies: Mapping[int, Body]) -> bool:
    """Do some scripts end with a command that all have, and the rest go on with the same others?"""
    start = len(slots)
    while start and slots[start - 1].keys() == slots[-1].keys():
        start -= 1
    if not start or len(slots[start - 1]) < len(bodies):
        return False
    ends = {**slots[start - 1], **slots[-1]}
    acts = all(
        one.footprint.acts and not one.variable
        for slot in slots[start - 1 :]
        for one in slot.values()
    )
    is_alike = all(len({one.shape for one in slot.values()}) == 1 for slot in slots[start:])
    return acts and is_alike and all(ends[at] is bodies[at].statements[-1] for at in bodies)


def refuse_endings(changed: Sequence[int], last: Slot, table: FamilyTable) -> None:
    """Take out those scripts, or if they are fewer, the ones that have the last statement."""
    for number in changed if len(changed) <= len(last) else last:
        table.misfits[number] = "it ends with another command than its near-copies"
