"""Marking the settings that stay, but whose value a person has to check."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.ir import values as ir
from transpile.packs.accelerators import VariableSpec
from transpile.packs.values import value_problem
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.setting_values import alternatives
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.rewrite.ports.accelerators.wording import series
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax.source import Span

_RULE = "accelerator/variable"


def todos(context: PortContext, settings: list[Occurrence]) -> Iterator[PortComment]:
    """Settings with one cause share a TODO, where the first of them stands."""
    target = context.target
    if doubtful := [one for one in settings if _is_unconfirmed(context, one.name)]:
        names = series((one.name for one in doubtful), "or")
        reason = f"it is not confirmed that {target.id} reads {names}: check its manual"
        yield PortComment(_RULE, doubtful[0].span, reason)
    by_cause: dict[str, list[Occurrence]] = {}
    for setting in settings:
        if spec := target.variables.get(setting.name):
            values = alternatives(context, setting)
            if spec.site and not all(_suits_any_site(one, spec) for one in values):
                by_cause.setdefault(spec.site, []).append(setting)
            for concern in filter(None, (_concern(context, one, spec) for one in values)):
                yield PortComment(_RULE, setting.span, f"{setting.name} {concern}")
    for cause, group in by_cause.items():
        first, *others = dict.fromkeys(one.name for one in group)
        likewise = f"; likewise {series(others)}" if others else ""
        for setting in (one for one in group if one.name == first):
            yield PortComment(_RULE, setting.span, f"{first} {cause}: check it{likewise}")
    yield from _fabrics(context, settings)


def _is_unconfirmed(context: PortContext, name: str) -> bool:
    """So is a name that only fits a prefix which an unrelated vendor uses too."""
    if context.target.is_unverified(name):
        return True
    declared = context.rules.accelerators.declared
    owners = [one.id for one in declared.values() if one.is_owner(name)]
    return context.target.id in owners and len(owners) > 1 and not context.target.spells(name)


def _suits_any_site(value: ir.Value, spec: VariableSpec) -> bool:
    """One that the script looks up, or is given, follows the site."""
    text = ir.constant(value)
    if text is None:
        return isinstance(ir.only_piece(value), ir.Symbol)
    return not text or any(fnmatchcase(text, pattern) for pattern in spec.portable)


def _concern(context: PortContext, value: ir.Value, spec: VariableSpec) -> str | None:
    """What may be wrong with a value, as a phrase that follows the variable's name."""
    target = context.target
    if (text := ir.constant(value)) is not None:
        if not text:
            is_mask = spec.concept == "visible-devices"
            return (
                f"is empty: check that this hides the devices on {target.id}" if is_mask else None
            )
        problem = value_problem(text, spec, target)
        return problem and f"is {text}, but on {target.id} it {problem}"
    late = f"gets its value at run time: {target.id} takes"
    if spec.grammar == "ascending-devices":
        piece = ir.only_piece(value)
        is_one = piece is not None and not isinstance(piece, ir.Text) and piece.shape.integer
        return None if is_one else f"{late} devices in ascending order only"
    if spec.grammar == "allocator":
        return f"{late} only its own keys, and stops at any other"
    if spec.range and spec.meanings:
        return f"{late} {_scale(spec)}"
    if spec.range:
        return f"{late} {spec.range[0]} to {spec.range[1]}"
    return None


def _scale(spec: VariableSpec) -> str:
    return series((f"{key} ({means[0]})" for key, means in spec.meanings.items()), "or")


def _fabrics(context: PortContext, settings: list[Occurrence]) -> Iterator[PortComment]:
    places = [(one.name, one.span) for one in settings]
    for token in context.tokens:
        places += [(path, token.span) for path in token.text.split(":") if "/" in path]
    found: dict[str, dict[str, Span]] = {}
    for text, span in sorted(places, key=lambda place: place[1].start):
        for pattern, fabric in context.target.fabrics.items():
            if fnmatchcase(text, pattern):
                found.setdefault(fabric, {}).setdefault(text.rpartition("=")[2], span)
                break
    for fabric, spans in found.items():
        reason = f"adapt or remove the settings for the old network ({fabric}): {series(spans)}"
        yield PortComment(_RULE, next(iter(spans.values())), reason)
