"""Showing the variants of a launch as one, with a condition on each row that differs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from transpile.model.ir import values as ir
from transpile.model.ir.path_search import PathSearch
from transpile.model.ir.path_table import Explanation
from transpile.model.ir.paths import explore
from transpile.model.job import Job
from transpile.model.launch.launch_cases import LaunchCases
from transpile.model.launch.launch_parts import Part, Sample, as_part
from transpile.model.launch.launches import Launch
from transpile.views.inspect.condition_text import ConditionText
from transpile.views.inspect.launch_rows import LaunchRow, LaunchRows

_RowKey = tuple[str, str, int]  # the section, the text, and how often that has come so far
_Family = tuple[str, str]  # the section and the name of rows that are alternatives


@dataclass(eq=False)
class MergedRow:
    row: LaunchRow
    condition: str
    sources: set[str] = field(default_factory=set)

    @property
    def source(self) -> str:
        return self.row.source if len(self.sources) == 1 else ""


@dataclass(frozen=True)
class MergedLaunch:
    cases: LaunchCases
    variants: Sequence[Launch]
    condition: str  # when any of them runs; empty if that is always
    rows: list[MergedRow]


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


def merge(job: Job, found: Sequence[Launch], rows: LaunchRows) -> list[MergedLaunch]:
    search = PathSearch()
    return [_merged(LaunchCases(job, some, search), some, rows) for some in group(found)]


def _merged(cases: LaunchCases, variants: Sequence[Launch], rows: LaunchRows) -> MergedLaunch:
    wording, merger = ConditionText(cases.names, rows.main), _Merger(cases, rows)
    conditions: dict[_RowKey, str] = {}
    done: set[_Family] = set()
    for sample in cases.samples:  # the list grows meanwhile
        for family in merger.families(sample):
            if family not in done:
                done.add(family)
                found = merger.explain(family)
                conditions |= {key: wording.of_row(when) for key, when in found.items()}
    merged = _in_order([merger.rows(sample) for sample in cases.samples], conditions)
    return MergedLaunch(cases, variants, wording.of_launch(cases.when_run()), merged)


class _Merger:
    def __init__(self, cases: LaunchCases, rows: LaunchRows) -> None:
        self._cases, self._rows = cases, rows
        self.rows, self.families = cache(self._keyed_rows), cache(self._families)
        self._as_part = cache(as_part)

    def _keyed_rows(self, sample: Sample) -> dict[_RowKey, LaunchRow]:
        repeats: Counter[tuple[str, str]] = Counter()
        found = {}
        for row in self._rows.of(sample.launch):
            repeats[row.section, row.text] += 1
            found[row.section, row.text, repeats[row.section, row.text]] = row
        return found

    def _families(self, sample: Sample) -> dict[_Family, dict[_RowKey, set[Part]]]:
        """Each row with the parts that it shows."""
        found: dict[_Family, dict[_RowKey, set[Part]]] = {}
        for key, row in self.rows(sample).items():
            parts = sample.origins(row.words, row.variables) | set(map(self._as_part, row.values))
            if row.section == "Folder":
                parts.add(sample.parts.folder)
            found.setdefault((row.section, row.name or row.text), {})[key] = parts
        return found

    def explain(self, family: _Family) -> dict[_RowKey, Explanation | None]:
        return self._cases.explain(
            self._guesses(family), lambda sample: self.families(sample).get(family, {}).keys()
        )

    def _guesses(self, family: _Family) -> Iterator[set[Part]]:
        """What a family's rows may rest on. How a word is read can depend on other words."""
        samples = self._cases.samples
        own = {
            part
            for sample in samples
            for parts in self.families(sample).get(family, {}).values()
            for part in parts
        }
        yield own
        shown = [
            (self.rows(sample)[key], parts)
            for sample in samples
            for rows in self.families(sample).values()
            for key, parts in rows.items()
        ]
        near = own.union(*(parts for _, parts in shown if not own.isdisjoint(parts)))
        yield near
        yield near.union(*(parts for row, parts in shown if row.is_command))
        yield {part for parts in self._cases.calls.values() for part in parts}


def _in_order(
    samples: Sequence[dict[_RowKey, LaunchRow]], conditions: dict[_RowKey, str]
) -> list[MergedRow]:
    merged: list[MergedRow] = []
    known: dict[_RowKey, MergedRow] = {}
    for rows in samples:
        previous, own = None, {known[key] for key in rows if key in known}
        for key, row in rows.items():
            if key not in conditions:
                continue
            if key not in known:
                known[key] = MergedRow(row, conditions[key])
                merged.insert(_position(merged, previous, row, own), known[key])
            previous = known[key]
            previous.sources.add(row.source)
    return merged


def _position(
    merged: list[MergedRow], previous: MergedRow | None, row: LaunchRow, own: set[MergedRow]
) -> int:
    """After the row that precedes it, and after its alternatives there that this sample lacks."""
    at = merged.index(previous) + 1 if previous else 0
    for index in range(at, len(merged)):
        other = merged[index]
        if other in own:
            break
        if (other.row.section, other.row.name) == (row.section, row.name):
            at = index + 1
    return at
