"""Goes through every answer to a few tests, within one budget of work for a job."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TypeVar

from transpile.model.ir import values as ir
from transpile.model.ir.path_table import Answers
from transpile.model.ir.paths import Path, PathCache, explore

Result = TypeVar("Result")

MOST_PATHS = 128  # in one search
_FEW_PATHS = 8  # in one search, once the budget is spent
_BUDGET = 250_000  # answers


class PathSearch:
    def __init__(self) -> None:
        self._cache, self._spent = PathCache(), 0
        self.can_fail = cache(self._can_fail)

    def _can_fail(self, condition: ir.Condition) -> bool:
        """Not all can: after an `elif`, the guard says that one of the arms was taken."""
        paths = explore(ir.negate(condition), cache=self._cache, assume_defaults=False)
        return next(paths, None) is not None

    def allows(self, path: Path, condition: ir.Condition) -> bool:
        """May the condition hold, with the answers that a path has given?"""
        if self._spent >= _BUDGET:
            return True
        given = {step.decision.test: path.holds(step.decision.test) for step in path.steps.values()}
        self._spent += len(given)
        answers = (test if holds else ir.negate(test) for test, holds in given.items())
        return self._can_fail(ir.negate(ir.all_of((*answers, condition))))

    def every_path(
        self,
        ask: Callable[[Path], Result],
        given: Sequence[ir.Condition],
        assumed: Collection[ir.Test],
        limit: int = MOST_PATHS,
    ) -> list[tuple[Result, Answers, Path]]:
        """Those on which the given conditions hold, or none if there are too many.

        The `assumed` tests are of defaults that are taken to apply.
        """
        found: list[tuple[Result, Answers, Path]] = []
        limit = limit if self._spent < _BUDGET else _FEW_PATHS
        paths = explore(ir.ALWAYS, limit, self._cache, assumed, assume_defaults=False)
        for number, path in enumerate(paths, 1):
            if number == limit:
                return []
            result = ask(path)
            # What is given may say more of the same subjects: not "a" may mean "b".
            subjects = {key[1:2] or key for key in path.steps}
            if all(map(path.holds, given)):
                steps = ((k, one) for k, one in path.steps.items() if (k[1:2] or k) in subjects)
                found.append((result, {key: step.decision for key, step in steps}, path))
            self._spent += len(path.steps)
        return found
