"""The cases of one part of a launch, such as an option or an export, and when each applies.

A launch's variants are a sample of its paths, in which unrelated tests may agree by chance. Here
only the tests that a part rests on are explored, with all their answers, so conditions are exact.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from transpile.model.ir import values as ir
from transpile.model.ir.named_values import NamedValues
from transpile.model.ir.path_search import MOST_PATHS, PathSearch
from transpile.model.ir.path_table import Answers, Explanation, PathTable
from transpile.model.ir.paths import Decision, Path
from transpile.model.job import Job
from transpile.model.launch.irrelevant_tests import conjuncts, unknowns_in
from transpile.model.launch.launch_parts import LaunchParts, Part, Sample, Words
from transpile.model.launch.launches import Launch

Outcome = TypeVar("Outcome", bound=Hashable)
_Roots = Iterable[ir.Piece | ir.Condition]

_MOST_RELATED = 8  # of a guard's conditions, that are explored along with a part
_MOST_COMBINATIONS = 8  # of the choices in one set of parts


class _Cases(NamedTuple):
    table: PathTable
    samples: dict[Sample, int]  # one for each case, with its paths in the table


class LaunchCases:
    """For the variants of one call, or of calls in branches that exclude each other."""

    def __init__(self, job: Job, variants: Sequence[Launch], search: PathSearch) -> None:
        calls = [call for one in variants for call in (one.call, *one.call.ancestors())]
        places = {one.span for call in calls for one in (call, call.context.loop) if one}
        ended = [one.span for one in job.open_loops if not any(map(one.span.contains, places))]
        self.names, self._search = NamedValues(ended), search
        self._cases, self._bearing = cache(self._find_cases), cache(self._find_bearing)
        self._inputs = cache(lambda condition: _inputs_of([condition]))
        parts = {one.call: one for one in variants}
        self.calls = {call: LaunchParts(one, self.names) for call, one in parts.items()}
        self._parts = dict.fromkeys(part for own in self.calls.values() for part in own)

        guards = {
            own: list(filter(search.can_fail, reversed(conjuncts(call.guard))))
            for call, own in self.calls.items()
        }
        first, *others = guards.values()
        shared = [one for one in first if all(one in guard for guard in others)]
        self._shared = list(map(self.names.condition, shared))
        self._unnamed = shared  # the same, down to the tests inside loops
        self._guards = {
            own: [self.names.condition(one) for one in guard if one not in shared]
            for own, guard in guards.items()
        }
        self._assumed = self._assumed_defaults()

        self._variants = [self._sample_of(one) for one in variants]
        self.samples = list(self._variants)  # it grows by the cases that the variants lack
        # A table with this many rows is explored once for all of its parts.
        self._limit = max(MOST_PATHS, 2 * len(variants))
        is_long = len(variants) > MOST_PATHS // 2
        self._whole = self._cases(self._varying(self._parts), False) if is_long else None
        for own in self.calls.values():
            self._add_absent_parts(own)

    def when_run(self) -> list[Explanation]:
        """Conditions that all hold just if one of the calls runs."""
        rivals = ir.any_of(map(ir.all_of, self._guards.values()))
        conditions = list(dict.fromkeys([*self._shared, rivals]))
        for one in conditions[:]:
            later = self._related(conditions[conditions.index(one) + 1 :], [one])
            if later and self._explain_guard(one, later) is None:  # they imply it
                conditions.remove(one)
        found = (self._explain_guard(one, conditions[:at]) for at, one in enumerate(conditions))
        return list(filter(None, found))

    def ways_to(self, variant: Launch) -> list[list[Decision]]:
        """The decisions on each of its paths, less those that change nothing about it."""
        own = self.calls[variant.call]
        bearing = self._bearing(own)
        return [
            [
                one
                for one in path.decisions
                if one.noteworthy and (one.test in bearing or bearing & self._inputs(one.test))
            ]
            for path in variant.paths
        ]

    def explain(
        self, guesses: Iterable[Collection[Part]], outcomes: Callable[[Sample], Collection[Outcome]]
    ) -> dict[Outcome, Explanation | None]:
        """Each outcome that the launch can have, and when. None stands for always.

        `guesses` are ever larger sets of parts. The first that decides the outcomes is used.
        """
        parts: tuple[Part, ...] = ()
        cases = self._whole
        for guess in () if cases else guesses:
            if self._decides(parts := self._varying(guess), outcomes):
                cases = self._cases(parts, False) or self._cases(parts, True)
                break
        if cases:
            inside: dict[Outcome, int] = {}
            for sample, paths in cases.samples.items():
                inside |= {one: inside.get(one, 0) | paths for one in outcomes(sample)}
            return {one: cases.table.explain(paths) for one, paths in inside.items()}
        named = (own.named(part) for own in self.calls.values() for part in parts if part in own)
        rivals = [one for guard in self._guards.values() for one in guard]
        vague = self._unexplained([*_roots(named), *rivals])
        found = [outcomes(sample) for sample in self._variants]
        return {
            one: None if all(one in others for others in found) else vague
            for some in found
            for one in some
        }

    # Guards and defaults

    def _find_bearing(self, own: LaunchParts) -> set[object]:
        guard = filter(self._search.can_fail, conjuncts(own.launch.call.guard))
        roots = [*_roots(own), *guard]
        return _inputs_of(roots) | _tests_in(roots)

    def _assumed_defaults(self) -> set[ir.Test]:
        """The default of `${NAME:-x}` applies, unless a branch depends on the variable."""
        named = (own.named(part) for own in self.calls.values() for part in own)
        guards = [one for guard in (self._shared, *self._guards.values()) for one in guard]
        tests = _tests_in([*_roots(named), *guards])
        tested = _inputs_of(test for test in tests if not test.default)
        return {test for test in tests if test.default and tested.isdisjoint(_inputs_of([test]))}

    def _explain_guard(
        self, condition: ir.Condition, others: Sequence[ir.Condition]
    ) -> Explanation | None:
        for given, assumed in ((self._related(others, [condition]), self._assumed), ([], set())):
            walked = self._search.every_path(lambda path: path.holds(condition), given, assumed)
            if inside := sum(holds << number for number, (holds, _, _) in enumerate(walked)):
                return PathTable([answers for _, answers, _ in walked]).explain(inside)
        return self._unexplained([condition])

    def _related(self, conditions: Sequence[ir.Condition], roots: _Roots) -> list[ir.Condition]:
        inputs = _inputs_of(roots)
        related = [one for one in conditions if not inputs.isdisjoint(self._inputs(one))]
        return related[-_MOST_RELATED:]

    def _unexplained(self, roots: _Roots) -> Explanation:
        tests = sorted(
            _tests_in(roots) - self._assumed, key=lambda test: test.span.start if test.span else 0
        )
        asked = [Decision(test, test.operator, test.operands, True) for test in tests]
        return Explanation(None, None, asked)

    # Cases

    def _varying(self, parts: Collection[Part]) -> tuple[Part, ...]:
        """In the order of the launch, with those from outside it last."""
        some = {one for one in parts if one.text is None or one.when is not ir.ALWAYS}
        outside = sorted(some - self._parts.keys(), key=str)
        return (*(one for one in self._parts if one in some), *outside)

    def _own(self, own: LaunchParts, parts: Sequence[Part]) -> list[Part]:
        """Less those of the rival calls."""
        return [part for part in parts if part in own or part not in self._parts]

    def _case_of(self, sample: Sample, parts: Sequence[Part]) -> object:
        return _case(sample.parts, sample.words_of(self._own(sample.parts, parts)))

    def _decides(self, parts: Sequence[Part], outcomes: Callable[[Sample], object]) -> bool:
        seen: dict[object, object] = {}
        return all(
            seen.setdefault(self._case_of(one, parts), outcomes(one)) == outcomes(one)
            for one in self._variants
        )

    def _find_cases(self, parts: tuple[Part, ...], every_choice: bool) -> _Cases | None:
        """None if there are too many. With `every_choice`, values give way to their names."""
        table: list[Answers] = []
        paths: dict[object, int] = {}
        first: dict[object, tuple[LaunchParts, Path, dict[Part, Words]]] = {}
        for own in self.calls.values():
            mine = self._own(own, parts)
            walked = self._walk_call(own, mine, every_choice)
            distinct = {_case(own, words) for words, _, _ in walked}
            most = max(_MOST_COMBINATIONS, _alternatives_in(mine))
            if not walked or (len(distinct) > most and not every_choice):
                return None
            for words, answers, path in walked:
                case = _case(own, words)
                first.setdefault(case, (own, path, dict(zip(mine, words, strict=True))))
                paths[case] = paths.get(case, 0) | 1 << len(table)
                table.append(answers)
        known = {self._case_of(one, parts): one for one in reversed(self.samples)}
        samples = {known.get(case) or self._add_sample(*first[case]): paths[case] for case in paths}
        return _Cases(PathTable(table), samples)

    def _walk_call(
        self, own: LaunchParts, parts: Sequence[Part], every_choice: bool
    ) -> list[tuple[tuple[Words, ...], Answers, Path]]:
        named = [own.named(part, every_choice) if part in own else part for part in parts]
        guard = self._guards[own]

        def ask(path: Path) -> tuple[Words, ...] | None:
            words = tuple(path.fields([part]) for part in named)
            return words if all(map(path.holds, guard)) else None

        tests = _tests_in(_roots(named))
        related = self._related(self._shared, [*tests, *guard])
        # What is too large to explore as well still rules out cases that cannot occur.
        checked = self._related(self._unnamed, [one for one in tests if self.names.loop_of(one)])
        walked = self._search.every_path(ask, related, self._assumed, self._limit)
        if related and not walked:
            walked = self._search.every_path(ask, (), self._assumed, self._limit)
            checked += related
        return [
            (words, answers, path)
            for words, answers, path in walked
            if words is not None and all(self._search.allows(path, one) for one in checked)
        ]

    # Samples

    def _sample_of(self, variant: Launch) -> Sample:
        own, path = self.calls[variant.call], variant.paths[0]
        return Sample(own, path, {part: path.fields([part]) for part in own})

    def _add_sample(self, own: LaunchParts, path: Path, settled: dict[Part, Words]) -> Sample:
        path.holds(ir.all_of(self._shared), must=True)
        rest = {part: path.fields([own.named(part)]) for part in own if part not in settled}
        self.samples.append(Sample(own, path, rest | settled))
        return self.samples[-1]

    def _add_absent_parts(self, own: LaunchParts) -> None:
        """A word that needs several tests to agree may be in no variant."""
        for part in own:
            samples = (one for one in self.samples if one.parts is own)
            if part.when is not ir.ALWAYS and not any(one.words_of([part])[0] for one in samples):
                self._cases((part,), False)


def _case(own: LaunchParts, words: Sequence[Words]) -> object:
    return own, *(tuple(map(str, some)) for some in words)


def _alternatives_in(parts: Sequence[Part]) -> int:
    """How many cases there are if the parts are a table, and not a product of several."""
    choices = sum(isinstance(one, ir.Choice) for part in parts for one in ir.pieces(part.value))
    return 1 + choices + sum(part.when is not ir.ALWAYS for part in parts)


def _roots(parts: Iterable[Part]) -> list[ir.Piece | ir.Condition]:
    return [one for part in parts for one in (part.when, *part.value)]


def _tests_in(roots: _Roots) -> set[ir.Test]:
    return {one for one in unknowns_in(roots) if isinstance(one, ir.Test)}


def _inputs_of(roots: _Roots) -> set[object]:
    """The symbols that something rests on, and the questions that have none."""
    found: set[object] = set()
    for one in unknowns_in(roots):
        if isinstance(one, ir.Symbol):
            found.add(one.key)
        elif isinstance(one, ir.Test) and not one.operands:
            found.add(one)
        elif (
            isinstance(one, ir.Test)
            and len(one.operands) == 1
            and not any(ir.symbols(*one.operands))
        ):
            found.add((one.operator, ir.render(*one.operands)))  # a test of a file
    return found
