"""Finds the tests ahead of a command that cannot change what it receives."""

from collections.abc import Iterable

from transpile.model.ir.operations import NUMERIC_TESTS
from transpile.model.ir.values import (
    ALWAYS,
    NEVER,
    AllOf,
    AnyOf,
    Choice,
    Condition,
    Not,
    Operation,
    Piece,
    Symbol,
    Test,
    Text,
)

# Any other test may be put to known text, and is then the same question wherever it stands.
_COMPARISONS = frozenset(("=", "unset", "?", *NUMERIC_TESTS))
_FEWEST_PARTS = 3  # with fewer, trying each way costs less than this search


def irrelevant_tests(guard: Condition, received: Iterable[Piece | Condition]) -> set[Test]:
    """The tests in those parts of a guard that share no unknown with what is received.

    Such a part has to hold, but the way in which it does makes no difference.
    """
    parts = _conjuncts(guard)
    if len(parts) < _FEWEST_PARTS:
        return set()
    bearing = _unknowns(received)
    apart = [_unknowns([part]) for part in parts]
    while linked := [one for one in apart if not bearing.isdisjoint(one)]:
        apart = [one for one in apart if bearing.isdisjoint(one)]
        bearing.update(*linked)
    return {one for unknowns in apart for one in unknowns if isinstance(one, Test)}


def _conjuncts(guard: Condition) -> list[Condition]:
    found: list[Condition] = []
    pending = [guard]
    while pending:
        part = pending.pop()
        if isinstance(part, AllOf):
            pending += part.operands
        else:
            found.append(part)
    return found


def _unknowns(roots: Iterable[Piece | Condition]) -> set[object]:
    """The symbols and tests that something rests on, among the parts that lead to them."""
    found: set[object] = set()
    pending = list(roots)
    while pending:
        part = pending.pop()
        if type(part) is Text or part is ALWAYS or part is NEVER or part in found:
            continue
        found.add(part)
        if isinstance(part, Symbol):
            found.add(part.key)
        elif isinstance(part, Choice):
            pending += (part.condition, *part.then, *part.otherwise)
        elif isinstance(part, Not):
            pending.append(part.operand)
        elif isinstance(part, (AllOf, AnyOf)):
            pending += part.operands
        elif isinstance(part, (Operation, Test)):
            pending += [piece for operand in part.operands for piece in operand]
            if isinstance(part, Test) and part.operator not in _COMPARISONS:
                found.add(part.operator)
    return found
