"""A truth table over a complete set of paths, and short conditions that tell some from the rest.

A set of paths is an integer with one bit for each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from transpile.model.ir import values as ir
from transpile.model.ir.operations import NUMERIC_TESTS, decide
from transpile.model.ir.path_cache import identity
from transpile.model.ir.paths import Decision, entailed

Answers = Mapping[object, Decision]  # of one path, by the question's key
Alternatives = list[list[Decision]]  # it holds if all decisions of one alternative do


@dataclass(frozen=True)
class Explanation:
    """When something is so. Each form is exact, or None if there is none."""

    holds_if: Alternatives | None
    fails_if: Alternatives | None
    depends_on: Sequence[Decision]


@dataclass(eq=False)
class _AnswerColumn:
    """One answer to one question."""

    decision: Decision
    true: int = 0  # the paths on which it is known to be so
    false: int = 0


class PathTable:
    def __init__(self, paths: Sequence[Answers]) -> None:
        self._all = (1 << len(paths)) - 1
        columns: dict[object, tuple[_AnswerColumn, ...]] = {}
        for path in paths:
            for key, decision in path.items():
                if key not in columns:
                    both = (replace(decision, holds=holds) for holds in (False, True))
                    columns[key] = tuple(map(_AnswerColumn, both))
        self._made = [[columns[key][one.holds] for key, one in path.items()] for path in paths]
        compared = {key: _comparison(pair[0].decision) for key, pair in columns.items()}
        for number, path in enumerate(paths):
            for key, answer in _with_entailed(path, compared).items():
                columns[key][answer].true |= 1 << number
                columns[key][not answer].false |= 1 << number

    def explain(self, inside: int) -> Explanation | None:
        """None if these are all the paths."""
        outside = self._all & ~inside
        if not outside:
            return None
        holds_if, fails_if = self._cover(inside, outside), self._cover(outside, inside)
        parts = holds_if or [[one.decision for one in made] for made in self._made]
        return Explanation(holds_if, fails_if, [one for part in parts for one in part])

    def _cover(self, inside: int, outside: int) -> Alternatives | None:
        found: list[tuple[list[_AnswerColumn], int]] = []
        left = inside
        while left:
            made = self._made[(left & -left).bit_length() - 1]
            if (needed := _fewest(made, left, outside)) is None:
                return None
            reach = reduce(and_, (one.true for one in needed), inside)
            found.append((needed, reach))
            left &= ~reach
        for one in found[:]:
            if reduce(or_, (other[1] for other in found if other is not one), 0) == inside:
                found.remove(one)
        return [[one.decision for one in needed] for needed, _ in found]


def _fewest(made: list[_AnswerColumn], inside: int, outside: int) -> list[_AnswerColumn] | None:
    """As few of a path's decisions as still rule out the paths outside."""
    # Drop first what holds on the fewest paths inside, and negated tests first.
    order = sorted(made, key=lambda one: ((one.true & inside).bit_count(), one.decision.holds))
    from_here = list(accumulate((one.false for one in reversed(order)), or_, initial=0))[::-1]
    if outside & ~from_here[0]:
        return None
    kept = set()
    for one, by_the_rest in zip(order, from_here[1:], strict=True):
        if outside & ~by_the_rest:
            kept.add(one)
            outside &= ~one.false
    return [one for one in made if one in kept]


_Comparison = tuple[object, str, str]  # subject, operator, known text


def _comparison(decision: Decision) -> _Comparison | None:
    other = ir.constant(decision.operands[1]) if len(decision.operands) == 2 else None
    return None if other is None else (identity(decision.operands[0]), decision.operator, other)


def _with_entailed(
    path: Answers, compared: Mapping[object, _Comparison | None]
) -> dict[object, bool]:
    """A path on which $1 is "a" never asks whether it is "b", yet it settles that."""
    answers = {key: decision.holds for key, decision in path.items()}
    known: dict[object, list[tuple[str, str, bool]]] = {}
    for key, holds in answers.items():
        if (made := compared[key]) and (holds or made[1] in NUMERIC_TESTS):
            known.setdefault(made[0], []).append((made[1], made[2], holds))
        if holds and path[key].operator == "unset":
            known.setdefault(identity(path[key].operands[0]), []).append(("=", "", True))
    for key, asked in compared.items():
        if asked and key not in answers and (facts := known.get(asked[0])):
            _, operator, other = asked
            equal = [text for sign, text, holds in facts if holds and sign in ("=", "-eq")]
            answer = (
                decide(operator, (equal[0], other))
                if equal
                else entailed(tuple(facts), operator, other)
            )
            if answer is not None:
                answers[key] = answer
    return answers
