"""A variable's possible values, and where they were set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from transpile.lint.context import LintContext
from transpile.model.index.mentions import NAME
from transpile.model.ir import values as ir
from transpile.model.ir.paths import conditions_of, explore
from transpile.server.descriptions import Declared, Description, code
from transpile.syntax.source import Span
from transpile.views.inspect.secret_masking import Masker

_MOST_VALUES = 12
_MOST_VISITS = 32  # to one place, in a loop or a function
_LONGEST_VALUE = 600
_Visit = TypeVar("_Visit", ir.Read, ir.Write)


@dataclass
class _Possibility:
    value: str  # masked
    set_at: Span | None
    conditions: list[str]  # those that all of its paths share


def describe_variable(context: LintContext, masker: Masker, cursor: Span) -> Description | None:
    job, name = context.job, _name_at(cursor)
    visits: Sequence[ir.Read | ir.Write] = _innermost(job.reads_of(name), cursor)
    written = _innermost(job.writes_of(name), cursor)
    # `A+=x` also reads A, but its new value says more.
    if written and (not visits or visits[0].span.contains(written[0].span)):
        visits = written
    if not visits:
        return None
    visits = ([one for one in visits if not one.dead] or visits)[:_MOST_VISITS]
    found = _possibilities(context, masker, visits)
    lines = [code(name), "", *(_line(one) for one in found[:_MOST_VALUES])]
    if len(found) > _MOST_VALUES:
        lines.append("- and more")
    if inputs := _inputs(visits):
        lines += ["", f"Depends on {', '.join(map(code, inputs))} from outside the script."]
    writes = dict.fromkeys(write.span for visit in visits for write in _writes(visit))
    places = [Declared(span.source.name, span.line, span.column) for span in writes]
    return Description("\n".join(lines), places)


def _name_at(cursor: Span) -> str:
    """The cursor may also stand on the `$` or `${` ahead of it."""
    line, at = cursor.source.line_text(cursor.line), cursor.column - 1
    at = len(line) - len(line[at:].removeprefix("$").removeprefix("{"))
    return next((one[0] for one in NAME.finditer(line) if one.start() <= at <= one.end()), "")


def _innermost(visits: Sequence[_Visit], cursor: Span) -> list[_Visit]:
    around = [one for one in visits if one.span.contains(cursor)]
    span = min((one.span for one in around), key=lambda one: one.end - one.start, default=None)
    return [one for one in around if one.span == span]


def _writes(visit: ir.Read | ir.Write) -> list[ir.Write]:
    return [visit] if isinstance(visit, ir.Write) else list(visit.writes.values())


def _possibilities(
    context: LintContext, masker: Masker, visits: Sequence[ir.Read | ir.Write]
) -> list[_Possibility]:
    found: dict[tuple[str, Span | None], _Possibility] = {}
    for visit in visits:
        for value, set_at, conditions in _on_each_path(context, visit):
            shown, conditions = masker.value(value), list(map(masker.text, conditions))
            same = found.setdefault((shown, set_at), _Possibility(shown, set_at, conditions))
            same.conditions = [one for one in same.conditions if one in conditions]
    every = list(found.values())
    # What holds for all values says only how the line is reached.
    common = {text for one in every for text in one.conditions}
    common.intersection_update(*(one.conditions for one in every))
    for one in every:
        one.conditions = [text for text in one.conditions if text not in common]
    return every


def _on_each_path(
    context: LintContext, visit: ir.Read | ir.Write
) -> Iterator[tuple[ir.Value, Span | None, Sequence[str]]]:
    reaching = set(_writes(visit))
    latest_first = [one for one in reversed(context.job.writes_of(visit.name)) if one in reaching]
    for path in explore(ir.ALWAYS if visit.dead else visit.guard):
        value = path.resolve(visit.value)
        writes = (one.span for one in latest_first if visit.dead or path.holds(one.guard))
        yield value, next(writes, None), conditions_of(path.decisions)


def _line(one: _Possibility) -> str:
    value = one.value if len(one.value) <= _LONGEST_VALUE else f"{one.value[:_LONGEST_VALUE]} ..."
    parts = [code(value) if value.strip() else "empty"]
    if span := one.set_at:
        parts.append(f"set at {code(f'{span.source.name}:{span.line}')}")
    else:
        parts.append("not set by the script")
    if one.conditions:
        parts.append(f"when {' and '.join(map(code, one.conditions))}")
    return f"- {', '.join(parts)}"


def _inputs(visits: Sequence[ir.Read | ir.Write]) -> list[str]:
    """Values are shown with their defaults, so these would not appear otherwise."""
    outside = (ir.Origin.ENVIRONMENT, ir.Origin.ARGUMENT, ir.Origin.SOURCED)
    symbols = (one for visit in visits if _writes(visit) for one in ir.symbols(visit.value))
    return list(dict.fromkeys(ir.render((one,)) for one in symbols if one.origin in outside))
