"""What a need comes to in one script: edits, settings to drop, or a task for a person."""

from collections.abc import Collection, Iterable, Iterator

from transpile.model.ir import values as ir
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.frameworks.demands import Demand
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax.source import Span

Step = Fix | Drop | PortComment


def change(demand: Demand, what: str, *edits: Edit) -> Fix:
    return Fix(demand.rule, edits, f"{what}: {demand.why}", safe=False)


def merged(fixes: Iterable[Fix]) -> Iterator[Fix]:
    """Those that insert at one place as one, with a line of its reason for each.

    The engine would take one of them in each pass.
    """
    groups: list[Fix] = []
    for fix in fixes:
        for other in [one for one in groups if _meet(one, fix)]:
            groups.remove(other)
            edits = tuple(dict.fromkeys((*other.edits, *fix.edits)))
            reasons = dict.fromkeys(f"{other.reason}\n{fix.reason}".split("\n"))
            fix = Fix(fix.rule, edits, "\n".join(reasons), safe=False)
        groups.append(fix)
    return iter(groups)


def _meet(first: Fix, second: Fix) -> bool:
    places = {one.span for one in first.edits if not one.span.text}
    return first.rule == second.rule and any(one.span in places for one in second.edits)


def literal_place(
    context: PortContext, value: ir.Value, beside: Collection[ir.Read] = ()
) -> Span | None:
    """Where this file spells a value, unless something else reads it from there too.

    `beside` are the variables that bring the value's name along with it.
    """
    text = ir.only_piece(value)
    if not (isinstance(text, ir.Text) and text.span and text.verbatim):
        return None
    for read in text.via:
        readers = [one for one in context.job.reads_of(read.name) if one.node is not read.node]
        elsewhere = [
            one
            for one in readers
            if not any(write.span.contains(one.span) for write in read.writes.values())
            if not (context.may_edit(one.span) and context.is_message(one.node))
        ]
        if elsewhere and read not in beside:
            return None
    return text.span if context.may_edit(text.span) else None
