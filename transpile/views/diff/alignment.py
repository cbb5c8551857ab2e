"""Matches the steps of several jobs with each other, and finds those that run in another order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from transpile.views.diff.command_parts import can_hold
from transpile.views.diff.steps import JobStep


@dataclass(eq=False)
class Slot:
    """One step, as each job has it."""

    first: JobStep
    steps: dict[int, JobStep] = field(default_factory=dict)  # by the number of the job
    features: list[frozenset[object]] = field(default_factory=list)  # of each distinct one
    ahead_of: dict[int, list["Slot"]] = field(default_factory=dict)  # where it is out of turn


def align(jobs: Sequence[Sequence[JobStep]]) -> list[Slot]:
    slots: list[Slot] = []
    orders = []
    for number, steps in enumerate(jobs):
        matched = _match(steps, slots)
        place = 0
        for step in steps:
            if step in matched:
                place = slots.index(matched[step]) + 1
            else:
                matched[step] = Slot(step)
                slots.insert(place, matched[step])
                place += 1
            slot = matched[step]
            slot.steps[number] = step
            if (features := _features(step)) not in slot.features:
                slot.features.append(features)
        orders.append([matched[step] for step in steps])
    places = {slot: place for place, slot in enumerate(slots)}
    for number, order in enumerate(orders):
        if order == sorted(order, key=places.__getitem__):
            continue
        for early, late in combinations(order, 2):
            if places[early] > places[late] and _order_counts(
                early.steps[number], late.steps[number]
            ):
                early.ahead_of.setdefault(number, []).append(late)
    return slots


def _features(step: JobStep) -> frozenset[object]:
    # A variable that all steps get says little about which is which.
    around = [item for item in step.around.items() if item[0].section != "environment"]
    return frozenset([step.line, step.title, *step.line.split(), *step.parts.items(), *around])


def _match(steps: Sequence[JobStep], slots: Sequence[Slot]) -> dict[JobStep, Slot]:
    """The most alike first, and equals in their order."""
    pairs = []
    for turn, step in enumerate(steps):
        own = _features(step)
        for place, slot in enumerate(slots):
            if slot.first.kind == step.kind:
                likeness = max(len(own & one) / len(own | one) for one in slot.features)
                pairs.append((-likeness, turn, place))
    matched: dict[JobStep, Slot] = {}
    taken = set()
    for _, turn, place in sorted(pairs):
        if steps[turn] not in matched and place not in taken:
            matched[steps[turn]] = slots[place]
            taken.add(place)
    return matched


def _order_counts(one: JobStep, other: JobStep) -> bool:
    return not one.kind == other.kind == "mkdir" and can_hold(one.guard, other.guard)
