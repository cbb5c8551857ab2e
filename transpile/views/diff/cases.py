"""The outcomes that something has on the paths through a script, each with its condition."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from transpile.model.ir import values as ir
from transpile.model.ir.paths import Decision, Path, PathCache, explore

EMPTY = "''"
_MOST_PATHS = 128
_MOST_GIVEN_PATHS = 24


class Premise(NamedTuple):
    """A decision in words."""

    text: str
    subject: str = ""  # what is compared with known text, if that is the question
    holds: bool = True
    other: str = ""  # that text


Outcome = str | None  # None: it is absent
Premises = frozenset[Premise]  # all of which hold
Cases = dict[Outcome, list[Premises]]
_Tree = frozenset[tuple[Premises, Outcome]]


def find_cases(
    outcome_on: Callable[[Path], Outcome],
    given: ir.Condition,
    premise_of: Callable[[Decision], Premise],
    cache: PathCache,
) -> Cases | None:
    """The outcomes that can occur while `given` holds. None if there are too many paths."""
    found: dict[tuple[bool, ...], tuple[tuple[Decision, ...], Outcome]] = {}
    reached: list[Premises] = []
    paths = explore(ir.ALWAYS, _MOST_PATHS, cache, assume_defaults=False)
    for count, path in enumerate(paths, 1):
        if count == _MOST_PATHS:
            return None
        outcome = outcome_on(path)
        decisions = path.decisions
        if path.holds(given):
            found[tuple(one.holds for one in decisions)] = decisions, outcome
            reached.append(frozenset(map(premise_of, filter(_is_equality, path.decisions))))
    leaves = [([*map(premise_of, made)], answers, one) for answers, (made, one) in found.items()]
    tree = [
        (_essential(narrow), outcome)
        for premises, outcome in _pruned(leaves, 0)
        for narrow in _narrowed(premises, reached)
    ]
    shared = frozenset.intersection(*(premises for premises, _ in tree)) if tree else frozenset()
    cases: Cases = {}
    for premises, outcome in tree:
        cases.setdefault(outcome, []).append(premises - shared)
    return {outcome: _merged(alternatives) for outcome, alternatives in cases.items()}


def _merged(alternatives: list[Premises]) -> list[Premises]:
    """`X is "a"`, or `X is not "a", "b"`, comes to `X is not "b"`."""
    left = sorted(set(alternatives), key=sorted)
    for one in list(left):
        for premise in sorted(one):
            rest = one - {premise}
            for other in left if premise.subject and premise.holds and one in left else ():
                about = {p for p in other if p.subject == premise.subject}
                denial = {p for p in about if not p.holds and p.other == premise.other}
                if denial and other - about == rest:
                    left = [*(p for p in left if p not in (one, other)), other - denial]
                    break
    return left


def _pruned(leaves: Sequence[tuple[list[Premise], tuple[bool, ...], Outcome]], depth: int) -> _Tree:
    """The paths without the questions whose answer changes nothing."""
    if len({outcome for _, _, outcome in leaves}) < 2:
        return frozenset((frozenset(), outcome) for _, _, outcome in leaves)
    sides = [[one for one in leaves if one[1][depth] is answer] for answer in (True, False)]
    trees = [_pruned(side, depth + 1) for side in sides]
    if trees[0] == trees[1]:
        return trees[0]
    return frozenset(
        (premises | {side[0][0][depth]}, outcome)
        for side, tree in zip(sides, trees, strict=True)
        for premises, outcome in tree
    )


def is_simple(condition: ir.Condition, cache: PathCache) -> bool:
    """Are there few enough ways through it to take each with every path of a value?"""
    for count, path in enumerate(explore(ir.ALWAYS, _MOST_PATHS, cache, assume_defaults=False)):
        if count == _MOST_GIVEN_PATHS:
            return False
        path.holds(condition)
    return True


def _is_equality(decision: Decision) -> bool:
    return decision.operator in ("=", "-eq")


def _narrowed(premises: Premises, reached: Sequence[Premises]) -> list[Premises]:
    """If the script exits unless $1 is "a" or "b", then `is not "a"` is better put as `is "b"`."""
    for subject in sorted({one.subject for one in _essential(premises) if not one.holds} - {""}):
        denied = {one.other for one in premises if one.subject == subject}
        found = [{one for one in path if one.subject == subject and one.holds} for path in reached]
        if all(found):
            left = {one for some in found for one in some if one.other not in denied}
            return [premises | {one} for one in left] or [premises]
    return [premises]


def _essential(premises: Premises) -> Premises:
    """Where $1 is "b" it is not "a", so the order of the arms of a `case` leaves no trace."""
    settled = {one.subject for one in premises if one.subject and one.holds}
    return frozenset(one for one in premises if one.holds or one.subject not in settled)


def condition_text(alternatives: Sequence[Premises]) -> str:
    texts = sorted({" and ".join(_shortened(one, holds=False)) for one in alternatives})
    if all(len(one) == 1 for one in alternatives):
        texts = list(_shortened(frozenset().union(*alternatives), holds=True))
    return " or ".join(texts)


def _shortened(premises: Premises, holds: bool) -> Iterator[str]:
    """`$1 is not "a", "b"`, without saying the subject twice."""
    listed: dict[str, list[str]] = {}
    for one in sorted(premises):
        start = f"{one.subject} is {'' if holds else 'not '}"
        if one.subject and one.holds is holds:
            listed.setdefault(start, []).append(one.text.removeprefix(start))
        else:
            listed[one.text] = []
    return (start + ", ".join(texts) for start, texts in listed.items())


def cases_text(cases: Cases) -> Outcome:
    """Such as `{32 if $1 is "7B"; 40 otherwise}`."""
    if len(cases) < 2:
        return next(iter(cases), None)
    arms = {text: condition_text(when) for text, when in cases.items() if text is not None}
    last = []
    if None not in cases:
        # No path is left out, so the condition of an `else` goes without saying.
        rest = [text for text in arms if any(map(_all_negated, cases[text]))]
        if len(rest) == 1:
            del arms[rest[0]]
            last = [f"{rest[0] or EMPTY} otherwise"]
    listed = [f"{text or EMPTY} if {arms[text]}" for text in sorted(arms, key=arms.__getitem__)]
    return "{" + "; ".join(listed + last) + "}"


def _all_negated(premises: Premises) -> bool:
    return not any(one.holds for one in premises)
