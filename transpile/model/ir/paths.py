"""Walks the paths through a script's branches, for one command at a time."""

import functools
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from transpile.model.ir import known_starts, operations, path_cache
from transpile.model.ir import values as ir
from transpile.model.ir.path_cache import identity

MAX_PATHS = 32
_MAX_EXTRA_PATHS = 400

_WORDING = {
    "=": ("is", "is not"),
    "match": ("matches", "does not match"),
    "=~": ("matches", "does not match"),
    "<": ("sorts before", "does not sort before"),
    ">": ("sorts after", "does not sort after"),
    "-eq": ("is", "is not"),
    "-lt": ("is below", "is at least"),
    "-gt": ("is above", "is at most"),
    "unset": ("is unset", "is set"),
    "-e": ("exists", "does not exist"),
    "-f": ("is a file", "is not a file"),
    "-d": ("is a folder", "is not a folder"),
}
_OPPOSITES = {"-ne": "-eq", "-ge": "-lt", "-le": "-gt"}

_Key = tuple[object, ...]


@dataclass(slots=True, eq=False)
class _AnswerChain:
    """What a path has found out about one subject. Paths share the start of this linked list."""

    operator: str
    text: str
    holds: bool
    earlier: "_AnswerChain | None"

    def __iter__(self) -> Iterator[tuple[str, str, bool]]:
        link: _AnswerChain | None = self
        while link:
            yield link.operator, link.text, link.holds
            link = link.earlier


@dataclass(frozen=True, slots=True)
class Decision:
    """What a path assumes. Of the numeric operators, only -eq, -lt and -gt occur."""

    test: ir.Test
    operator: str
    operands: tuple[ir.Value, ...]  # with no choices left
    holds: bool
    implied: bool = False  # a later decision says all of this

    @property
    def noteworthy(self) -> bool:
        return not self.implied and not (self.test.default and self.holds)

    def __str__(self) -> str:
        if self.operator == "?":
            return self.test.wording[not self.holds]
        subject, *others = map(ir.render, self.operands)
        other = "".join(others)
        if self.operator not in _WORDING:
            words = [subject, self.operator, other] if others else [self.operator, subject]
            return f"[ {' '.join(words)} ] is {'true' if self.holds else 'false'}"
        operator = self.operator
        if operator == "=" and _is_open_pattern(self.operands[1]):
            operator = "match"
        elif operator == "=":
            other = f'"{other}"' if other else "empty"
        return f"{subject} {_WORDING[operator][not self.holds]} {other}".rstrip()


def _is_open_pattern(value: ir.Value) -> bool:
    """As in `[[ $list == *$name* ]]`, which the analysis takes for a comparison."""
    return ir.constant(value) is None and "*" in ir.with_holes(value, "")


def conditions_of(decisions: Iterable[Decision]) -> tuple[str, ...]:
    """The noteworthy ones, in words."""
    return tuple(str(one) for one in decisions if one.noteworthy)


class _Question:
    """A test with the operands that it has on some path."""

    def __init__(self, test: ir.Test, operands: tuple[ir.Value, ...], decide: bool = True) -> None:
        self.operator = operator = _OPPOSITES.get(test.operator, test.operator)
        self.flipped = operator != test.operator
        if operator in ("=", "-eq") and ir.constant(operands[0]) is not None:
            operands = operands[::-1]
        texts = [text for operand in operands if (text := ir.constant(operand)) is not None]
        self.known: bool | None = None
        if decide and operands and len(texts) == len(operands):
            self.known = operations.decide(test.operator, texts)
            if operator == "unset" and self.known is None:  # empty, but is it unset?
                self.known = True
        elif decide and operands:
            self.known = known_starts.answer(operator, operands)
        self.key: _Key = (operator, *map(identity, operands)) if operands else (test,)
        self.subject = self.key[1] if operands else None
        self.other = ir.constant(operands[1]) if len(operands) == 2 else None
        self.decisions = (
            Decision(test, operator, operands, False),
            Decision(test, operator, operands, True),
        )


class PathCache:
    """What one path has worked out for the others. It may serve all calls of a job."""

    def __init__(self) -> None:
        self.questions = functools.cache(_Question)
        self.chains = functools.cache(_AnswerChain)
        self.entailed = functools.cache(entailed)
        self.arms = functools.cache(path_cache.arm)
        self.applied = functools.cache(path_cache.applied)
        self.known_as = functools.cache(path_cache.known_as)
        self.groups = functools.cache(path_cache.groups)
        self.words = functools.cache(path_cache.words)


@dataclass(slots=True)
class _Answer:
    key: _Key
    decision: Decision
    open: bool  # the other answer is worth trying


class Path:
    """Answers each test as it comes up, in keeping with the answers given so far."""

    def __init__(
        self,
        preset: dict[_Key, bool],
        seen: set[tuple[_Key, bool]] | None,
        cache: PathCache | None = None,
        assume_defaults: bool = True,
    ) -> None:
        self._assume_defaults = assume_defaults
        self.steps: dict[_Key, _Answer] = {}
        self._preset = preset
        self._seen = seen  # if given, answers that are not in it are preferred
        self._cache = cache or PathCache()
        self._bound: dict[object, str] = {}  # by subject, where it has been found equal to text
        self._about: dict[object, _AnswerChain] = {}
        self._defaults: dict[object, list[_Answer]] = {}  # by subject
        self._answers: dict[ir.Condition, bool] = {}
        self._assumed: set[ir.Condition] = set()  # defaults that were answered outside any test
        self._left_open: set[object] = set()  # the subjects that the last words hold unbound
        self._in_test = 0

    @property
    def decisions(self) -> tuple[Decision, ...]:
        found = []
        for step in self.steps.values():
            one = step.decision
            settles = one.holds and one.operator in ("=", "-eq")
            if not settles and one.operands and step.key[1] in self._bound:
                one = Decision(one.test, one.operator, one.operands, one.holds, True)
            found.append(one)
        return tuple(found)

    def replayed(self) -> "Path":
        """One with the same answers. A path records each further decision that it is asked for."""
        return Path({key: step.decision.holds for key, step in self.steps.items()}, None)

    def holds(self, condition: ir.Condition, want: bool = True, must: bool = False) -> bool:
        """`want` is the answer to try first; with `must`, the other one is of no use."""
        answer = self._answers.get(condition)
        if answer is not None and not (self._in_test and condition in self._assumed):
            return answer
        if type(condition) is ir.Test:
            answer = self._test(condition, want, must)
        elif type(condition) is ir.Not:
            known = self._answers.get(operand := condition.operand)
            if known is None or (self._in_test and operand in self._assumed):
                known = self.holds(operand, not want, must)
            answer = not known
        else:
            answer = every = type(condition) is ir.AllOf
            answers, operands = self._answers, condition.operands
            if (
                not every
                and operands
                and type(operands[0]) is ir.AnyOf
                and operands[0] not in answers
            ):
                self._answer_inside_out(operands[0], want, must and not want)
            for operand in operands:
                known = answers.get(operand)
                if known is None or (self._in_test and operand in self._assumed):
                    needed = must and (want == every or operand is operands[-1])
                    known = self.holds(operand, want, needed)
                if known != every:
                    answer = not every
                    break
        self._answers[condition] = answer
        return answer

    def _answer_inside_out(self, condition: ir.Condition, want: bool, must: bool) -> None:
        """Joining a long list nests AnyOf deeper than Python can recurse: start innermost."""
        chain = []
        while type(condition) is ir.AnyOf and condition.operands and condition not in self._answers:
            chain.append(condition)
            condition = condition.operands[0]
        for link in reversed(chain):
            self.holds(link, want, must)

    def _test(self, test: ir.Test, want: bool, must: bool) -> bool:
        assumed = test.default and self._assume_defaults and not self._in_test
        if assumed:
            self._assumed.add(test)
        elif test.default:
            self._assumed.discard(test)
        self._in_test += not assumed
        operands = tuple(map(self.resolve, test.operands))
        self._in_test -= not assumed
        question = self._cache.questions(test, operands)
        if question.known and question.operator == "unset":
            return self._answer(_Question(test, test.operands, decide=False), want, True)
        if question.known is not None:
            return question.known
        want = True if test.default and not must else want != question.flipped
        return self._answer(question, want, not assumed and not must) != question.flipped

    def _answer(self, question: _Question, want: bool, is_open: bool) -> bool:
        key = question.key
        if step := self.steps.get(key):
            return step.decision.holds
        operator, subject, other = question.operator, question.subject, question.other
        earlier = self._about.get(subject)
        if earlier and other is not None:
            if (answer := self._cache.entailed(earlier, operator, other)) is not None:
                return answer
        if is_open and self._seen is not None and (key, want) in self._seen:
            want = want if (key, not want) in self._seen else not want
        holds = self._preset.get(key, want)
        decision = question.decisions[holds]
        step = self.steps[key] = _Answer(key, decision, is_open)
        if other is not None:
            self._about[subject] = self._cache.chains(operator, other, holds, earlier)
        if decision.test.default and (operator == "unset" or (operator == "=" and other == "")):
            self._defaults.setdefault(subject, []).append(step)
        if holds and operator == "unset":
            self._bound[subject] = ""
        elif holds and other is not None and operator in ("=", "-eq"):
            self._bound[subject] = other
        return holds

    def resolve(self, value: ir.Value) -> ir.Value:
        """The value on this path: it has no choices, and operations are folded if they can be."""
        for piece in value:
            if type(piece) is ir.Symbol:
                key = ((piece.key,),)
                if self._in_test and key not in self._bound and key not in self._defaults:
                    continue
            if type(piece) is not ir.Text:
                result: list[ir.Piece] = []
                self._resolve(value, result, [])
                return tuple(result)
        return value

    def _resolve(self, value: ir.Value, result: list[ir.Piece], unsplit: list[int]) -> None:
        """Add the pieces to `result`; `unsplit` gains the places of text yet to be split."""
        pending = [*reversed(value)]
        while pending:
            piece = pending.pop()
            if type(piece) is ir.Text:
                result.append(piece)
                continue
            if type(piece) is ir.Choice:
                answer = self._answers.get(piece.condition)
                if answer is None or (self._in_test and piece.condition in self._assumed):
                    answer = self.holds(piece.condition)
                pending += self._cache.arms(piece, answer)
                continue
            settled: ir.Piece = piece
            if type(piece) is ir.Symbol:
                key: object = ((piece.key,),)
            else:
                settled, key = self._cache.applied(piece, tuple(map(self.resolve, piece.operands)))
            if key is not None:
                if self._in_test:
                    # A branch depends on it, so its default may no longer be taken for granted.
                    for step in self._defaults.get(key, ()):
                        step.open = True
                if (text := self._bound.get(key)) is not None:
                    settled = self._cache.known_as(settled, text)
                elif not self._in_test:
                    self._left_open.add(key)
            if piece.split and type(settled) is ir.Text:
                unsplit.append(len(result))
            result.append(settled)

    def fields(self, fields: Sequence[ir.Field]) -> tuple[ir.Field, ...]:
        """The words that are there on this path."""
        self._left_open.clear()
        words: list[ir.Field] = []
        answers, cache = self._answers, self._cache
        for group in cache.groups(tuple(fields)):
            if group.when is not ir.ALWAYS:
                known = answers.get(group.when)
                if not (self.holds(group.when) if known is None else known):
                    continue
            if group.words is not None and self._bound.keys().isdisjoint(group.symbols):
                words += group.words
                self._left_open |= group.symbols
                continue
            for field in group.fields:
                if field.text and field.when is ir.ALWAYS and len(field.value) == 1:
                    words.append(field)
                    continue
                resolved: list[ir.Piece] = []
                unsplit: list[int] = []
                self._resolve(field.value, resolved, unsplit)
                words += cache.words(field, tuple(resolved), tuple(unsplit))
        # An earlier word may hold a symbol whose text a later word's choice has settled.
        return tuple(words) if self._left_open.isdisjoint(self._bound) else self.fields(fields)


def entailed(known: Iterable[tuple[str, str, bool]], operator: str, other: str) -> bool | None:
    """The answer to a test, if earlier decisions about its subject leave only one."""

    def possible(candidate: str) -> bool:
        return all(
            operations.decide(sign, (candidate, text)) in (None, holds)
            for sign, text, holds in known
        )

    if operator in ("=", "-eq"):
        return None if possible(other) else False
    if operator == "match":
        matched = (text for sign, text, holds in known if holds and sign == "match")
        return False if any(known_starts.exclude(text, other) for text in matched) else None
    if operator not in ("-lt", "-gt") or any(sign in ("match", "=~") for sign, _, _ in known):
        return None
    texts = [other, *(text for _, text, _ in known)]
    limits = [limit for text in texts if (limit := operations.decimal(text)) is not None]
    near = {str(limit + step) for limit in limits for step in (-1, 0, 1)}
    answers = {operations.decide(operator, (text, other)) for text in near if possible(text)}
    return answers.pop() if len(answers) == 1 else None


def explore(
    guard: ir.Condition,
    limit: int = MAX_PATHS,
    cache: PathCache | None = None,
    irrelevant: Collection[ir.Test] = (),
    assume_defaults: bool = True,
) -> Iterator[Path]:
    """Paths on which the guard holds.

    The caller asks each path about what it cares for before it takes the next, and those questions
    decide which others there are. Up to `limit`, every combination of answers comes. After that
    only paths come that give some test an answer that it has not had. An `irrelevant` test
    gets another answer only while the guard does not hold. With `assume_defaults`, the default
    of `${NAME:-x}` applies unless a branch depends on it.
    """
    cache = cache or PathCache()
    seen: set[tuple[_Key, bool]] = set()
    # Each is a path, and the step at which to answer otherwise.
    untried: deque[tuple[list[_Answer], int]] = deque([([], -1)])
    found = tried = 0
    while untried and tried < limit + _MAX_EXTRA_PATHS:
        capped = found >= limit or tried >= 4 * limit
        # The earliest turn leaves the most later tests free to get a new answer too.
        steps, turn = untried.popleft() if capped else untried.pop()
        if capped and steps and (steps[turn].key, not steps[turn].decision.holds) in seen:
            continue
        preset = {step.key: step.decision.holds for step in steps[: turn + 1]}
        if steps:
            preset[steps[turn].key] ^= True
        path = Path(preset, seen if capped else None, cache, assume_defaults)
        tried += 1
        if reached := path.holds(guard, must=True):
            found += 1
            yield path
            seen.update([(step.key, step.decision.holds) for step in path.steps.values()])
        taken = list(path.steps.values())
        settled = irrelevant if reached else ()
        # A step within the preset is new if it was an assumed default that now matters.
        assumed = {step.key for step in steps[:turn] if not step.open}
        for index, step in enumerate(taken):
            if (
                step.open
                and step.decision.test not in settled
                and (
                    step.key not in preset
                    or (step.decision.test.default and step.decision.holds and step.key in assumed)
                )
            ):
                untried.append((taken, index))
