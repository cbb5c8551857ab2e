"""Finds inputs that lead down each path of the job model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from transpile.model.ir import operations
from transpile.model.ir.paths import Decision, explore
from transpile.model.ir.values import Condition, Operation, Origin, Symbol, Text, Value, only_piece
from transpile.model.job import Job

# By name: a variable, an argument's number, "#" for their count, or OUTPUT. None leaves it unset.
InputValues = dict[str, str | None]
OUTPUT = "<output>"
_MOST_CALLS = 200
_FROM_OUTSIDE = (Origin.ARGUMENT, Origin.ENVIRONMENT, Origin.SOURCED)
_KEEP_THE_VALUE = ("arith", ",,", "^^")


def inputs_for(guard: Condition, typical: Mapping[str, str]) -> InputValues:
    """Inputs under which the guard holds, as far as they can be worked out."""
    for path in islice(explore(guard, 4), 4):
        if (chosen := _solve(path.decisions, typical)) is not None:
            return chosen
    return {}


def branch_inputs(job: Job, typical: Mapping[str, str]) -> Iterator[InputValues]:
    """For each branch, each command with a condition of its own, and each value tested for."""
    calls = job.calls[:_MOST_CALLS]
    guards = [guard for _, guard in job.branches]
    guards += [item.guard for item in calls] + [item.guard for item in job.writes]
    for guard in dict.fromkeys(guards):
        yield inputs_for(guard, typical)
    for given in job.inputs:
        for text in [*given.tested_against, *map(pattern_example, given.patterns)]:
            if given.name.isidentifier() or given.name.isdigit():
                yield {given.name: text}
    # Rows of associative arrays are choices in a value, not branches.
    for call in [call for call in calls if not call.builtin][-3:]:
        for variant in call.variants(4):
            noteworthy = [decision for decision in variant.decisions if decision.noteworthy]
            yield _solve(noteworthy, typical) or {}


def pattern_example(pattern: str) -> str:
    """Some text that a shell pattern is likely to match."""
    pattern = re.sub(r"[@+*?]\(([^|)]*)[^)]*\)", r"\1", pattern)
    pattern = re.sub(r"\[([^]])[^]]*\]", r"\1", pattern)
    return pattern.replace("*", "").replace("?", "1").replace("\\", "")


def regex_example(regex: str) -> str:
    regex = re.sub(r"\(([^|)]*)[^)]*\)", r"\1", regex).split("|")[0]
    return pattern_example(re.sub(r"\.\*|[\^$+?*]|\{.*?\}", "", regex))


def _input_name(value: Value) -> str | None:
    piece = only_piece(value)
    if isinstance(piece, Operation) and piece.operator in _KEEP_THE_VALUE:
        return _input_name(piece.operands[0])
    if not isinstance(piece, Symbol):
        return None
    if piece.origin is Origin.OUTPUT:
        return OUTPUT
    return piece.name if piece.origin in _FROM_OUTSIDE and piece.name not in "@*" else None


def _text(value: Value, known: Mapping[str, str | None]) -> str | None:
    text = ""
    for piece in value:
        if isinstance(piece, Text):
            text += piece.text
        elif (name := _input_name((piece,))) in known:
            text += known[name or ""] or ""
        else:
            return None
    return text


def _solve(decisions: Sequence[Decision], typical: Mapping[str, str]) -> InputValues | None:
    """Tries the values that each input is compared with, and their neighbours."""
    about: dict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        if decision.operands and (name := _input_name(decision.operands[0])):
            about[name].append(decision)
    chosen: InputValues = {}
    for name, own in about.items():
        others = [_text(decision.operands[-1], {**typical, **chosen}) for decision in own]
        candidates: list[str | None] = [typical.get(name)]
        for decision, other in zip(own, others, strict=True):
            if other is not None and len(decision.operands) == 2:
                candidates += [other, pattern_example(other), regex_example(other)]
                if (number := operations.decimal(other)) is not None:
                    candidates += [str(number + 1), str(number - 1)]
        for candidate in [*candidates, "7", None, "other", ""]:
            if all(_allows(d, candidate, other) for d, other in zip(own, others, strict=True)):
                chosen[name] = candidate
                break
        else:
            return None
    return chosen


def _allows(decision: Decision, candidate: str | None, other: str | None) -> bool:
    if decision.operator == "unset":
        return (candidate is None) == decision.holds
    if other is None or len(decision.operands) != 2:
        return True
    is_number = (candidate or "").lstrip("-").isdigit()
    if decision.operator in operations.NUMERIC_TESTS and not is_number:
        return False
    answer = operations.decide(decision.operator, (candidate or "", other))
    if answer is None and decision.operator == "=~":
        answer = candidate == regex_example(other)
    return answer in (None, decision.holds)
