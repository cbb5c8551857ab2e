"""Showing the variants of a launch as one, with a condition on each row that differs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from transpile.model.ir import values as ir
from transpile.model.ir.operations import decide
from transpile.model.ir.paths import Decision, explore
from transpile.model.launch.launches import Launch
from transpile.views.inspect.launch_rows import LaunchRow, LaunchRows

_MAX_ALTERNATIVES = 8  # in one condition


@dataclass
class PathFacts:
    """One path's decisions, keyed by their text, and the conditions known to hold or fail on it."""

    made: dict[str, Decision]
    true: set[str] = field(default_factory=set)
    false: set[str] = field(default_factory=set)


@dataclass
class MergedRow:
    row: LaunchRow
    launches: list[Launch] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    condition: str = ""


def group(found: Sequence[Launch]) -> list[list[Launch]]:
    """The variants of one call, and calls of one program in branches that exclude each other."""
    by_call: dict[object, list[Launch]] = {}
    for launch in found:
        by_call.setdefault(launch.call, []).append(launch)
    groups: list[list[Launch]] = []
    for variants in by_call.values():
        if groups and _are_alternatives(groups[-1], variants[0]):
            groups[-1] += variants
        else:
            groups.append(variants)
    return groups


def _are_alternatives(earlier: Sequence[Launch], launch: Launch) -> bool:
    def outline(one: Launch) -> object:
        return [layer.spec for layer in one.layers], one.program and one.program.name

    if outline(earlier[0]) != outline(launch):
        return False
    guards = ir.any_of(dict.fromkeys(other.call.guard for other in earlier))
    return next(explore(ir.all_of((launch.call.guard, guards))), None) is None


def shared_condition(variants: Sequence[Launch]) -> str:
    """When any of the variants runs; empty if that is always."""
    guard = ir.any_of(dict.fromkeys(launch.call.guard for launch in variants))
    if next(explore(ir.negate(guard)), None) is None:
        return ""
    paths = [[d for d in path.decisions if d.noteworthy] for path in explore(guard)]
    # Each `$?` is another command's status, so their conditions would seem to contradict.
    if any(sum(str(d).startswith("$? ") for d in path) > 1 for path in paths):
        return "earlier commands end with certain statuses"
    first = paths[0] if paths else []
    common = [d for d in first if all(str(d) in map(str, path) for path in paths)]
    rest = [[d for d in path if str(d) not in map(str, common)] for path in paths]
    text = " and ".join(map(str, common))
    if all(rest) and 0 < len(rest) <= _MAX_ALTERNATIVES:
        either = _either(rest)
        return f"{text} and ({either})" if text else either
    return text or ("some branches are taken" if all(rest) else "")


def merge(variants: Sequence[Launch], rows: LaunchRows) -> list[MergedRow]:
    merged: list[MergedRow] = []
    known: dict[object, MergedRow] = {}
    for launch in variants:
        repeats: Counter[tuple[str, str]] = Counter()
        previous = None
        for row in rows.of(launch):
            repeats[row.section, row.text] += 1
            key = (row.section, row.text, repeats[row.section, row.text])
            if key not in known:
                known[key] = MergedRow(row)
                merged.insert(_position(merged, previous, row, launch), known[key])
            previous = known[key]
            previous.launches.append(launch)
            previous.sources.add(row.source)
    facts = _path_facts(variants) if len(variants) > 1 else {}
    guards = _tests([launch.call.guard for launch in variants], [])
    origins = cache(_origins)
    for entry in merged:
        if len(entry.launches) < len(variants):
            first = entry.launches[0]
            causes = guards | _causes(entry.row, first, origins(first))
            entry.condition = _condition(set(entry.launches), facts, causes)
    return merged


def _position(
    merged: list[MergedRow], previous: MergedRow | None, row: LaunchRow, launch: Launch
) -> int:
    """After the row that precedes it, and after the rows there that this launch lacks."""
    at = next((i + 1 for i, entry in enumerate(merged) if entry is previous), 0)
    for index in range(at, len(merged)):
        other = merged[index]
        if launch in other.launches[-1:]:
            break
        if (other.row.section, other.row.name) == (row.section, row.name):
            at = index + 1
    return at


def _origins(launch: Launch) -> dict[ir.Field, ir.Field]:
    """For each word on this launch's path, the command's word before a path was chosen."""
    found: dict[ir.Field, ir.Field] = {}
    for stage in launch.stages:
        sources = [word for word in stage.call.words for _ in launch.paths[0].fields([word])]
        found.update(zip(stage.words, sources, strict=False))
    return found


def _causes(row: LaunchRow, launch: Launch, origins: dict[ir.Field, ir.Field]) -> set[ir.Test]:
    """The tests that a row depends on. If paths were capped, others may match it by chance."""
    words = [origins[word] for word in row.words if word in origins]
    conditions, values = [word.when for word in words], [word.value for word in words]
    if export := launch.call.environment.get(row.variable):
        conditions.append(export.when)
        values.append(export.value)
    if row.section == "Folder":
        values.append(launch.call.folder)
    return _tests(conditions, values)


def _tests(conditions: list[ir.Condition], values: list[ir.Value]) -> set[ir.Test]:
    found: set[ir.Test] = set()
    while conditions or values:
        if values:
            conditions += [p.condition for p in ir.pieces(values.pop()) if isinstance(p, ir.Choice)]
            continue
        for test in ir.tests_in(conditions.pop()):
            if test not in found:
                found.add(test)
                values += test.operands
    return found


def _condition(
    having: set[Launch], facts: dict[Launch, list[PathFacts]], causes: set[ir.Test]
) -> str:
    inside = [path for launch in facts if launch in having for path in facts[launch]]
    outside = [path for launch in facts if launch not in having for path in facts[launch]]
    for allowed in (causes, None):
        positive, negative = _cover(inside, outside, allowed), _cover(outside, inside, allowed)
        if negative and (not positive or _size(negative) < _size(positive)):
            return f"unless {_either(negative)}"
        if positive:
            return f"if {_either(positive)}"
    return "on some paths"


def _size(alternatives: list[list[Decision]]) -> int:
    """How hard a condition is to read. A negated test counts for more."""
    return sum(2 if decision.holds else 3 for part in alternatives for decision in part)


def _cover(
    inside: list[PathFacts], outside: list[PathFacts], causes: set[ir.Test] | None
) -> list[list[Decision]] | None:
    """Few alternatives, each of few decisions, that hold on every path inside and none outside."""
    alternatives: list[list[Decision]] = []
    while inside:
        made = inside[0].made
        needed = [text for text, d in made.items() if causes is None or d.test in causes]
        if len(alternatives) == _MAX_ALTERNATIVES or not _rules_out(needed, outside):
            return None
        # Drop first what holds on the fewest paths inside, and negated tests first.
        reach = {text: sum(text in path.true for path in inside) for text in needed}
        for text in sorted(needed, key=lambda text: (reach[text], made[text].holds)):
            fewer = [other for other in needed if other != text]
            if _rules_out(fewer, outside):
                needed = fewer
        alternatives.append([made[text] for text in needed])
        inside = [path for path in inside if not path.true.issuperset(needed)]
    return alternatives


def _rules_out(texts: Sequence[str], paths: Iterable[PathFacts]) -> bool:
    return not any(path.false.isdisjoint(texts) for path in paths)


def _path_facts(variants: Sequence[Launch]) -> dict[Launch, list[PathFacts]]:
    found = {
        launch: [PathFacts({str(d): d for d in path.decisions}) for path in launch.paths]
        for launch in variants
    }
    paths = [path for some in found.values() for path in some]
    asked = {text: decision for path in paths for text, decision in path.made.items()}
    negations = {text: str(replace(d, holds=not d.holds)) for text, d in asked.items()}
    compared = {text: sides for text, d in asked.items() if (sides := _comparison(d))}
    for path in paths:
        path.true.update(path.made)
        path.false.update(negations[text] for text in path.made)
        # A path on which $1 is "a" never asks whether it is "b", yet it settles that.
        bound = dict(
            compared[text]
            for text, d in path.made.items()
            if text in compared and d.holds and d.operator in ("=", "-eq")
        )
        for text, (subject, other) in compared.items():
            if subject in bound and text not in path.made:
                outcome = decide(asked[text].operator, (bound[subject], other))
                if outcome is not None:
                    (path.true if outcome == asked[text].holds else path.false).add(text)
    return found


def _comparison(decision: Decision) -> tuple[str, str] | None:
    """The subject and the known text that it is compared with."""
    other = ir.constant(decision.operands[1]) if len(decision.operands) == 2 else None
    return None if other is None else (ir.render(decision.operands[0]), other)


def _either(alternatives: Sequence[Sequence[Decision]]) -> str:
    """`$1 is "a" or "b"`, without saying the subject twice."""
    texts = list(dict.fromkeys(" and ".join(map(str, part)) for part in alternatives))
    first = alternatives[0][0]
    if len(texts) > 1 and all(len(part) == 1 and part[0].holds for part in alternatives):
        for verb in (" is ", " matches "):
            start = (ir.render(first.operands[0]) if first.operands else "") + verb
            if all(text.startswith(start) for text in texts):
                *others, last = (text.removeprefix(start) for text in texts)
                return f"{start}{', '.join(others)} or {last}"
    return ", or ".join(texts)
