"""Finds the tests ahead of a command that cannot change what it receives."""

from collections.abc import Iterable
from functools import lru_cache

from transpile.model.ir import values as ir
from transpile.model.ir.operations import NUMERIC_TESTS

# Any other test may be put to known text, and is then the same question wherever it stands.
_COMPARISONS = frozenset(("=", "unset", "?", *NUMERIC_TESTS))
_FEWEST_PARTS = 3  # with fewer, trying each way costs less than this search


def irrelevant_tests(
    guard: ir.Condition, received: Iterable[ir.Piece | ir.Condition]
) -> set[ir.Test]:
    """The tests in those parts of a guard that share no unknown with what is received.

    Such a part has to hold, but the way in which it does makes no difference.
    """
    parts = conjuncts(guard)
    if len(parts) < _FEWEST_PARTS:
        return set()
    bearing = unknowns_in(received)
    apart = list(map(_unknowns_of_part, parts))
    while linked := [one for one in apart if not bearing.isdisjoint(one)]:
        apart = [one for one in apart if bearing.isdisjoint(one)]
        bearing.update(*linked)
    return {one for unknowns in apart for one in unknowns if isinstance(one, ir.Test)}


@lru_cache(maxsize=64)  # the commands of a script share the start of their guards
def _unknowns_of_part(part: ir.Condition) -> set[object]:
    return unknowns_in([part])


def conjuncts(guard: ir.Condition) -> list[ir.Condition]:
    found: list[ir.Condition] = []
    pending = [guard]
    while pending:
        part = pending.pop()
        if isinstance(part, ir.AllOf):
            pending += part.operands
        else:
            found.append(part)
    return found


def unknowns_in(roots: Iterable[ir.Piece | ir.Condition]) -> set[object]:
    """The symbols and tests that something rests on, among the parts that lead to them."""
    found: set[object] = set()
    pending = list(roots)
    while pending:
        part = pending.pop()
        if type(part) is ir.Text or part is ir.ALWAYS or part is ir.NEVER or part in found:
            continue
        found.add(part)
        if isinstance(part, ir.Symbol):
            found.add(part.key)
        elif isinstance(part, ir.Choice):
            pending += (part.condition, *part.then, *part.otherwise)
        elif isinstance(part, ir.Not):
            pending.append(part.operand)
        elif isinstance(part, (ir.AllOf, ir.AnyOf)):
            pending += part.operands
        elif isinstance(part, (ir.Operation, ir.Test)):
            pending += [piece for operand in part.operands for piece in operand]
            if isinstance(part, ir.Test) and part.operator not in _COMPARISONS:
                found.add(part.operator)
    return found
