"""Walks the paths through a script's branches, for one command at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from transpile.model import operations
from transpile.model.fields import cut_up, split
from transpile.model.shapes import through
from transpile.model.values import (
    ALWAYS,
    AllOf,
    Choice,
    Condition,
    Field,
    Not,
    Operation,
    Piece,
    Symbol,
    Test,
    Text,
    Value,
    constant,
    render,
)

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


@dataclass(frozen=True, slots=True)
class Decision:
    """What a path assumes. Of the numeric operators, only -eq, -lt and -gt occur."""

    test: Test
    operator: str
    operands: tuple[Value, ...]  # with no choices left
    holds: bool
    implied: bool = False  # a later decision says all of this

    @property
    def noteworthy(self) -> bool:
        return not self.implied and not (self.test.default and self.holds)

    def __str__(self) -> str:
        if self.operator == "?":
            return self.test.wording[not self.holds]
        subject, *others = map(render, self.operands)
        other = "".join(others)
        if self.operator not in _WORDING:
            words = [subject, self.operator, other] if others else [self.operator, subject]
            return f"[ {' '.join(words)} ] is {'true' if self.holds else 'false'}"
        if self.operator == "=":
            other = f'"{other}"' if other else "empty"
        return f"{subject} {_WORDING[self.operator][not self.holds]} {other}".rstrip()


@dataclass(slots=True)
class _Step:
    key: _Key
    decision: Decision
    open: bool  # the other answer is worth trying


class Path:
    """Answers each test as it comes up, in keeping with the answers given so far."""

    def __init__(self, preset: dict[_Key, bool], seen: set[tuple[_Key, bool]] | None) -> None:
        self.steps: dict[_Key, _Step] = {}
        self._preset = preset
        self._seen = seen  # if given, answers that are not in it are preferred
        self._bound: dict[object, str] = {}  # by subject, where it has been found equal to text
        self._about: dict[object, list[Decision]] = {}
        self._answers: dict[Condition, bool] = {}
        self._assumed: set[Condition] = set()  # defaults that were answered outside any test
        self._in_test = 0

    @property
    def decisions(self) -> tuple[Decision, ...]:
        found = []
        for step in self.steps.values():
            decision = step.decision
            settles = decision.holds and decision.operator in ("=", "-eq")
            if not settles and decision.operands and _key(decision.operands[0]) in self._bound:
                decision = replace(decision, implied=True)
            found.append(decision)
        return tuple(found)

    def holds(self, condition: Condition, want: bool = True, must: bool = False) -> bool:
        """`want` is the answer to try first; with `must`, the other one is of no use."""
        answer = self._answers.get(condition)
        if answer is not None and not (self._in_test and condition in self._assumed):
            return answer
        if isinstance(condition, Test):
            answer = self._test(condition, want, must)
        elif isinstance(condition, Not):
            answer = not self.holds(condition.operand, not want, must)
        else:
            every = isinstance(condition, AllOf)
            answer, last = every, condition.operands[-1:]
            for operand in condition.operands:
                needed = must and (want == every or operand in last)
                if self.holds(operand, want, needed) != every:
                    answer = not every
                    break
        self._answers[condition] = answer
        return answer

    def _test(self, test: Test, want: bool, must: bool) -> bool:
        assumed = test.default and not self._in_test
        (self._assumed.add if assumed else self._assumed.discard)(test)
        self._in_test += not assumed
        operands = tuple([self.resolve(operand) for operand in test.operands])
        self._in_test -= not assumed
        operator = _OPPOSITES.get(test.operator, test.operator)
        flipped = operator != test.operator
        if operator in ("=", "-eq") and constant(operands[0]) is not None:
            operands = operands[::-1]
        texts = [text for operand in operands if (text := constant(operand)) is not None]
        if operands and len(texts) == len(operands):
            if test.operator == "unset":
                return not texts[0] and self._answer(test, operator, test.operands, want, True)
            known = operations.decide(test.operator, texts)
            if known is not None:
                return known
        want = True if test.default and not must else want != flipped
        return self._answer(test, operator, operands, want, not assumed and not must) != flipped

    def _answer(
        self, test: Test, operator: str, operands: tuple[Value, ...], want: bool, is_open: bool
    ) -> bool:
        key: _Key = (operator, *map(_key, operands)) if operands else (test,)
        if step := self.steps.get(key):
            return step.decision.holds
        subject = key[1] if operands else None
        other = constant(operands[1]) if len(operands) == 2 else None
        earlier = self._about.setdefault(subject, [])
        if other is not None and (entailed := _entailed(earlier, operator, other)) is not None:
            return entailed
        if is_open and self._seen is not None and (key, want) in self._seen:
            want = want if (key, not want) in self._seen else not want
        decision = Decision(test, operator, operands, self._preset.get(key, want))
        self.steps[key] = _Step(key, decision, is_open)
        if operands:
            earlier.append(decision)
        if decision.holds and operator == "unset":
            self._bound[subject] = ""
        elif decision.holds and other is not None and operator in ("=", "-eq"):
            self._bound[subject] = other
        return decision.holds

    def resolve(self, value: Value) -> Value:
        """The value on this path: it has no choices, and operations are folded if they can be."""
        return tuple(piece for piece, _ in self._resolve(value))

    def _resolve(self, value: Value) -> list[tuple[Piece, bool]]:
        """Each piece, and whether it is text that still has to be split."""
        result: list[tuple[Piece, bool]] = []
        pending = list(reversed(value))
        while pending:
            piece = pending.pop()
            if isinstance(piece, Text):
                result.append((piece, False))
            elif isinstance(piece, Choice):
                arm = piece.then if self.holds(piece.condition) else piece.otherwise
                pending += reversed(through(arm, piece.via))
            else:
                settled = self._settle(piece)
                result.append((settled, piece.split and isinstance(settled, Text)))
        return result

    def _settle(self, piece: Symbol | Operation) -> Piece:
        if isinstance(piece, Operation):
            operands = tuple([self.resolve(operand) for operand in piece.operands])
            (result,) = through(operations.apply(piece.operator, operands, piece.span), piece.via)
            if not isinstance(result, Operation):
                return result
            result.split = piece.split
            piece = result
        key = _key((piece,))
        if self._in_test:
            # A branch depends on it, so its default may no longer be taken for granted.
            for question in (("=", key, ""), ("unset", key)):
                if (step := self.steps.get(question)) and step.decision.test.default:
                    step.open = True
        text = self._bound.get(key)
        return piece if text is None else Text(text, None, piece.via)

    def fields(self, fields: Sequence[Field]) -> tuple[Field, ...]:
        """The words that are there on this path."""
        bound = len(self._bound)
        words: list[Field] = []
        answers = self._answers
        for field in fields:
            when = field.when
            if when is not ALWAYS:
                known = answers.get(when)
                if not (self.holds(when) if known is None else known):
                    continue
            value = field.value
            if value and all([type(piece) is Text and piece.text for piece in value]):
                # Most words are plain text, the same on every path.
                words.append(field if when is ALWAYS else _with(field, value, ALWAYS))
                continue
            resolved = self._resolve(value)
            if len(resolved) == 1 and not resolved[0][1]:
                words.append(_with(field, (resolved[0][0],), ALWAYS))
                continue
            stream = [
                item
                for piece, unsplit in resolved
                for item in (split((piece,)) if unsplit else (piece,))
            ]
            for word in cut_up(stream, field.word):
                value = tuple(p for p in word.value if not isinstance(p, Text) or p.text)
                words.append(_with(field, value or word.value[:1], word.when))
        # An earlier word may hold a symbol whose text a later word's choice has settled.
        return tuple(words) if len(self._bound) == bound else self.fields(fields)


def _with(field: Field, value: Value, when: Condition) -> Field:
    return Field(value, when, field.word, field.many, field.glob, field.key)


def _key(value: Value) -> object:
    """Equal for values that must be equal."""
    text = constant(value)
    if text is not None:
        return text
    parts: list[object] = []
    for piece in value:
        if isinstance(piece, Symbol):
            parts.append((piece.key,))
        elif isinstance(piece, Operation):
            same = piece.operator == "arith"
            keys = tuple(map(_key, piece.operands))
            parts += keys[0] if same and isinstance(keys[0], tuple) else [(piece.operator, keys)]
        elif isinstance(piece, Choice):
            parts.append(piece)
        elif piece.text:
            parts.append(piece.text)
    return tuple(parts)


def _entailed(earlier: list[Decision], operator: str, other: str) -> bool | None:
    """The answer to a test, if earlier decisions about its subject leave only one."""
    known = [
        (decision, text)
        for decision in earlier
        if len(decision.operands) == 2 and (text := constant(decision.operands[1])) is not None
    ]

    def possible(candidate: str) -> bool:
        return all(
            operations.decide(decision.operator, (candidate, text)) in (None, decision.holds)
            for decision, text in known
        )

    if operator in ("=", "-eq"):
        return None if possible(other) else False
    if operator not in ("-lt", "-gt") or any(d.operator in ("match", "=~") for d, _ in known):
        return None
    texts = [other, *(text for _, text in known)]
    limits = [limit for text in texts if (limit := operations.decimal(text)) is not None]
    near = {str(limit + step) for limit in limits for step in (-1, 0, 1)}
    answers = {operations.decide(operator, (text, other)) for text in near if possible(text)}
    return answers.pop() if len(answers) == 1 else None


def explore(guard: Condition, limit: int = MAX_PATHS) -> Iterator[Path]:
    """Paths on which the guard holds.

    The caller asks each path about what it cares for before it takes the next, and those questions
    decide which others there are. Up to `limit`, every combination of answers comes. After that
    only paths come that give some test an answer that it has not had.
    """
    seen: set[tuple[_Key, bool]] = set()
    # Each is a path, and the step at which to answer otherwise.
    untried: deque[tuple[list[_Step], int]] = deque([([], -1)])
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
        path = Path(preset, seen if capped else None)
        tried += 1
        if path.holds(guard, must=True):
            found += 1
            yield path
            seen.update((step.key, step.decision.holds) for step in path.steps.values())
        taken = list(path.steps.values())
        # A step within the preset is new if it was an assumed default that now matters.
        assumed = {step.key for step in steps[:turn] if not step.open}
        for index, step in enumerate(taken):
            newly_open = step.key in assumed and step.decision.test.default and step.decision.holds
            if step.open and (step.key not in preset or newly_open):
                untried.append((taken, index))
