"""Checking and converting the values of an accelerator's variables."""

import re
from collections.abc import Sequence

from transpile.packs.accelerators import Accelerator, VariableSpec

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_ALLOCATOR_ITEM = re.compile(r"(?:\[[^\]]*\]|[^,])+")


def allocator_items(value: str) -> dict[str, str]:
    """Key -> value. A value in brackets may hold commas."""
    pairs = (item.partition(":") for item in _ALLOCATOR_ITEM.findall(value))
    return {key.strip(): setting.strip() for key, _, setting in pairs}


def value_problem(value: str, spec: VariableSpec, accelerator: Accelerator) -> str | None:
    """Why a value is not, or may not be, valid there; a phrase to follow the variable's name."""
    if spec.grammar == "allocator":
        return _allocator_problem(allocator_items(value), accelerator)
    if spec.grammar != "text":
        return _device_problem(value, spec)
    if value and spec.values and value.lower() not in map(str.lower, spec.values):
        return f"must be one of {', '.join(spec.values)}"
    if spec.range:
        low, high = spec.range
        if not (_INTEGER.fullmatch(value) and low <= int(value) <= high):
            return f"must be a number from {low} to {high}"
        if int(value) % spec.multiple_of:
            return f"must be a multiple of {spec.multiple_of}"
    return None


def _device_problem(value: str, spec: VariableSpec) -> str | None:
    if not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9})*", value):
        return "is not a plain list of device numbers, and may select other devices"
    numbers = [int(number) for number in value.split(",")]
    if spec.grammar == "ascending-devices" and numbers != sorted(set(numbers)):
        return "must be ascending; sorting it changes which rank gets which device"
    return None


def _allocator_problem(items: dict[str, str], accelerator: Accelerator) -> str | None:
    known = (*accelerator.allocator_keys, *accelerator.allocator_recent)
    if unknown := [key for key in items if known and key not in known]:
        return f"does not take {', '.join(unknown)}"
    present = {*items, *(f"{key}:{value}" for key, value in items.items())}
    for conflict in accelerator.allocator_conflicts:
        if present.issuperset(conflict.split()):
            return f"must not combine {' with '.join(conflict.split())}"
    if recent := [key for key in items if key in accelerator.allocator_recent]:
        return f"takes {', '.join(recent)} in recent releases only"
    return None


def convert_value(
    value: str,
    old: Sequence[VariableSpec],
    new: VariableSpec,
    target: Accelerator,
    others: Sequence[Accelerator],
) -> str:
    """The nearest value of `new`. `old` holds each vendor's description of the old variable."""
    if new.grammar == "allocator":
        return _convert_allocator(value, target, others)
    if old and old[0].name == new.name and value in new.meanings:
        return value
    for meaning in (spec.meanings[value][0] for spec in old if value in spec.meanings):
        for candidate, meanings in new.meanings.items():
            if meaning in meanings:
                return candidate
    if new.range and _INTEGER.fullmatch(value) and old and old[0].name != new.name:
        low, high = new.range
        if int(value) == 0 and old[0].zero_is_unlimited and not new.zero_is_unlimited:
            return str(high)
        return value if low <= int(value) <= high else str(max(low, min(high, int(value))))
    return value


def _convert_allocator(value: str, target: Accelerator, others: Sequence[Accelerator]) -> str:
    own = (*target.allocator_keys, *target.allocator_recent)
    foreign = {key for one in others for key in (*one.allocator_keys, *one.allocator_recent)}
    concepts = {key: concept for one in others for key, concept in one.allocator_spellings.items()}
    spellings = {
        concept: key for key, concept in reversed(list(target.allocator_spellings.items()))
    }
    items, kept = allocator_items(value), {}
    for key, setting in items.items():
        if not own or key in own or key not in foreign:
            kept[key] = setting
        elif concepts.get(key) in spellings:
            kept[spellings[concepts[key]]] = setting
    return value if kept == items else ",".join(f"{key}:{one}" for key, one in kept.items())
